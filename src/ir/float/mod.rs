//! IEEE 754 binary floating point, as circuits on the words that hold the numbers.
//!
//! Results are rounded to nearest, ties to even, and subnormals are kept. Every NaN that an operation gives is the
//! one positive quiet NaN, as the standard leaves its other bits open.

mod scaled;
#[cfg(test)]
mod tests;

use super::BitsOp::{Add, Div, Less, Mul, Rem, ShiftLeft, Sub};
use super::Sign::{self, Signed, Unsigned};
use super::{Term, Word};
use scaled::{EXPONENT_WIDTH, Scaled, power};

/// A format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    exponent_bits: u32,
    fraction_bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    TowardZero,
}

impl Float {
    pub const SINGLE: Float = Float { exponent_bits: 8, fraction_bits: 23 };
    pub const DOUBLE: Float = Float { exponent_bits: 11, fraction_bits: 52 };

    pub fn width(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    /// The nearest number of this format.
    pub fn constant(self, value: f64) -> Term {
        Float::DOUBLE.convert(Term::word(64, value.to_bits().into()), self)
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// All but the sign. As unsigned words, magnitudes are in the order of their numbers.
    fn magnitude(self, a: Term) -> Term {
        a.extract(0, self.width() - 1)
    }

    fn infinite_magnitude(self) -> Term {
        Term::word(self.width() - 1, u128::MAX << self.fraction_bits)
    }

    pub fn is_nan(self, a: Term) -> Term {
        self.infinite_magnitude().with(Less(Unsigned), self.magnitude(a))
    }

    pub fn is_infinite(self, a: Term) -> Term {
        self.magnitude(a).equals(self.infinite_magnitude())
    }

    pub fn is_zero(self, a: Term) -> Term {
        self.magnitude(a).is_zero_word()
    }

    pub fn neg(self, a: Term) -> Term {
        (!a.top_bit()).to_word(1).concat(self.magnitude(a))
    }

    pub fn abs(self, a: Term) -> Term {
        self.magnitude(a).resize(self.width(), Unsigned)
    }

    /// Like `less` and `at_most`, it is false of a NaN and does not tell the two zeros apart.
    pub fn equal(self, a: Term, b: Term) -> Term {
        a.equals(b) & !self.is_nan(a) | self.is_zero(a) & self.is_zero(b)
    }

    pub fn less(self, a: Term, b: Term) -> Term {
        !self.is_nan(a) & !self.is_nan(b) & self.precedes(a, b)
    }

    pub fn at_most(self, a: Term, b: Term) -> Term {
        !self.is_nan(a) & !self.is_nan(b) & !self.precedes(b, a)
    }

    fn precedes(self, a: Term, b: Term) -> Term {
        let smaller = |a, b| self.magnitude(a).with(Less(Unsigned), self.magnitude(b));
        let both_zero = self.is_zero(a) & self.is_zero(b);
        a.top_bit().ite(b.top_bit().ite(smaller(b, a), !both_zero), !b.top_bit() & smaller(a, b))
    }

    /// The result of an operation: the first special case that holds, or else `exact` rounded.
    fn result(self, negative: Term, [nan, infinite, zero]: [Term; 3], exact: Scaled) -> Term {
        let finite = zero.ite(Term::word(self.width() - 1, 0), exact.rounded(self));
        let number = negative.to_word(1).concat(infinite.ite(self.infinite_magnitude(), finite));
        nan.ite(self.abs(Term::word(self.width(), u128::MAX << (self.fraction_bits - 1))), number)
    }

    pub fn add(self, a: Term, b: Term) -> Term {
        let swap = self.magnitude(a).with(Less(Unsigned), self.magnitude(b));
        // A NaN has the greatest magnitude, and an infinity the next.
        let (large, small) = (swap.ite(b, a), swap.ite(a, b));
        let [base, other] = [large, small].map(|operand| Scaled::of(self, operand).padded(1, 3));
        let aligned = other.shifted_down(base.exponent.with(Sub, other.exponent));
        let same_sign = a.top_bit().equals(b.top_bit());
        let digits = same_sign.ite(base.digits.with(Add, aligned), base.digits.with(Sub, aligned));
        let zero = digits.is_zero_word();
        let nan = self.is_nan(large) | self.is_infinite(small) & !same_sign;
        let negative = zero.ite(a.top_bit() & b.top_bit(), large.top_bit());
        self.result(negative, [nan, self.is_infinite(large), zero], Scaled { digits, ..base })
    }

    pub fn sub(self, a: Term, b: Term) -> Term {
        self.add(a, self.neg(b))
    }

    pub fn mul(self, a: Term, b: Term) -> Term {
        let (infinite, zero) = (self.is_infinite(a) | self.is_infinite(b), self.is_zero(a) | self.is_zero(b));
        let nan = self.is_nan(a) | self.is_nan(b) | infinite & zero;
        let [x, y] = [a, b].map(|operand| Scaled::of(self, operand).padded(self.fraction_bits + 1, 0));
        let product = Scaled { digits: x.digits.with(Mul, y.digits), exponent: x.exponent.with(Add, y.exponent) };
        self.result(!a.top_bit().equals(b.top_bit()), [nan, infinite, zero], product)
    }

    pub fn div(self, a: Term, b: Term) -> Term {
        let (infinite, zero) = (self.is_infinite(a) | self.is_zero(b), self.is_zero(a) | self.is_infinite(b));
        let nan = self.is_nan(a) | self.is_nan(b) | infinite & zero;
        let extra = self.fraction_bits + 3;
        let x = Scaled::of(self, a).normalized().padded(0, extra);
        let y = Scaled::of(self, b).normalized().padded(extra, 0);
        let digits = x.digits.with(Div(Unsigned), y.digits).extract(0, extra + 1);
        let inexact = !x.digits.with(Rem(Unsigned), y.digits).is_zero_word();
        let quotient = Scaled { digits, exponent: x.exponent.with(Sub, y.exponent) }.with_sticky(inexact);
        self.result(!a.top_bit().equals(b.top_bit()), [nan, infinite, zero], quotient)
    }

    pub fn sqrt(self, a: Term) -> Term {
        let width = self.fraction_bits + 4;
        let x = Scaled::of(self, a).normalized().padded(1, 2 * width - self.fraction_bits - 2);
        let radicand = x.exponent.bit(0).ite(x.digits.with(ShiftLeft, Term::word(2 * width, 1)), x.digits);
        // Long-hand: each pair of digits gives one digit of the root.
        let (mut root, mut rest) = (Term::word(1, 0), Term::word(1, 0));
        for pair in (0..width).rev() {
            let trial = root.concat(Term::word(2, 1));
            let have = rest.concat(radicand.extract(2 * pair, 2));
            let fits = !have.with(Less(Unsigned), trial);
            root = root.concat(fits.to_word(1));
            rest = fits.ite(have.with(Sub, trial), have).extract(0, root.width());
        }
        let exponent = x.exponent.extract(1, EXPONENT_WIDTH - 1).resize(EXPONENT_WIDTH, Signed);
        let exact = Scaled { digits: root, exponent }.with_sticky(!rest.is_zero_word());
        let nan = self.is_nan(a) | a.top_bit() & !self.is_zero(a);
        self.result(a.top_bit(), [nan, self.is_infinite(a), self.is_zero(a)], exact)
    }

    pub fn convert(self, a: Term, to: Float) -> Term {
        let special = [self.is_nan(a), self.is_infinite(a), self.is_zero(a)];
        if self == to { a } else { to.result(a.top_bit(), special, Scaled::of(self, a)) }
    }

    /// The nearest number to an integer of at most 64 bits.
    pub fn from_integer(self, word: Term, sign: Sign) -> Term {
        let negative = Term::bool(sign == Signed) & word.top_bit();
        let exact = Scaled { digits: negative.ite(word.wrapping_neg(), word), exponent: power(0) };
        self.result(negative, [Term::bool(false), Term::bool(false), word.is_zero_word()], exact)
    }

    /// An integer of at most 64 bits. What does not fit gives the nearest that does, and NaN gives zero.
    pub fn to_integer(self, a: Term, width: u32, sign: Sign, rounding: Rounding) -> Term {
        let (fits, value) = self.integer(a, width, sign, rounding);
        let [least, greatest] = Word::extremes(width, sign).map(|word| Term::constant(word.into()));
        fits.ite(value, self.is_nan(a).ite(Term::word(width, 0), a.top_bit().ite(least, greatest)))
    }

    /// Whether `a`, rounded to an integer, is a value of that type.
    pub fn fits(self, a: Term, width: u32, sign: Sign, rounding: Rounding) -> Term {
        self.integer(a, width, sign, rounding).0
    }

    fn integer(self, a: Term, width: u32, sign: Sign, rounding: Rounding) -> (Term, Term) {
        // The top digit stands for two to the `width`, until it is shifted down to its place above two spare digits.
        let exact = Scaled::of(self, a);
        let top = exact.exponent.with(Add, power(self.fraction_bits.cast_signed()));
        let limit = power(width.cast_signed());
        let digits = exact.narrowed(width + 3).shifted_down(limit.with(Sub, top));
        let up = Term::bool(rounding == Rounding::NearestEven) & scaled::rounds_up(digits);
        let size = digits.extract(2, width + 1).with(Add, up.to_word(width + 1));
        let value = a.top_bit().ite(size.wrapping_neg(), size);
        let kept = value.extract(0, width);
        let keeps_value = kept.resize(width + 1, sign).equals(value) & !size.top_bit();
        (top.with(Less(Signed), limit) & keeps_value, kept)
    }
}
