//! Random steps in compiled code. It stops at anything of note, and leaves that to the exact stepper.

use super::code::{Compiler, Instruction, Register, run};
use super::dice::{Dice, Spread};
use super::plan::Plan;
use crate::ir::{Map, Term, Var};

/// Draws for one step, before the solver is asked.
const TRIES: usize = 200;

struct Draw {
    register: Register,
    /// Where the variable's current value is.
    old: Register,
    spread: Spread,
    options: Vec<Register>,
}

/// The first registers hold the state, as a row of codes, and the next as many hold the state to come.
pub struct Sprint {
    width: usize,
    registers: Vec<i64>,
    on_state: Vec<Instruction>,
    on_step: Vec<Instruction>,
    draws: Vec<Draw>,
    alarm: Register,
    suspect: Register,
    allowed: Register,
}

#[derive(Default)]
pub struct Lap {
    pub steps: usize,
    /// A step out of the last state may be a fault.
    pub is_suspect: bool,
}

impl Sprint {
    /// It will stop in a state where `alarm` holds, and before a step on which `suspect` does.
    pub fn new(vars: &[Var], plan: &Plan, alarm: Term, suspect: Term) -> Option<Sprint> {
        let width = Some(vars.len()).filter(|width| *width > 0 && vars.iter().all(|var| Spread::of(*var).is_some()))?;
        let columns: Map<Var, usize> = vars.iter().copied().zip(0..).collect();
        let mut compiler = Compiler { registers: vec![0; 2 * width], ..Compiler::default() };
        for (column, var) in vars.iter().enumerate() {
            compiler.places.extend([(Term::next(*var), width + column), (Term::var(*var), column)]);
        }
        let alarm = compiler.compile(alarm)?;
        let mut draws = Vec::new();
        for draw in &plan.draws {
            let options = draw.options.iter().map(|needs| compiler.compile(*needs)).collect::<Option<_>>()?;
            let old = columns[&draw.var];
            let is_die = draw.leaf.as_var().is_some_and(|var| var != draw.var);
            let register = if is_die { compiler.register(0) } else { width + old };
            compiler.places.insert(draw.leaf, register);
            draws.push(Draw { register, old, spread: Spread::of(draw.var)?, options });
        }
        let on_state = std::mem::take(&mut compiler.code);
        for (var, _, value) in &plan.functions {
            let register = compiler.compile(*value)?;
            compiler.copy(register, width + columns[var]);
        }
        let (suspect, allowed) =
            (compiler.compile(suspect)?, compiler.compile(Term::all(plan.conditions.iter().copied()))?);
        Some(Sprint {
            width,
            registers: compiler.registers,
            on_state,
            on_step: compiler.code,
            draws,
            alarm,
            suspect,
            allowed,
        })
    }

    /// Moves `row` on by at most `most` steps, and adds each row that it leaves to `log`.
    pub fn go(&mut self, row: &mut [i64], most: usize, dice: &mut Dice, mut log: Option<&mut Vec<i64>>) -> Lap {
        let width = self.width;
        self.registers[..width].copy_from_slice(row);
        self.registers[width..2 * width].copy_from_slice(row);
        let mut lap = Lap::default();
        while lap.steps < most
            && run(&self.on_state, &mut self.registers).is_some()
            && (lap.steps == 0 || self.registers[self.alarm] == 0)
            && self.find_step(dice, &mut lap).is_some()
        {
            if let Some(log) = &mut log {
                log.extend_from_slice(&self.registers[..width]);
            }
            self.registers.copy_within(width..2 * width, 0);
            lap.steps += 1;
        }
        row.copy_from_slice(&self.registers[..width]);
        lap
    }

    fn find_step(&mut self, dice: &mut Dice, lap: &mut Lap) -> Option<()> {
        let registers = &mut self.registers[..];
        for _ in 0..TRIES {
            for draw in &self.draws {
                registers[draw.register] = match &draw.options[..] {
                    [] => dice.code(draw.spread, registers[draw.old]),
                    options => choose(options, registers, dice),
                };
            }
            run(&self.on_step, registers)?;
            if registers[self.suspect] != 0 {
                lap.is_suspect = true;
                return None;
            }
            if registers[self.allowed] != 0 {
                return Some(());
            }
        }
        None
    }
}

/// The position of one of the options that are open, or the first if none is.
fn choose(options: &[Register], registers: &[i64], dice: &mut Dice) -> i64 {
    let open: i64 = options.iter().map(|option| registers[*option]).sum();
    let mut left = if open > 1 { dice.rng.i64(0..open) } else { 0 };
    let chosen = options.iter().position(|option| {
        left -= registers[*option];
        left < 0
    });
    chosen.unwrap_or(0) as i64
}
