//! Runs the test's syntax tree on machine numbers, as `docs/structured-text.md` says. It shares no code with saltus.

use std::collections::BTreeSet;

use super::syntax::*;

#[derive(Clone, Copy, Default)]
struct Timer {
    q: bool,
    et: i128,
    was_on: bool,
    /// The time at which it started, while it runs.
    since: Option<i128>,
}

#[derive(Clone)]
pub struct Instance {
    pub variables: Vec<i128>,
    pub array: [i128; ELEMENTS],
    timers: [Timer; 3],
}

pub struct Interpreter<'p> {
    program: &'p Program,
    /// The block that runs, and the other one.
    pub own: Instance,
    pub other: Instance,
    now: i128,
    /// The names of the faults of the last scan.
    pub faults: BTreeSet<&'static str>,
}

/// The keyword of a jump that has not yet reached its target.
type Flow = Result<(), &'static str>;

impl<'p> Interpreter<'p> {
    pub fn new(program: &'p Program) -> Self {
        let variables = program.variables.iter().map(|(_, initial)| *initial).collect();
        let own = Instance { variables, array: [0; ELEMENTS], timers: Default::default() };
        Interpreter { program, other: own.clone(), own, now: 0, faults: BTreeSet::new() }
    }

    pub fn scan(&mut self, inputs: &[i128], cycle_time: i128) {
        self.now += cycle_time;
        self.faults.clear();
        self.own.variables[..inputs.len()].copy_from_slice(inputs);
        _ = self.run(&self.program.outer);
    }

    fn run(&mut self, statements: &[Statement]) -> Flow {
        statements.iter().try_for_each(|statement| self.execute(statement))
    }

