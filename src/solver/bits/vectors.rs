//! Operators on bit-vectors. The circuit of a bit-vector is that of its unsigned value.

use num_bigint::BigInt;

use super::word::Word;
use super::{Algebra, Bits, gates};
use crate::ir::{BitsOp, Number, Sign};

fn power_of_two(exponent: usize) -> Number {
    (BigInt::from(1) << exponent).into()
}

fn integer<A: Algebra>(algebra: &A, row: &[A::Bit], sign: Sign) -> Word<A::Bit> {
    let mut row = row.to_vec();
    let mut low = Number::ZERO;
    if let (Sign::Signed, Some(top)) = (sign, row.last_mut()) {
        *top = algebra.not(top);
        low = -power_of_two(row.len() - 1);
    }
    let high = &low + power_of_two(row.len()) - Number::ONE;
    Word::new(row, low, high)
}

/// `rows` are the bits of the arguments. That of `FromInteger` is already cut to the width.
pub(super) fn apply<A: Algebra>(algebra: &A, op: BitsOp, rows: &[Vec<A::Bit>]) -> Bits<A::Bit> {
    let (left, right) = (&rows[0], &rows[rows.len() - 1]);
    let bitwise =
        |gate: fn(&A, &A::Bit, &A::Bit) -> A::Bit| left.iter().zip(right).map(|(a, b)| gate(algebra, a, b)).collect();
    let inverse = |row: &[A::Bit]| row.iter().map(|bit| algebra.not(bit)).collect::<Vec<_>>();
    let row = match op {
        BitsOp::Bit(position) => return Bits::Truth(left[position as usize].clone()),
        BitsOp::Less(sign) => {
            return Bits::Truth(
                algebra.not(&integer(algebra, right, sign).at_most(algebra, &integer(algebra, left, sign))),
            );
        }
        BitsOp::ToInteger(sign) => return Bits::integer(integer(algebra, left, sign)),
        BitsOp::FromInteger(_) => left.clone(),
        BitsOp::Extract { low, width } => left[low as usize..][..width as usize].to_vec(),
        BitsOp::Concat => rows.iter().rev().flatten().cloned().collect(),
        BitsOp::Not => inverse(left),
        BitsOp::And => bitwise(A::and),
        BitsOp::Or => bitwise(A::or),
        BitsOp::Xor => bitwise(A::xor),
        BitsOp::Add => gates::add(algebra, left, right),
        BitsOp::Sub => inverse(&gates::add(algebra, &inverse(left), right)),
        BitsOp::Mul => gates::multiply(algebra, left, right),
        BitsOp::Div(sign) => division(algebra, left, right, sign).0,
        BitsOp::Rem(sign) => division(algebra, left, right, sign).1,
        BitsOp::ShiftRight(Sign::Signed) => shifted_down(algebra, left.clone(), right, &left[left.len() - 1]),
        BitsOp::ShiftRight(Sign::Unsigned) => shifted_down(algebra, left.clone(), right, &algebra.constant(false)),
        BitsOp::ShiftLeft => {
            let mirrored = shifted_down(algebra, left.iter().rev().cloned().collect(), right, &algebra.constant(false));
            mirrored.into_iter().rev().collect()
        }
    };
    Bits::integer(integer(algebra, &row, Sign::Unsigned))
}

fn shifted_down<A: Algebra>(algebra: &A, row: Vec<A::Bit>, distance: &[A::Bit], filler: &A::Bit) -> Vec<A::Bit> {
    distance.iter().enumerate().fold(row, |row, (place, bit)| {
        let mut shifted = row[row.len().min(1 << place.min(16))..].to_vec();
        shifted.resize(row.len(), filler.clone());
        gates::select(algebra, bit, &shifted, &row)
    })
}

/// The quotient and the remainder.
fn division<A: Algebra>(
    algebra: &A,
    dividend: &[A::Bit],
    divisor: &[A::Bit],
    sign: Sign,
) -> (Vec<A::Bit>, Vec<A::Bit>) {
    let width = dividend.len();
    let (dividend, divisor) = (integer(algebra, dividend, sign), integer(algebra, divisor, sign));
    let (negative, by_zero) = (dividend.is_negative(algebra), divisor.is_zero(algebra));
    let (quotient, remainder) = dividend.negated_if(algebra, &negative).divided(algebra, &divisor.positive(algebra));
    let quotient = Word::select(algebra, &by_zero, &Word::constant(-Number::ONE), &quotient);
    let quotient = quotient.negated_if(algebra, &algebra.xor(&negative, &divisor.is_negative(algebra)));
    let remainder = Word::select(algebra, &by_zero, &dividend, &remainder.negated_if(algebra, &negative));
    (quotient.row(algebra, &Number::ZERO, width), remainder.row(algebra, &Number::ZERO, width))
}
