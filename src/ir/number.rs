//! Exact rationals. Those that fit in machine words, nearly all, never allocate.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;
use std::str::FromStr;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::{BigRational, Ratio};
use num_traits::{Signed, ToPrimitive};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Number(Repr);

/// A value is `Small` whenever it can be, so the derived equality is right.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    /// In lowest terms with a positive denominator. Never `i64::MIN`, so that no `i128` operation overflows.
    Small(i64, i64),
    Big(Rc<BigRational>),
}

impl Number {
    pub const ZERO: Number = Number(Repr::Small(0, 1));
    pub const ONE: Number = Number(Repr::Small(1, 1));

    fn small(numerator: Option<i64>, denominator: Option<i64>) -> Option<Number> {
        Some(Number(Repr::Small(numerator.filter(|n| *n != i64::MIN)?, denominator?)))
    }

    fn from_wide(ratio: Ratio<i128>) -> Number {
        let (numerator, denominator) = ratio.into_raw();
        Number::small(numerator.try_into().ok(), denominator.try_into().ok())
            .unwrap_or_else(|| BigRational::new_raw(numerator.into(), denominator.into()).into())
    }

    fn wide(&self) -> Option<Ratio<i128>> {
        self.to_fraction().map(|(numerator, denominator)| Ratio::new_raw(numerator.into(), denominator.into()))
    }

    pub fn to_big(&self) -> BigRational {
        match &self.0 {
            Repr::Small(numerator, denominator) => BigRational::new_raw((*numerator).into(), (*denominator).into()),
            Repr::Big(big) => (**big).clone(),
        }
    }

    /// The binary digits of the numerator and the denominator.
    pub fn bits(&self) -> usize {
        let big = self.to_big();
        (big.numer().bits() + big.denom().bits()) as usize
    }

    /// The numerator and denominator, if both fit.
    pub fn to_fraction(&self) -> Option<(i64, i64)> {
        match self.0 {
            Repr::Small(numerator, denominator) => Some((numerator, denominator)),
            Repr::Big(_) => None,
        }
    }

    /// The value, if it is an integer that fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(integer, 1) => Some(integer),
            _ => None,
        }
    }

    pub fn to_usize(&self) -> Option<usize> {
        self.to_i64()?.try_into().ok()
    }

    pub fn is_zero(&self) -> bool {
        *self == Number::ZERO
    }

    pub fn is_one(&self) -> bool {
        *self == Number::ONE
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small(_, denominator) => *denominator == 1,
            Repr::Big(big) => big.is_integer(),
        }
    }

    pub fn is_negative(&self) -> bool {
        match &self.0 {
            Repr::Small(numerator, _) => *numerator < 0,
            Repr::Big(big) => big.is_negative(),
        }
    }

    pub fn is_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    pub fn abs(&self) -> Number {
        if self.is_negative() { -self } else { self.clone() }
    }

    pub fn floor(&self) -> Number {
        match &self.0 {
            Repr::Small(numerator, denominator) => numerator.div_euclid(*denominator).into(),
            Repr::Big(big) => big.floor().into(),
        }
    }

    pub fn ceil(&self) -> Number {
        -(-self).floor()
    }

    pub fn denominator(&self) -> Number {
        match &self.0 {
            Repr::Small(_, denominator) => (*denominator).into(),
            Repr::Big(big) => big.denom().clone().into(),
        }
    }

    /// The least positive number whose product with each of `numbers` is an integer.
    pub fn common_denominator<'a>(numbers: impl IntoIterator<Item = &'a Number>) -> Number {
        let fractions = numbers.into_iter().filter(|number| !number.is_integer());
        fractions.fold(Number::ONE, |common, number| (number * &common).denominator() * common)
    }

    /// The quotient that leaves a remainder in `0 .. |divisor|`. The divisor is not zero.
    pub fn div_euclid(&self, divisor: &Number) -> Number {
        let exact = self / divisor;
        if divisor.is_negative() { exact.ceil() } else { exact.floor() }
    }

    pub fn rem_euclid(&self, divisor: &Number) -> Number {
        self - divisor * self.div_euclid(divisor)
    }

    /// The largest rational of which both are integer multiples; zero for two zeros.
    pub fn gcd(&self, other: &Number) -> Number {
        if let (Some(a), Some(b)) = (self.wide(), other.wide()) {
            return Number::from_wide(Ratio::new_raw(a.numer().gcd(b.numer()), a.denom().lcm(b.denom())));
        }
        let (a, b) = (self.to_big(), other.to_big());
        BigRational::new_raw(a.numer().gcd(b.numer()), a.denom().lcm(b.denom())).into()
    }
}

