//! From IR terms at frames to Yices terms. Nothing is encoded until a formula needs it, which slices the model.

use super::Substitution;
use super::arrays::Instances;
use super::cases::{Cases, MOST_CASES};
use super::conditionals::Shortcuts;
use crate::ir::{Interval, Map, Number, Op, Relation, Sort, Term, Value, Var};
use crate::solver::Stop;
use crate::solver::yices::{Expr, Model, Theories, Yices};

#[derive(Clone, Debug)]
pub(super) enum Encoded {
    Plain(Expr),
    Cases(Cases),
}

pub(super) struct Encoder {
    pub yices: Yices,
    /// Constraints that give auxiliary unknowns their meaning, and variables their ranges. They always hold.
    pub axioms: Vec<Expr>,
    pub theories: Theories,
    pub instances: Instances,
    /// The integer quotient or the floor that has been introduced for a dividend and a divisor.
    pub quotients: Map<(Expr, Expr), Expr>,
    pub known: Map<(Term, usize), Encoded>,
    pub shortcuts: Shortcuts,
    substitution: Substitution,
}

impl Encoder {
    pub fn new(substitution: Substitution) -> Encoder {
        Encoder {
            yices: Yices::acquire(),
            axioms: Vec::new(),
            theories: Theories::default(),
            instances: Instances::default(),
            quotients: Map::default(),
            known: Map::default(),
            shortcuts: Shortcuts::default(),
            substitution,
        }
    }

    pub fn formula(&mut self, term: Term, frame: usize) -> Expr {
        self.plain(term, frame)
    }

    pub fn plain(&mut self, term: Term, frame: usize) -> Expr {
        let encoded = self.encode(term, frame);
        self.flatten(&encoded)
    }

    pub fn flatten(&mut self, encoded: &Encoded) -> Expr {
        match encoded {
            Encoded::Plain(expr) => *expr,
            Encoded::Cases(cases) => {
                self.theories.integers |= !self.theories.reals;
                cases.choose(&self.yices, |value| self.yices.number(value))
            }
        }
    }

    pub fn encode(&mut self, term: Term, frame: usize) -> Encoded {
        let key = match term.op() {
            Op::Const(value) => return self.constant(value),
            Op::Not => return Encoded::Plain(!self.formula(term.args()[0], frame)),
            Op::Next(var) => return self.encode(Term::var(*var), frame + 1),
            _ => Encoder::key(term, frame),
        };
        if let Some(encoded) = self.known.get(&key) {
            return encoded.clone();
        }
        let encoded = self.compute(term, key.1);
        self.known.insert(key, encoded.clone());
        encoded
    }

    fn constant(&mut self, value: &Value) -> Encoded {
        match value {
            Value::Bool(truth) => Encoded::Plain(if *truth { Expr::TRUE } else { Expr::FALSE }),
            Value::Number(number) => Encoded::Cases(Cases::constant(number.clone())),
            Value::Enum(_, position) => Encoded::Cases(Cases::constant((*position).into())),
            Value::Bits(word) => {
                self.theories.words = true;
                Encoded::Plain(self.yices.word(*word))
            }
            Value::Array(_) => unreachable!("no term is a constant array"),
        }
    }

    pub fn key(term: Term, frame: usize) -> (Term, usize) {
        (term, if term.has_current() || term.has_next() { frame } else { 0 })
    }

    fn compute(&mut self, term: Term, frame: usize) -> Encoded {
        let args = term.args();
        match term.op() {
            Op::Var(var) => self.variable(*var, frame),
            Op::And => Encoded::Plain(!self.disjunction(args, frame, true)),
            Op::Or => Encoded::Plain(self.disjunction(args, frame, false)),
            Op::Ite => self.ite(term, frame),
            Op::Eq | Op::Compare(..) if let Some(test) = self.test_in_branches(term, frame) => Encoded::Plain(test),
            Op::Eq => {
                let (left, right) = (self.encode(args[0], frame), self.encode(args[1], frame));
                Encoded::Plain(self.equal(&left, &right, args[0].sort()))
            }
            Op::Compare(relation, bound) => Encoded::Plain(self.compare(args[0], *relation, bound, frame)),
            Op::Sum { .. }
                if self.substitution.initial.is_empty()
                    && let Some(sum) = self.tally(term, frame) =>
            {
                Encoded::Plain(sum)
            }
            Op::Sum { coefficients, constant } => self.sum(args, coefficients, constant, frame),
            op @ (Op::Product | Op::Quotient | Op::Div | Op::Mod) => self.binary(op, args[0], args[1], frame),
            Op::Floor => self.floor(args[0], frame),
            Op::Bits(op) => Encoded::Plain(self.bits(*op, args, frame)),
            Op::Select => self.select(term, frame),
            Op::Store => self.store(args, frame),
            Op::Forall(bound) => Encoded::Plain(self.forall(*bound, args[0], frame)),
            Op::Const(_) | Op::Not | Op::Next(_) | Op::Temporal(..) => {
                unreachable!("{term:?} has no encoding of its own")
            }
        }
    }

