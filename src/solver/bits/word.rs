//! Bounded integers as circuits: a constant offset plus an unsigned row of bits. Adding a constant is free.

use super::Algebra;
use super::gates;
use crate::ir::Number;

#[derive(Clone)]
pub struct Word<B> {
    bits: Vec<B>,
    /// The value when all bits are false, and a lower bound.
    low: Number,
    high: Number,
}

/// The number of bits that hold 0 to `most`.
pub(super) fn width(most: &Number) -> usize {
    match most.to_i64() {
        Some(small) => (i64::BITS - small.max(0).leading_zeros()) as usize,
        None => most.to_big().numer().bits() as usize,
    }
}

/// The low bits of an integer in two's complement.
pub(super) fn digits(number: &Number, width: usize) -> Vec<bool> {
    match number.to_i64() {
        Some(small) => (0..width).map(|place| small >> place.min(63) & 1 == 1).collect(),
        None => {
            let big = number.to_big().to_integer();
            (0..width).map(|place| big.bit(place as u64)).collect()
        }
    }
}

impl<B: Clone> Word<B> {
    pub fn new(bits: Vec<B>, low: Number, high: Number) -> Self {
        Word { bits, low, high }
    }

    pub fn constant(number: Number) -> Self {
        Word { bits: Vec::new(), low: number.clone(), high: number }
    }

    pub fn as_constant(&self) -> Option<&Number> {
        (self.low == self.high).then_some(&self.low)
    }

    /// The low bits of `self - base` in two's complement.
    pub(super) fn row<A: Algebra<Bit = B>>(&self, algebra: &A, base: &Number, width: usize) -> Vec<B> {
        let shift = &self.low - base;
        let shift_row = || digits(&shift, width).into_iter().map(|digit| algebra.constant(digit)).collect::<Vec<_>>();
        if self.bits.is_empty() {
            return shift_row();
        }
        let mut row = self.bits.clone();
        row.resize(width, algebra.constant(false));
        if shift.is_zero() { row } else { gates::add(algebra, &row, &shift_row()) }
    }

    /// The same value wherever it lies within the bounds, and garbage elsewhere.
    fn narrowed<A: Algebra<Bit = B>>(&self, algebra: &A, low: Number, high: Number) -> Self {
        let low = low.max(self.low.clone());
        let high = high.min(self.high.clone()).max(low.clone());
        Word { bits: self.row(algebra, &low, width(&(&high - &low))), low, high }
    }

    /// Rows of one length over one offset, with the bounds of both.
    fn aligned<A: Algebra<Bit = B>>(&self, algebra: &A, other: &Self) -> (Word<B>, Vec<B>) {
        let (low, high) = ((&self.low).min(&other.low).clone(), (&self.high).max(&other.high).clone());
        let width = width(&(&high - &low));
        let others = other.row(algebra, &low, width);
        (Word { bits: self.row(algebra, &low, width), low, high }, others)
    }

    pub fn equals<A: Algebra<Bit = B>>(&self, algebra: &A, other: &Self) -> B {
        if self.high < other.low || other.high < self.low {
            return algebra.constant(false);
        }
        let (own, others) = self.aligned(algebra, other);
        gates::equal(algebra, &own.bits, &others)
    }

    pub fn at_most<A: Algebra<Bit = B>>(&self, algebra: &A, other: &Self) -> B {
        if self.high <= other.low || other.high < self.low {
            return algebra.constant(self.high <= other.low);
        }
        let (own, others) = self.aligned(algebra, other);
        gates::at_most(algebra, &own.bits, &others)
    }

    pub fn select<A: Algebra<Bit = B>>(algebra: &A, condition: &B, then: &Self, otherwise: &Self) -> Self {
        if let Some(truth) = algebra.as_constant(condition) {
            return if truth { then.clone() } else { otherwise.clone() };
        }
        let (then, otherwise) = then.aligned(algebra, otherwise);
        Word { bits: gates::select(algebra, condition, &then.bits, &otherwise), ..then }
    }

