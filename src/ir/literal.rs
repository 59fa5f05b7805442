//! Values from text: what traces write, and what people and spreadsheets write for the same thing.

use super::{Notation, Number, Sign, Sort, Value, Word, parse_duration};

/// No literal in a trace is longer, and longer ones are slow to read.
const MOST_DIGITS: usize = 20_000;

impl Number {
    /// An integer, a fraction, a decimal with a point or a comma, `16#FF`, or a duration in milliseconds.
    pub fn read(text: &str) -> Option<Number> {
        let text = Some(text.replace('_', "")).filter(|text| text.len() <= MOST_DIGITS)?;
        match text.split_once('#') {
            Some((radix @ ("2" | "8" | "16"), digits)) => {
                u128::from_str_radix(digits, radix.parse().ok()?).ok().map(Number::from)
            }
            Some(_) => parse_duration(&text).ok().map(Number::from),
            None if text.contains('/') => text.parse().ok(),
            None => {
                let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
                let (whole, decimals) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
                let shift = isize::from(exponent.parse::<i16>().ok()?) - isize::try_from(decimals.len()).ok()?;
                let zeros = "0".repeat(shift.unsigned_abs());
                let exact =
                    if shift < 0 { format!("{whole}{decimals}/1{zeros}") } else { format!("{whole}{decimals}{zeros}") };
                (whole.ends_with(|c: char| c.is_ascii_digit()) || !decimals.is_empty()).then(|| exact.parse().ok())?
            }
        }
    }
}

impl Value {
    /// `None` if the text is no value of the sort. Letter case counts only where it tells elements apart.
    pub fn read(text: &str, sort: Sort, notation: Option<Notation>) -> Option<Value> {
        let is = |spellings: [&str; 3]| spellings.iter().any(|spelling| text.eq_ignore_ascii_case(spelling));
        let number = || Number::read(text).or_else(|| duration(text, notation));
        match (sort, notation) {
            (Sort::Bool, _) if is(["true", "t", "1"]) => Some(true.into()),
            (Sort::Bool, _) => is(["false", "f", "0"]).then_some(false.into()),
            (Sort::Int, _) => number().filter(Number::is_integer).map(Value::from),
            (Sort::Real, _) => number().map(Value::from),
            (Sort::Opaque(name), _) => Value::read(text.strip_prefix(name)?.strip_prefix('#')?, Sort::Int, None),
            (Sort::Enum(enumeration), _) => {
                let find = |test: &dyn Fn(&String) -> bool| enumeration.elements().iter().position(test);
                let position = find(&|name| name == text)
                    .or_else(|| find(&|name| name.eq_ignore_ascii_case(text)))
                    .or_else(|| number().and_then(|number| find(&|name| Number::read(name).as_ref() == Some(&number))));
                position.map(|position| Value::Enum(enumeration, position))
            }
            (Sort::Bits(32), Some(Notation::Float)) => {
                Some(Word::new(32, text.replace(',', ".").parse::<f32>().ok()?.to_bits().into()).into())
            }
            (Sort::Bits(width), Some(Notation::Float)) => {
                Some(Word::new(width, text.replace(',', ".").parse::<f64>().ok()?.to_bits().into()).into())
            }
            (Sort::Bits(width), _) => {
                let number = number().filter(Number::is_integer)?;
                let word = Word::wrapping(width, &number);
                let read_back = notation.unwrap_or(Notation::Decimal(Sign::Unsigned)).integer(&word.into());
                (read_back == Some(number)).then_some(word.into())
            }
            (Sort::Array { .. }, _) => None,
        }
    }
}

fn duration(text: &str, notation: Option<Notation>) -> Option<Number> {
    parse_duration(text).ok().filter(|_| notation == Some(Notation::Duration)).map(Number::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_exactly() {
        let cases = [
            ("-7", "-7"),
            ("7/2", "7/2"),
            ("-0.25", "-1/4"),
            ("1,5", "3/2"),
            ("2E3", "2000"),
            ("16#FF", "255"),
            ("T#1m1s", "61000"),
        ];
        for (text, exact) in cases {
            assert_eq!(Number::read(text), exact.parse().ok(), "{text}");
        }
        for text in ["", "-", "e5", "1/0", "1.2.3", "abc", "1e99999", "3#1"] {
            assert_eq!(Number::read(text), None, "{text}");
        }
    }

    #[test]
    fn a_word_takes_only_what_it_can_show() {
        let read = |text, sign| Value::read(text, Sort::Bits(8), Some(Notation::Decimal(sign)));
        assert_eq!(read("-1", Sign::Signed), Some(Word::new(8, 255).into()));
        assert_eq!([read("-1", Sign::Unsigned), read("128", Sign::Signed)], [None, None]);
    }
}
