//! Bit-vector values, and what each operator on them means.
//!
//! The meanings are SMT-LIB's, so every operator is total: see `BitsOp::Div` and `BitsOp::Rem` for a zero divisor.

use std::fmt;

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::{Number, Sort, Value};

/// How a word is read as an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Sign {
    Unsigned,
    /// Two's complement.
    Signed,
}

/// Operators of two words take equal widths. Bit 0 is the least significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum BitsOp {
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// Rounds towards zero. A zero divisor gives all ones, or 1 for a negative dividend.
    Div(Sign),
    /// Has the dividend's sign. A zero divisor gives the dividend.
    Rem(Sign),
    /// The distance is unsigned, and is not reduced: from the width on, every bit is shifted out.
    ShiftLeft,
    ShiftRight(Sign),
    /// A Boolean.
    Less(Sign),
    /// One bit, as a Boolean.
    Bit(u32),
    Extract {
        low: u32,
        width: u32,
    },
    /// Two or more words, the most significant first.
    Concat,
    ToInteger(Sign),
    /// An integer modulo two to this width.
    FromInteger(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Word {
    width: u32,
    /// In halves, since a `u128` would double the alignment of every `Value`.
    high: u64,
    low: u64,
}

impl Word {
    pub const MAX_WIDTH: u32 = 128;

    /// Keeps the lowest `width` bits.
    pub fn new(width: u32, bits: u128) -> Word {
        assert!((1..=Word::MAX_WIDTH).contains(&width), "no word has {width} bits");
        let bits = bits & (u128::MAX >> (Word::MAX_WIDTH - width));
        Word { width, high: (bits >> 64) as u64, low: bits as u64 }
    }

    /// The integer modulo two to the width.
    pub fn wrapping(width: u32, integer: &Number) -> Word {
        let bits = integer.to_i64().map(|small| i128::from(small).cast_unsigned()).unwrap_or_else(|| {
            (integer.to_big().to_integer() & BigInt::from(u128::MAX)).to_u128().expect("the mask leaves 128 bits")
        });
        Word::new(width, bits)
    }

    /// The least significant bit comes first.
    pub fn from_bits(bits: impl IntoIterator<Item = bool>) -> Word {
        let (width, bits) =
            bits.into_iter().fold((0, 0), |(width, all), bit| (width + 1, all | u128::from(bit) << width));
        Word::new(width, bits)
    }

    pub fn width(self) -> u32 {
        self.width
    }

    pub fn unsigned(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }

    pub fn signed(self) -> i128 {
        let spare = Word::MAX_WIDTH - self.width;
        (self.unsigned() << spare).cast_signed() >> spare
    }

    pub fn bit(self, position: u32) -> bool {
        self.unsigned() >> position & 1 == 1
    }

    pub fn is_zero(self) -> bool {
        self.unsigned() == 0
    }

    pub fn is_all_ones(self) -> bool {
        self.signed() == -1
    }

    pub fn to_number(self, sign: Sign) -> Number {
        match sign {
            Sign::Unsigned => self.unsigned().into(),
            Sign::Signed => self.signed().into(),
        }
    }

    /// The least and the greatest word of a width.
    pub fn extremes(width: u32, sign: Sign) -> [Word; 2] {
        let least = if sign == Sign::Signed { 1 << (width - 1) } else { 0 };
        [Word::new(width, least), Word::new(width, !least)]
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "16#{:01$X}", self.unsigned(), self.width.div_ceil(4) as usize)
    }
}

impl BitsOp {
    pub(super) fn sort(self, mut widths: impl Iterator<Item = u32>) -> Sort {
        match self {
            BitsOp::Less(_) | BitsOp::Bit(_) => Sort::Bool,
            BitsOp::ToInteger(_) => Sort::Int,
            BitsOp::Extract { width, .. } | BitsOp::FromInteger(width) => Sort::Bits(width),
            BitsOp::Concat => Sort::Bits(widths.sum()),
            _ => Sort::Bits(widths.next().expect("every operator has an argument")),
        }
    }

    pub fn evaluate(self, args: &[Value]) -> Value {
        let word = |value: &Value| value.as_word().expect("the argument is a word");
        match (self, args) {
            (BitsOp::FromInteger(width), [Value::Number(integer)]) => Word::wrapping(width, integer).into(),
            (BitsOp::ToInteger(sign), [only]) => word(only).to_number(sign).into(),
            (BitsOp::Bit(position), [only]) => word(only).bit(position).into(),
            (BitsOp::Extract { low, width }, [only]) => Word::new(width, word(only).unsigned() >> low).into(),
            (BitsOp::Not, [only]) => Word::new(word(only).width, !word(only).unsigned()).into(),
            (BitsOp::Concat, [first, rest @ ..]) => {
                let append = |high: Word, low: Word| {
                    Word::new(high.width + low.width, high.unsigned() << low.width | low.unsigned())
                };
                rest.iter().map(word).fold(word(first), append).into()
            }
            (BitsOp::Less(Sign::Unsigned), [left, right]) => (word(left).unsigned() < word(right).unsigned()).into(),
            (BitsOp::Less(Sign::Signed), [left, right]) => (word(left).signed() < word(right).signed()).into(),
            (_, [left, right]) => Word::new(word(left).width, self.binary(word(left), word(right))).into(),
            _ => unreachable!("{self:?} does not take {args:?}"),
        }
    }

    fn binary(self, left: Word, right: Word) -> u128 {
        let (a, b) = (left.unsigned(), right.unsigned());
        let distance = u32::try_from(b).unwrap_or(u32::MAX);
        match self {
            BitsOp::And => a & b,
            BitsOp::Or => a | b,
            BitsOp::Xor => a ^ b,
            BitsOp::Add => a.wrapping_add(b),
            BitsOp::Sub => a.wrapping_sub(b),
            BitsOp::Mul => a.wrapping_mul(b),
            BitsOp::Div(Sign::Signed) if b == 0 && left.signed() < 0 => 1,
            BitsOp::Div(_) if b == 0 => u128::MAX,
            BitsOp::Rem(_) if b == 0 => a,
            BitsOp::Div(Sign::Unsigned) => a / b,
            BitsOp::Rem(Sign::Unsigned) => a % b,
            BitsOp::Div(Sign::Signed) => left.signed().wrapping_div(right.signed()).cast_unsigned(),
            BitsOp::Rem(Sign::Signed) => left.signed().wrapping_rem(right.signed()).cast_unsigned(),
            BitsOp::ShiftLeft => a.unbounded_shl(distance),
            BitsOp::ShiftRight(Sign::Unsigned) => a.unbounded_shr(distance),
            BitsOp::ShiftRight(Sign::Signed) => left.signed().unbounded_shr(distance).cast_unsigned(),
            _ => unreachable!("{self:?} does not make a word of two"),
        }
    }
}