    /// Says whether the loop goes on.
    fn round(&mut self, body: &[Statement]) -> Result<bool, &'static str> {
        match self.run(body) {
            Err("RETURN") => Err("RETURN"),
            flow => Ok(flow != Err("EXIT")),
        }
    }

    fn execute(&mut self, statement: &Statement) -> Flow {
        match statement {
            Statement::Assign(place, value) => {
                let value = self.value(value);
                self.write(place, value);
            }
            Statement::If(arms, otherwise) => {
                let chosen = arms.iter().find(|(test, _)| self.value(test) == 1);
                self.run(chosen.map_or(otherwise, |arm| &arm.1))?;
            }
            Statement::Case(_, selector, arms, otherwise) => {
                let value = self.value(selector);
                self.run(
                    arms.iter().find(|(low, high, _)| (*low..=*high).contains(&value)).map_or(otherwise, |arm| &arm.2),
                )?;
            }
            Statement::For(counter, from, to, by, body) => {
                let (from, to) = (self.value(from), self.value(to));
                self.own.variables[*counter] = from;
                while (to - self.own.variables[*counter]) * by >= 0 && self.round(body)? {
                    self.own.variables[*counter] += by;
                }
            }
            Statement::Loop(is_repeat, counter, test, body) => {
                self.own.variables[*counter] = 0;
                while (*is_repeat && self.own.variables[*counter] == 0)
                    || (self.value(test) == 1 && self.own.variables[*counter] < 3)
                {
                    self.own.variables[*counter] += 1;
                    if !self.round(body)? {
                        break;
                    }
                }
            }
            Statement::Jump(keyword) => return Err(keyword),
            Statement::Timer(kind, [on, preset], [q, et]) => {
                let (on, preset) = (self.value(on) == 1, self.value(preset));
                let timer = &mut self.own.timers[*kind];
                timer.call(TIMERS[*kind], on, preset.max(0), self.now);
                (self.own.variables[*q], self.own.variables[*et]) = (timer.q.into(), timer.et);
            }
            Statement::Call(input, value, output) => {
                self.other.variables[*input] = self.value(value);
                std::mem::swap(&mut self.own, &mut self.other);
                _ = self.run(&self.program.inner);
                std::mem::swap(&mut self.own, &mut self.other);
                self.own.variables[*output] = self.other.variables[*output];
            }
        }
        Ok(())
    }

    fn cell(&mut self, place: &Place) -> (&mut i128, Type) {
        match place {
            Place::Variable(number) => (&mut self.own.variables[*number], self.program.variables[*number].0),
            Place::Element(index) => {
                let index = self.value(index);
                self.faults.extend((!(-1..=2).contains(&index)).then_some("index out of range"));
                (&mut self.own.array[(index.clamp(-1, 2) + 1) as usize], self.program.element)
            }
            Place::Bit(whole, _) => self.cell(whole),
        }
    }

    fn write(&mut self, place: &Place, value: i128) {
        let (cell, ty) = self.cell(place);
        *cell = if let Place::Bit(_, bit) = place { ty.wrap(*cell & !(1 << bit) | value << bit) } else { value };
    }

    fn value(&mut self, expr: &Expr) -> i128 {
        match expr {
            Expr::Constant(_, value) => *value,
            Expr::Read(place @ Place::Bit(_, bit)) => *self.cell(place).0 >> bit & 1,
            Expr::Read(place) => *self.cell(place).0,
            Expr::Infix(operator, ty, operands) => {
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                self.infix(operator, *ty, left, right)
            }
            Expr::Function(name, ty, operands) => {
                let operands: Vec<i128> = operands.iter().map(|operand| self.value(operand)).collect();
                self.function(name, *ty, &operands)
            }
            Expr::Convert(_, BOOL, value) => (self.value(value) != 0).into(),
            Expr::Convert(_, REAL, value) => (self.value(value) as f32).to_bits().into(),
            Expr::Convert(_, to, value) => to.wrap(self.value(value)),
        }
    }

    fn infix(&mut self, operator: &str, ty: Type, left: i128, right: i128) -> i128 {
        let (x, y) = (f32::from_bits(left as u32), f32::from_bits(right as u32));
        let order = if ty == REAL { x.partial_cmp(&y) } else { left.partial_cmp(&right) };
        let holds = |test: fn(std::cmp::Ordering) -> bool| i128::from(order.is_some_and(test));
        let exact = match operator {
            "=" => return holds(|order| order.is_eq()),
            "<>" => return 1 - holds(|order| order.is_eq()),
            "<" => return holds(|order| order.is_lt()),
            "<=" => return holds(|order| order.is_le()),
            ">" => return holds(|order| order.is_gt()),
            ">=" => return holds(|order| order.is_ge()),
            "+" if ty == REAL => (x + y).to_bits().into(),
            "-" if ty == REAL => (x - y).to_bits().into(),
            "*" if ty == REAL => (x * y).to_bits().into(),
            "/" if ty == REAL => (x / y).to_bits().into(),
            "+" => left + right,
            "-" => left - right,
            "*" => left.wrapping_mul(right),
            "/" | "MOD" if right == 0 => {
                self.faults.insert("division by zero");
                0
            }
            "/" => left / right,
            "MOD" => left % right,
            "AND" => left & right,
            "OR" => left | right,
            _ => left ^ right,
        };
        self.faults.extend((ty.signed && ty.wrap(exact) != exact).then_some("overflow"));
        ty.wrap(exact)
    }

    fn function(&mut self, name: &str, ty: Type, operands: &[i128]) -> i128 {
        let width = i128::from(ty.width);
        match (name, operands) {
            ("SEL", &[second, one, other]) => [one, other][second as usize],
            ("MIN", &[one, other]) => [one, other][self.infix("<", ty, other, one) as usize],
            ("MAX", &[one, other]) => [one, other][self.infix(">", ty, other, one) as usize],
            ("LIMIT", &[low, value, high]) => {
                let raised = self.function("MAX", ty, &[value, low]);
                self.function("MIN", ty, &[raised, high])
            }
            ("NOT", &[value]) => ty.wrap(!value),
            ("-", &[bits]) if ty == REAL => bits ^ 1 << 31,
            ("ABS", &[bits]) if ty == REAL => bits & !(1 << 31),
            ("ABS", &[value]) if value >= 0 => value,
            ("-" | "ABS", &[value]) => self.infix("-", ty, 0, value),
            ("SHL" | "SHR", &[_, count]) if count < 0 || count > width => {
                self.function(name, ty, &[operands[0], width])
            }
            ("SHL", &[value, count]) => ty.wrap(value << count),
            ("SHR", &[value, count]) => value >> count,
            (_, &[value, count]) => {
                let (bits, left) =
                    (value.rem_euclid(1 << width), if name == "ROL" { count } else { -count }.rem_euclid(width));
                ty.wrap(bits << left | bits >> (width - left))
            }
            _ => unreachable!("{name} is not generated"),
        }
    }
}

impl Timer {
    /// From the timing diagrams, on a clock that never stops.
    fn call(&mut self, kind: &str, on: bool, preset: i128, now: i128) {
        let (rises, falls) = (on && !self.was_on, self.was_on && !on);
        self.was_on = on;
        match kind {
            "TON" | "TOF" if on == (kind == "TOF") => (self.q, self.et, self.since) = (on, 0, None),
            "TON" if rises => self.since = Some(now),
            "TOF" if falls => self.since = Some(now),
            "TP" if rises && self.since.is_none() => self.since = Some(now),
            _ => {}
        }
        if let Some(since) = self.since {
            let is_over = now - since >= preset;
            (self.q, self.et, self.since) =
                (is_over == (kind == "TON"), preset.min(now - since), self.since.filter(|_| !is_over));
        }
        if kind == "TP" && !self.q && !on {
            self.et = 0;
        }
    }
}
