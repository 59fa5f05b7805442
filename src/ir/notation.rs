//! How a word or an integer is written in a trace. The sort does not say: one word can be a flag set or a float.

use super::{Number, Sign, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Decimal(Sign),
    Hex,
    /// IEEE 754, for a word of 32 or 64 bits.
    Float,
    /// A signed count of milliseconds, such as `T#1m30s`.
    Duration,
}

impl Notation {
    /// The integer that the value stands for. A float stands for none.
    pub fn integer(self, value: &Value) -> Option<Number> {
        match (self, value) {
            (Notation::Float, _) => None,
            (Notation::Decimal(sign), Value::Bits(word)) => Some(word.to_number(sign)),
            (Notation::Hex, Value::Bits(word)) => Some(word.to_number(Sign::Unsigned)),
            (Notation::Duration, Value::Bits(word)) => Some(word.to_number(Sign::Signed)),
            _ => value.as_number().cloned(),
        }
    }

    pub fn show(self, value: &Value) -> String {
        match (self, value, self.integer(value)) {
            (Notation::Decimal(_), _, Some(integer)) => integer.to_string(),
            (Notation::Hex, Value::Number(_), Some(integer)) => format!("16#{:X}", integer.to_big().to_integer()),
            (Notation::Duration, _, Some(milliseconds)) => duration(&milliseconds),
            (Notation::Float, Value::Bits(word), _) if word.width() == 32 => {
                format!("{:?}", f32::from_bits(word.unsigned() as u32))
            }
            (Notation::Float, Value::Bits(word), _) => format!("{:?}", f64::from_bits(word.unsigned() as u64)),
            _ => value.to_string(),
        }
    }
}

fn duration(milliseconds: &Number) -> String {
    let mut text = String::from(if milliseconds.is_negative() { "T#-" } else { "T#" });
    let mut rest = milliseconds.abs();
    for (unit, length) in [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)] {
        let count = rest.div_euclid(&length.into());
        rest = rest.rem_euclid(&length.into());
        if !count.is_zero() || length == 1 && milliseconds.is_zero() {
            text += &format!("{count}{unit}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Word;

    #[test]
    fn one_word_reads_differently_in_each_notation() {
        let word = Word::new(32, 0xBFC0_0000).into();
        let notations =
            [Notation::Decimal(Sign::Unsigned), Notation::Decimal(Sign::Signed), Notation::Hex, Notation::Float];
        assert_eq!(
            notations.map(|notation| notation.show(&word)),
            ["3217031168", "-1077936128", "16#BFC00000", "-1.5"]
        );
        assert_eq!(Notation::Duration.show(&word), "T#-12d11h25m36s128ms");
        assert_eq!(Notation::Duration.show(&Number::ZERO.into()), "T#0ms");
    }
}
