//! The meaning of every operation, on terms. The checker folds constants with it and lowering runs programs with it.
//!
//! A value of an integer type is either an `Int` term within the type's range or a word of its width. Constants are
//! always `Int`. An operation stays on `Int` as long as it is linear, and otherwise turns its operands into words.

mod integer;
mod real;
mod tables;

pub use integer::exact;

use super::syntax::ast::Binary;
use super::tree::Operation;
use super::types::{Integer, Scalar};
use crate::ir::{FaultKind, Map, Rounding, Sign, Sort, Term, Var};
pub use tables::Tables;

pub type Operand = (Term, Scalar);

pub struct Arithmetic {
    pub tables: Tables,
    words: Map<(Term, u32), Term>,
    checks_overflow: bool,
    /// How a guess is read: in the next state during a scan, and in the current one after it.
    pub read: fn(Var) -> Term,
    /// What went wrong since the caller last emptied this, and when.
    pub faults: Vec<(FaultKind, Term)>,
    /// Likewise, variables that stand for values that are not modelled: when each is used, and for what.
    pub guesses: Vec<(Var, Term, String)>,
}

impl Arithmetic {
    pub fn new(checks_overflow: bool) -> Arithmetic {
        let (tables, words, faults, guesses) = Default::default();
        Arithmetic { tables, words, checks_overflow, read: Term::next, faults, guesses }
    }

    pub fn apply(&mut self, operation: &Operation, operands: &[Operand], result: Scalar) -> Term {
        let (first, ty) = operands[0];
        let second = operands.get(1).map_or(first, |operand| operand.0);
        let value = match (operation, ty) {
            (Operation::Binary(operator), _) if operator.is_comparison() => self.compare(*operator, first, second, ty),
            (Operation::Binary(operator), Scalar::Bool) => operator.exactly(first, second),
            (Operation::Not, Scalar::Bool) => !first,
            (Operation::Convert, _) => self.convert(first, ty, result, Rounding::NearestEven),
            (Operation::Reinterpret, Scalar::Integer(integer)) => self.word(first, integer.width),
            (Operation::Reinterpret, _) => first,
            (Operation::Truncate, _) => self.convert(first, ty, result, Rounding::TowardZero),
            (Operation::Min | Operation::Max, _) => {
                let (first, second) = self.aligned(first, second, ty);
                let beyond = if *operation == Operation::Min { Binary::Less } else { Binary::Greater };
                self.compare(beyond, second, first, ty).ite(second, first)
            }
            (Operation::Select, _) => self.select(operands),
            (_, Scalar::Integer(integer)) => self.on_integers(operation, operands, integer, result),
            (_, Scalar::Real(float)) => self.on_reals(operation, first, second, float),
            (_, Scalar::Bool) => unreachable!("{operation:?} takes no Boolean"),
        };
        normal(value, result)
    }

    pub fn compare(&mut self, operator: Binary, left: Term, right: Term, ty: Scalar) -> Term {
        match (operator, ty) {
            (Binary::Unequal, _) => !self.compare(Binary::Equal, left, right, ty),
            (Binary::Greater, _) => self.compare(Binary::Less, right, left, ty),
            (Binary::AtLeast, _) => self.compare(Binary::AtMost, right, left, ty),
            (Binary::Equal, Scalar::Bool) => left.equals(right),
            (Binary::Less, Scalar::Bool) => !left & right,
            (Binary::Equal, Scalar::Integer(integer)) => self.equal(left, right, integer),
            (Binary::Less, Scalar::Integer(integer)) => self.less(left, right, integer),
            (Binary::Equal, Scalar::Real(float)) => float.equal(left, right),
            (Binary::Less, Scalar::Real(float)) => float.less(left, right),
            (_, Scalar::Real(float)) => float.at_most(left, right),
            _ => !self.compare(Binary::Less, right, left, ty),
        }
    }