impl From<BigRational> for Number {
    fn from(big: BigRational) -> Number {
        Number::small(big.numer().to_i64(), big.denom().to_i64()).unwrap_or_else(|| Number(Repr::Big(Rc::new(big))))
    }
}

impl From<BigInt> for Number {
    fn from(integer: BigInt) -> Number {
        BigRational::from_integer(integer).into()
    }
}

macro_rules! from_machine_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Number {
            fn from(integer: $integer) -> Number {
                Number::small(integer.to_i64(), Some(1)).unwrap_or_else(|| BigInt::from(integer).into())
            }
        }
    )*};
}
from_machine_integers!(i32, i64, i128, u32, u64, u128, usize);

macro_rules! arithmetic {
    ($($operator:ident $method:ident $on_integers:expr, $keeps_integers:literal;)*) => {$(
        impl $operator<&Number> for &Number {
            type Output = Number;
            fn $method(self, other: &Number) -> Number {
                if let (Some(a), Some(b)) = (self.to_i64(), other.to_i64())
                    && let Some(result) = Number::small($on_integers(a, b), Some(1))
                {
                    return result;
                }
                match (self.wide(), other.wide()) {
                    (Some(a), Some(b)) => Number::from_wide(a.$method(b)),
                    // Reducing a fraction takes quadratic time, even over 1.
                    _ if $keeps_integers && self.is_integer() && other.is_integer() => {
                        self.to_big().numer().$method(other.to_big().numer()).into()
                    }
                    _ => self.to_big().$method(other.to_big()).into(),
                }
            }
        }
        impl $operator<Number> for &Number {
            type Output = Number;
            fn $method(self, other: Number) -> Number {
                self.$method(&other)
            }
        }
        impl $operator<&Number> for Number {
            type Output = Number;
            fn $method(self, other: &Number) -> Number {
                (&self).$method(other)
            }
        }
        impl $operator<Number> for Number {
            type Output = Number;
            fn $method(self, other: Number) -> Number {
                (&self).$method(&other)
            }
        }
    )*};
}
arithmetic! {
    Add add i64::checked_add, true;
    Sub sub i64::checked_sub, true;
    Mul mul i64::checked_mul, true;
    Div div |a: i64, b: i64| (b == 1).then_some(a), false;
}

impl Neg for &Number {
    type Output = Number;
    fn neg(self) -> Number {
        Number::ZERO - self
    }
}

impl Neg for Number {
    type Output = Number;
    fn neg(self) -> Number {
        -&self
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a, b), Repr::Small(c, d)) => {
                (i128::from(*a) * i128::from(*d)).cmp(&(i128::from(*c) * i128::from(*b)))
            }
            _ => self.to_big().cmp(&other.to_big()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// `-3` or `7/2`.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.wide() {
            Some(ratio) => write!(f, "{ratio}"),
            None => write!(f, "{}", self.to_big()),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads what `Display` writes.
impl FromStr for Number {
    type Err = num_rational::ParseRatioError;
    fn from_str(text: &str) -> Result<Number, Self::Err> {
        text.parse::<BigRational>().map(Number::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_big_rationals_at_the_edges_of_a_word() {
        let integers = [0, 1, -1, 2, -7, i64::MAX - 1, i64::MAX, i64::MIN + 1, i64::MIN];
        let ratios: Vec<BigRational> =
            integers.iter().flat_map(|&n| [1, 2, 3, i64::MAX].map(|d| BigRational::new(n.into(), d.into()))).collect();
        for a in &ratios {
            let x = Number::from(a.clone());
            assert_eq!((x.floor(), x.ceil(), -&x), (a.floor().into(), a.ceil().into(), (-a).into()));
            assert_eq!(x.to_string().parse(), Ok(x.clone()));
            for b in &ratios {
                let y = Number::from(b.clone());
                assert_eq!((&x + &y, &x - &y, &x * &y), ((a + b).into(), (a - b).into(), (a * b).into()));
                assert_eq!(x.cmp(&y), a.cmp(b));
                if !y.is_zero() {
                    assert_eq!(&x / &y, (a / b).into());
                    let remainder = x.rem_euclid(&y);
                    assert!(!remainder.is_negative() && remainder < y.abs());
                    assert!((&x / x.gcd(&y)).is_integer() && (&y / x.gcd(&y)).is_integer());
                }
            }
        }
    }
}