    pub fn plus<A: Algebra<Bit = B>>(&self, algebra: &A, other: &Self) -> Self {
        let (low, high) = (&self.low + &other.low, &self.high + &other.high);
        let bits = if self.bits.is_empty() || other.bits.is_empty() {
            [&self.bits[..], &other.bits[..]].concat()
        } else {
            let width = width(&(&high - &low));
            gates::add(algebra, &self.row(algebra, &self.low, width), &other.row(algebra, &other.low, width))
        };
        Word { bits, low, high }
    }

    pub fn negated<A: Algebra<Bit = B>>(&self, algebra: &A) -> Self {
        // In two's complement, the inverse of `self - high - 1` is `high - self`.
        let row = self.row(algebra, &(&self.high + Number::ONE), self.bits.len());
        Word { bits: row.iter().map(|bit| algebra.not(bit)).collect(), low: -&self.high, high: -&self.low }
    }

    pub fn times<A: Algebra<Bit = B>>(&self, algebra: &A, other: &Self) -> Self {
        match (self.as_constant(), other.as_constant()) {
            (_, Some(factor)) if factor.is_one() => return self.clone(),
            (Some(_), None) => return other.times(algebra, self),
            _ => {}
        }
        let mut corners =
            [&self.low * &other.low, &self.low * &other.high, &self.high * &other.low, &self.high * &other.high];
        corners.sort();
        let [low, _, _, high] = corners;
        let (zero, width) = (Number::ZERO, width(&(&high - &low)));
        let bits = gates::multiply(algebra, &self.row(algebra, &zero, width), &other.row(algebra, &zero, width));
        let residue = Word { bits, low: zero, high: high.clone() };
        Word { bits: residue.row(algebra, &low, width), low, high }
    }

    pub fn is_negative<A: Algebra<Bit = B>>(&self, algebra: &A) -> B {
        self.at_most(algebra, &Word::constant(-Number::ONE))
    }

    pub fn is_zero<A: Algebra<Bit = B>>(&self, algebra: &A) -> B {
        self.equals(algebra, &Word::constant(Number::ZERO))
    }

    pub fn negated_if<A: Algebra<Bit = B>>(&self, algebra: &A, condition: &B) -> Self {
        if algebra.as_constant(condition) == Some(false) {
            return self.clone();
        }
        Word::select(algebra, condition, &self.negated(algebra), self)
    }

    /// The absolute value, and garbage in place of zero.
    pub fn positive<A: Algebra<Bit = B>>(&self, algebra: &A) -> Self {
        let most = self.low.abs().max(self.high.abs());
        self.negated_if(algebra, &self.is_negative(algebra)).narrowed(algebra, Number::ONE, most)
    }

    /// The quotient, rounded down, and the remainder. The divisor's bounds are positive.
    pub fn divided<A: Algebra<Bit = B>>(&self, algebra: &A, divisor: &Self) -> (Self, Self) {
        let quotients = |end: &Number| [end.div_euclid(&divisor.low), end.div_euclid(&divisor.high)];
        let ([a, b], [c, d]) = (quotients(&self.low), quotients(&self.high));
        let (low, high) = (a.min(b), c.max(d));
        // Long division of what is left over the least quotient.
        let mut rest = self.plus(algebra, &divisor.times(algebra, &Word::constant(-&low)));
        let two = Word::constant(Number::from(2));
        let multiples = std::iter::successors(Some(divisor.clone()), |multiple| Some(multiple.times(algebra, &two)));
        let multiples: Vec<Self> = multiples.take(width(&(&high - &low))).collect();
        let mut bits = Vec::new();
        for multiple in multiples.iter().rev() {
            let fits = multiple.at_most(algebra, &rest);
            let less = rest.plus(algebra, &multiple.negated(algebra));
            rest = Word::select(algebra, &fits, &less, &rest).narrowed(
                algebra,
                Number::ZERO,
                &multiple.high - Number::ONE,
            );
            bits.push(fits);
        }
        bits.reverse();
        (Word { bits, low, high }, rest.narrowed(algebra, Number::ZERO, &divisor.high - Number::ONE))
    }
}