    /// Whether an integer lies between two constants, which need not be in its type.
    pub fn within(&mut self, value: Term, ty: Integer, low: i128, high: i128) -> Term {
        let (low, high) = (low.max(ty.least()), high.min(ty.greatest()));
        match low.cmp(&high) {
            std::cmp::Ordering::Greater => Term::bool(false),
            std::cmp::Ordering::Equal => self.equal(value, Term::number(low), ty),
            std::cmp::Ordering::Less => {
                !self.less(value, Term::number(low), ty) & !self.less(Term::number(high), value, ty)
            }
        }
    }

    /// `IF condition THEN then ELSE otherwise`, for two values of one type.
    pub fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match (then.sort(), otherwise.sort(), condition.as_bool()) {
            (Sort::Bits(width), Sort::Int, None) => condition.ite(then, self.word(otherwise, width)),
            (Sort::Int, Sort::Bits(width), None) => condition.ite(self.word(then, width), otherwise),
            _ => condition.ite(then, otherwise),
        }
    }

    /// `whole` with `part` in place of its bits from `low` on.
    pub fn splice(&mut self, (whole, ty): (Term, Integer), low: u32, (part, part_type): Operand) -> Term {
        let part = match part_type {
            Scalar::Integer(integer) => self.word(part, integer.width),
            _ => part.to_word(1),
        };
        normal(self.word(whole, ty.width).spliced(low, part), Scalar::Integer(ty))
    }

    fn select(&mut self, operands: &[Operand]) -> Term {
        let (selector, options) = (operands[0], &operands[1..]);
        let Scalar::Integer(ty) = selector.1 else { return self.choose(selector.0, options[1].0, options[0].0) };
        let known = self.within(selector.0, ty, 0, options.len() as i128 - 1);
        self.fault(FaultKind::IndexOutOfRange, !known);
        (0..).zip(options).fold(options[0].1.zero(), |rest, (position, option)| {
            let picked = self.within(selector.0, ty, position, position);
            self.choose(picked, option.0, rest)
        })
    }

    fn convert(&mut self, value: Term, from: Scalar, to: Scalar, rounding: Rounding) -> Term {
        match (from, to) {
            _ if from == to => value,
            (_, Scalar::Bool) => self.compare(Binary::Unequal, value, from.zero(), from),
            (Scalar::Bool, Scalar::Integer(_)) => value.ite(Term::number(1), to.zero()),
            (Scalar::Bool, Scalar::Real(float)) => value.ite(float.constant(1.0), to.zero()),
            (Scalar::Integer(from), Scalar::Integer(to)) => self.resize(value, from, to),
            (Scalar::Integer(from), Scalar::Real(float)) => float.from_integer(self.word(value, from.width), from.sign),
            (Scalar::Real(from), Scalar::Real(to)) => from.convert(value, to),
            (Scalar::Real(float), Scalar::Integer(to)) => self.round(value, float, to, rounding),
        }
    }

    fn fault(&mut self, kind: FaultKind, condition: Term) {
        if !condition.is_false() {
            self.faults.push((kind, condition));
        }
    }

    /// Any word, in place of `what`, which is needed under `condition`.
    fn guess(&mut self, width: u32, condition: Term, what: String) -> Term {
        let var = Var::new(format!("\"{what}\""), Sort::Bits(width));
        self.guesses.push((var, condition, what));
        (self.read)(var)
    }
}

/// A constant of an integer type as a number.
pub fn normal(value: Term, ty: Scalar) -> Term {
    match (value.as_word(), ty) {
        (Some(word), Scalar::Integer(integer)) => Term::number(word.to_number(integer.sign)),
        _ => value,
    }
}

/// The value as an `Int` term. That is exact, but slow to solve if it was a word.
pub fn as_integer(value: Term, sign: Sign) -> Term {
    if value.sort() == Sort::Int { value } else { value.to_integer(sign) }
}