    fn disjunction(&mut self, args: &[Term], frame: usize, negate: bool) -> Expr {
        let yices = self.yices.clone();
        yices.or(args.iter().map(|arg| self.formula(*arg, frame)).map(|expr| if negate { !expr } else { expr }))
    }

    pub fn equal(&mut self, left: &Encoded, right: &Encoded, sort: Sort) -> Expr {
        if let (Encoded::Cases(left), Encoded::Cases(right)) = (left, right) {
            return left.related(&self.yices, right, Number::eq);
        }
        let (left, right) = (self.flatten(left), self.flatten(right));
        let equal = self.yices.eq(left, right);
        if let Sort::Array { .. } = sort {
            self.witness_difference(equal, left, right, sort);
        }
        equal
    }

    pub fn same(&mut self, var: Var, first: usize, second: usize) -> Expr {
        let [first, second] = [first, second].map(|frame| self.encode(Term::var(var), frame));
        self.equal(&first, &second, var.sort())
    }

    fn variable(&mut self, var: Var, frame: usize) -> Encoded {
        let Substitution { definitions, initial, next, .. } = &self.substitution;
        let equation = definitions.get(&var).map(|value| (*value, frame)).or_else(|| match frame.checked_sub(1) {
            None => initial.get(&var).map(|value| (*value, 0)),
            Some(before) => next.get(&var).map(|value| (*value, before)),
        });
        match equation.map(|(value, frame)| self.encode(value, frame)) {
            Some(Encoded::Cases(cases)) => Encoded::Cases(cases.restricted(|value| var.range().contains(value))),
            Some(plain) => plain,
            None if self.substitution.data.contains(&var) => self.within(var.sort(), var.range()),
            None => self.unknown(var.sort(), var.range()),
        }
    }

    pub fn unknown(&mut self, sort: Sort, range: &Interval) -> Encoded {
        let values: Option<Vec<Number>> = match sort {
            Sort::Enum(enumeration) => Some((0..enumeration.elements().len()).map(Number::from).collect()),
            _ => range.integers(MOST_CASES).map(Iterator::collect),
        };
        if let Some(values) = values {
            return Encoded::Cases(Cases::unknown(&self.yices, values, &mut self.axioms));
        }
        self.within(sort, range)
    }

    fn within(&mut self, sort: Sort, range: &Interval) -> Encoded {
        let unknown = self.plain_unknown(sort);
        let yices = &self.yices;
        self.axioms.extend(range.low.iter().map(|low| yices.compare(yices.number(low), Relation::AtMost, unknown)));
        self.axioms.extend(range.high.iter().map(|high| yices.compare(unknown, Relation::AtMost, yices.number(high))));
        Encoded::Plain(unknown)
    }

    pub fn plain_unknown(&mut self, sort: Sort) -> Expr {
        self.require(sort);
        self.yices.unknown(sort)
    }

    fn require(&mut self, sort: Sort) {
        match sort {
            Sort::Bool => {}
            Sort::Bits(_) => self.theories.words = true,
            Sort::Real => self.theories.reals = true,
            Sort::Int | Sort::Enum(_) | Sort::Opaque(_) => self.theories.integers = true,
            Sort::Array { index, element } => {
                self.theories.arrays = true;
                self.require(*index);
                self.require(*element);
            }
        }
    }

    pub fn value(&self, model: &Model, var: Var, frame: usize) -> Result<Value, Stop> {
        match self.known.get(&Encoder::key(Term::var(var), frame)) {
            None => Ok(var.any_value()),
            Some(Encoded::Plain(expr)) => self.plain_value(model, *expr, var.sort()),
            Some(Encoded::Cases(cases)) => {
                for (value, condition) in cases.entries() {
                    if model.truth(*condition)? {
                        return Ok(scalar(value.clone(), var.sort()));
                    }
                }
                Ok(var.any_value())
            }
        }
    }

    pub fn plain_value(&self, model: &Model, expr: Expr, sort: Sort) -> Result<Value, Stop> {
        match sort {
            Sort::Bool => model.truth(expr).map(Value::Bool),
            Sort::Bits(width) => model.word(expr, width).map(Value::Bits),
            Sort::Array { index, element } => self.table(model, expr, *index, *element),
            _ => Ok(scalar(model.number(expr)?, sort)),
        }
    }
}

fn scalar(number: Number, sort: Sort) -> Value {
    match sort {
        // An array's elements are held to an enumeration only where they are read.
        Sort::Enum(enumeration) => {
            Value::Enum(enumeration, number.to_usize().filter(|at| *at < enumeration.elements().len()).unwrap_or(0))
        }
        _ => Value::Number(number),
    }
}
