//! `REAL` and `LREAL`. What IEEE 754 fixes is exact; what it leaves to the vendor's library is a guess.

use super::Arithmetic;
use crate::frontend::st::syntax::ast::Binary;
use crate::frontend::st::tree::Operation;
use crate::frontend::st::types::Integer;
use crate::ir::{Float, Rounding, Term};

impl Arithmetic {
    pub(super) fn on_reals(&mut self, operation: &Operation, first: Term, second: Term, float: Float) -> Term {
        match operation {
            Operation::Binary(Binary::Add) => float.add(first, second),
            Operation::Binary(Binary::Subtract) => float.sub(first, second),
            Operation::Binary(Binary::Multiply) => float.mul(first, second),
            Operation::Binary(Binary::Divide) => float.div(first, second),
            Operation::Negate => float.neg(first),
            Operation::Abs => float.abs(first),
            Operation::Square => float.mul(first, first),
            Operation::Sqrt => float.sqrt(first),
            Operation::Inexact(function) => self.approximate(function, first, float),
            _ => unreachable!("{operation:?} takes no real"),
        }
    }

    /// Any value that the function could have.
    fn approximate(&mut self, function: &str, argument: Term, float: Float) -> Term {
        let any = self.guess(argument.width(), Term::bool(true), format!("the value of {function}"));
        if !matches!(function, "SIN" | "COS") {
            return any;
        }
        let is_finite = float.less(float.abs(argument), float.constant(f64::INFINITY));
        let in_range = float.at_most(float.abs(any), float.constant(1.0));
        (!is_finite | in_range).ite(any, float.constant(0.0))
    }

    pub(super) fn round(&mut self, value: Term, float: Float, to: Integer, rounding: Rounding) -> Term {
        let fits = float.fits(value, to.width, to.sign, rounding);
        let rounded = float.to_integer(value, to.width, to.sign, rounding);
        if fits.is_true() {
            return rounded;
        }
        fits.ite(
            rounded,
            self.guess(to.width, !fits, "the conversion of a real that the integer type cannot hold".into()),
        )
    }
}
