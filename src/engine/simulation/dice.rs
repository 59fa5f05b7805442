//! Random values, and the machine integers that stand for values in compiled code.
//!
//! A uniform draw from a wide range would never meet a guard, so such draws stay near the model's own constants.

use fastrand::Rng;

use crate::ir::{Number, Op, OrderedSet, Sort, State, Term, Value, Var, Word};

/// A range of at most this many values is drawn from uniformly.
const NARROW: i128 = 256;

/// `None` for a value that needs more than a machine integer.
pub fn encode(value: &Value) -> Option<i64> {
    match value {
        Value::Bool(truth) => Some(i64::from(*truth)),
        Value::Number(number) => number.to_i64(),
        Value::Enum(_, position) => i64::try_from(*position).ok(),
        Value::Bits(word) => u64::try_from(word.unsigned()).ok().map(u64::cast_signed),
        Value::Array(_) => None,
    }
}

pub fn decode(sort: Sort, code: i64) -> Value {
    match sort {
        Sort::Bool => (code != 0).into(),
        Sort::Enum(enumeration) => Value::Enum(enumeration, code as usize),
        Sort::Bits(width) => Word::new(width, code.cast_unsigned().into()).into(),
        _ => Number::from(code).into(),
    }
}

/// The codes that a variable can have.
#[derive(Clone, Copy)]
pub enum Spread {
    Narrow(i64, i64),
    Wide(i64, i64),
    /// By the mask of its bits.
    Word(i64),
}

impl Spread {
    /// `None` for a real, an array, or a range that no machine integer lies in.
    pub fn of(var: Var) -> Option<Spread> {
        let end = |end: &Option<Number>, extreme: i64| {
            end.as_ref()
                .map_or(Some(extreme), |end| end.to_i64().or((end.is_negative() == (extreme < 0)).then_some(extreme)))
        };
        let (low, high) = match var.sort() {
            Sort::Bool => (0, 1),
            Sort::Enum(enumeration) => (0, enumeration.elements().len() as i64 - 1),
            Sort::Opaque(_) => (0, 7),
            Sort::Int => (end(&var.range().low, -i64::MAX)?, end(&var.range().high, i64::MAX)?),
            Sort::Bits(width) => return Some(Spread::Word((u64::MAX >> (64 - width.min(64))).cast_signed())),
            Sort::Real | Sort::Array { .. } => return None,
        };
        let is_narrow = var.sort() != Sort::Int || i128::from(high) - i128::from(low) < NARROW;
        (low <= high).then_some(if is_narrow { Spread::Narrow(low, high) } else { Spread::Wide(low, high) })
    }
}

pub struct Dice {
    pub rng: Rng,
    /// Never empty.
    constants: Vec<i64>,
}

impl Dice {
    pub fn new(seed: u64, terms: impl IntoIterator<Item = Term>) -> Dice {
        let mut constants = OrderedSet::from_iter([0]);
        Term::walk(terms, |term| {
            constants.extend(match term.op() {
                Op::Compare(_, number) | Op::Sum { constant: number, .. } => number.floor().to_i64(),
                Op::Const(value) => encode(value),
                _ => None,
            });
            true
        });
        Dice { rng: Rng::with_seed(seed), constants: constants.into_iter().collect() }
    }

    pub fn code(&mut self, spread: Spread, old: i64) -> i64 {
        match spread {
            Spread::Narrow(low, high) => self.rng.i64(low..=high),
            Spread::Word(mask) => mask & if self.rng.u8(..4) == 0 { self.rng.i64(..) } else { self.near(old) },
            Spread::Wide(low, high) if low > -i64::MAX && high < i64::MAX && self.rng.u8(..8) == 0 => {
                self.rng.i64(low..=high)
            }
            Spread::Wide(low, high) => self.near(old).clamp(low, high),
        }
    }

    fn constant(&mut self) -> i64 {
        self.constants[self.rng.usize(..self.constants.len())]
    }

    fn near(&mut self, old: i64) -> i64 {
        match self.rng.u8(..4) {
            0 => old.saturating_add(self.rng.i64(-3..=3)),
            1 => self.rng.i64(-4..=16),
            _ => self.constant().saturating_add(self.rng.i64(-1..=1)),
        }
    }

    /// A real is often a little past one of `reals` in the state before, as a new timeout is.
    pub fn value(&mut self, var: Var, before: &State, reals: &[Var]) -> Value {
        if let Some(spread) = Spread::of(var) {
            return decode(var.sort(), self.code(spread, before.get(&var).and_then(encode).unwrap_or(0)));
        }
        if var.sort() != Sort::Real {
            return var.any_value();
        }
        let quarters = Number::from(self.rng.i64(1..=16)) / Number::from(4);
        let base = self.rng.choice(reals).and_then(|real| before.get(real)?.as_number());
        Value::Number(match (self.rng.u8(..4), base) {
            (0, Some(base)) => base + &quarters,
            (1, Some(base)) => base + quarters * Number::from(self.constant()).abs().max(Number::ONE) / Number::from(4),
            (2, _) => Number::from(self.constant()) + quarters - Number::from(2),
            _ => Number::from(self.near(0)),
        })
    }
}
