//! How a word or an integer is written in a trace. The sort does not say: one word can be a flag set or a float.

use super::{Number, Sign, Term, Value, Var};

/// No duration that fits `TIME` needs more characters.
const LONGEST_DURATION: usize = 100;
/// Milliseconds in each unit, as a fraction.
const UNITS: [(&str, i64, i64); 7] = [
    ("d", 86_400_000, 1),
    ("h", 3_600_000, 1),
    ("m", 60_000, 1),
    ("s", 1000, 1),
    ("ms", 1, 1),
    ("us", 1, 1000),
    ("ns", 1, 1_000_000),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Decimal(Sign),
    Hex,
    /// IEEE 754, for a word of 32 or 64 bits.
    Float,
    /// A signed count of milliseconds, such as `T#1m30s`.
    Duration,
    /// An array over an infinite type. Only the entries whose `indices`, outermost first, `belong` to it are shown.
    Entries {
        indices: &'static [Var],
        belong: Term,
    },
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
    for (unit, length, _) in UNITS.into_iter().filter(|(.., per)| *per == 1) {
        let count = rest.div_euclid(&length.into());
        rest = rest.rem_euclid(&length.into());
        if !count.is_zero() || length == 1 && milliseconds.is_zero() {
            text += &format!("{count}{unit}");
        }
    }
    text
}

/// The milliseconds in `T#1m30s`. The prefix may be absent.
pub fn parse_duration(text: &str) -> Result<i128, &'static str> {
    const FORM: &str = "a duration is written like `T#1h30m`, with the units d, h, m, s and ms";
    let text = text.to_ascii_lowercase().replace('_', "");
    let text = text.strip_prefix("t#").or(text.strip_prefix("time#")).unwrap_or(&text);
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest.is_empty() || rest.len() > LONGEST_DURATION {
        return Err(FORM);
    }
    let mut total = Number::ZERO;
    while !rest.is_empty() {
        let (amount, tail) = rest.split_at(rest.find(|letter: char| !matches!(letter, '0'..='9' | '.')).ok_or(FORM)?);
        let (unit, tail) = tail.split_at(tail.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(tail.len()));
        let (_, times, per) = UNITS.into_iter().find(|(name, ..)| *name == unit).ok_or(FORM)?;
        total = total + Number::read(amount).ok_or(FORM)? * Number::from(times) / Number::from(per);
        rest = tail;
    }
    if !total.is_integer() {
        return Err("`TIME` counts whole milliseconds");
    }
    let total = if text.starts_with('-') { -total } else { total };
    total
        .to_i64()
        .and_then(|total| i32::try_from(total).ok())
        .map(i128::from)
        .ok_or("`TIME` reaches only to `T#24d20h31m23s647ms`")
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
