//! Finite magnitudes before rounding.
//!
//! A digit that is dropped is never just lost: it is or-ed into the lowest one that stays (the *sticky* digit), which
//! is all that rounding needs as long as another spare digit stands above it.

use super::Float;
use crate::ir::BitsOp::{Add, Less, Or, ShiftLeft, ShiftRight, Sub};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::Term;

/// Enough for the product or quotient of any two doubles.
pub const EXPONENT_WIDTH: u32 = 13;

pub fn power(exponent: i32) -> Term {
    Term::word(EXPONENT_WIDTH, i128::from(exponent).cast_unsigned())
}

/// Whether a word is rounded up, to nearest and ties to even, when its lowest two digits go.
pub fn rounds_up(digits: Term) -> Term {
    digits.bit(1) & (digits.bit(0) | digits.bit(2))
}

/// The unsigned `digits` times two to the signed `exponent`.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub digits: Term,
    pub exponent: Term,
}

impl Scaled {
    pub fn of(format: Float, number: Term) -> Scaled {
        let field = number.extract(format.fraction_bits, format.exponent_bits);
        let subnormal = field.is_zero_word();
        let biased = field.with(Or, subnormal.to_word(field.width())).resize(EXPONENT_WIDTH, Unsigned);
        Scaled {
            digits: (!subnormal).to_word(1).concat(number.extract(0, format.fraction_bits)),
            exponent: biased.with(Sub, power(format.bias() + format.fraction_bits.cast_signed())),
        }
    }

    /// The same number, with zeros added at each end.
    pub fn padded(self, above: u32, below: u32) -> Scaled {
        let digits = if below > 0 { self.digits.concat(Term::word(below, 0)) } else { self.digits };
        let exponent = self.exponent.with(Sub, power(below.cast_signed()));
        Scaled { digits: digits.resize(digits.width() + above, Unsigned), exponent }
    }

    /// Adds a digit at the low end.
    pub fn with_sticky(self, inexact: Term) -> Scaled {
        Scaled { digits: self.digits.concat(inexact.to_word(1)), exponent: self.exponent.with(Sub, power(1)) }
    }

    /// With `width` digits, of which the top one keeps its weight.
    pub fn narrowed(self, width: u32) -> Scaled {
        let Some(dropped) = self.digits.width().checked_sub(width) else {
            return self.padded(0, width - self.digits.width());
        };
        let exponent = self.exponent.with(Add, power(dropped.cast_signed() + 1));
        let inexact = !self.digits.extract(0, dropped + 1).is_zero_word();
        Scaled { digits: self.digits.extract(dropped + 1, width - 1), exponent }.with_sticky(inexact)
    }

    /// The same number with a top digit of one, unless it is zero.
    pub fn normalized(self) -> Scaled {
        let width = self.digits.width();
        let (mut digits, mut moved) = (self.digits, Term::word(1, 0));
        for distance in (0..=width.ilog2()).rev().map(|level| 1 << level) {
            let leading_zeros = digits.extract(width - distance, distance).is_zero_word();
            digits = leading_zeros.ite(digits.with(ShiftLeft, Term::word(width, distance.into())), digits);
            moved = moved.concat(leading_zeros.to_word(1));
        }
        Scaled { digits, exponent: self.exponent.with(Sub, moved.resize(EXPONENT_WIDTH, Unsigned)) }
    }

    /// The digits, moved down by an unsigned distance.
    pub fn shifted_down(self, distance: Term) -> Term {
        let width = self.digits.width();
        let levels = width.ilog2() + 1;
        let far = !distance.extract(levels, EXPONENT_WIDTH - levels).is_zero_word();
        (0..levels).fold(self.digits, |digits, level| {
            let lost = !digits.extract(0, 1 << level).is_zero_word();
            let moved = digits.with(ShiftRight(Unsigned), Term::word(width, 1 << level));
            (far | distance.bit(level)).ite(moved.spliced(0, (moved.bit(0) | lost).to_word(1)), digits)
        })
    }

    /// The nearest magnitude of the format, for digits that are not zero.
    pub fn rounded(self, format: Float) -> Term {
        let (fraction, width) = (format.fraction_bits, format.width() - 1);
        let exact = self.normalized().narrowed(fraction + 3);
        // One less than the exponent field, since the leading digit is added into that.
        let field = exact.exponent.with(Add, power(format.bias() + fraction.cast_signed() + 1));
        let subnormal = field.top_bit();
        let digits = exact.shifted_down(subnormal.ite(field.wrapping_neg(), power(0)));
        let scale = subnormal.ite(power(0), field).extract(0, format.exponent_bits).concat(Term::word(fraction, 0));
        let truncated = scale.with(Add, digits.extract(2, fraction + 1).resize(width, Unsigned));
        let finite = field.with(Less(Signed), power(2 * format.bias()));
        finite.ite(truncated.with(Add, rounds_up(digits).to_word(width)), format.infinite_magnitude())
    }
}
