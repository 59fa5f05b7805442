//! The values of numbers and durations as they are written.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;

use super::ast::Literal;

/// Milliseconds in each unit, as a fraction.
const UNITS: [(&str, u32, u32); 7] = [
    ("d", 86_400_000, 1),
    ("h", 3_600_000, 1),
    ("m", 60_000, 1),
    ("s", 1000, 1),
    ("ms", 1, 1),
    ("us", 1, 1000),
    ("ns", 1, 1_000_000),
];

/// No duration that fits `TIME` needs more characters.
const LONGEST_DURATION: usize = 100;

pub fn number(text: &str) -> Result<Literal, &'static str> {
    let text = text.replace('_', "");
    let integer = |digits: &str, radix| match u64::from_str_radix(digits, radix) {
        Ok(value) => Ok(i128::from(value)),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err("this number needs more than 64 bits")
        }
        Err(_) => Err("this number has a digit that its base does not have"),
    };
    match text.split_once('#') {
        Some(("2", digits)) => integer(digits, 2).map(Literal::Pattern),
        Some(("8", digits)) => integer(digits, 8).map(Literal::Pattern),
        Some(("10", digits)) => integer(digits, 10).map(Literal::Decimal),
        Some(("16", digits)) => integer(digits, 16).map(Literal::Pattern),
        Some(_) => Err("the base of a number is 2, 8, 10 or 16"),
        None if !text.contains(['.', 'e', 'E']) => integer(&text, 10).map(Literal::Decimal),
        None => match (text.parse(), text.parse::<f64>()) {
            (Ok(single), Ok(double)) if double.is_finite() => Ok(Literal::Real(single, double)),
            _ => Err("this number is too large for `LREAL`"),
        },
    }
}

/// The milliseconds in `T#1m30s`. The prefix may be absent.
pub fn duration(text: &str) -> Result<i128, &'static str> {
    const FORM: &str = "a duration is written like `T#1h30m`, with the units d, h, m, s and ms";
    let text = text.to_ascii_lowercase().replace('_', "");
    let text = text.strip_prefix("t#").or(text.strip_prefix("time#")).unwrap_or(&text);
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest.is_empty() || rest.len() > LONGEST_DURATION {
        return Err(FORM);
    }
    let mut total = BigRational::default();
    while !rest.is_empty() {
        let (amount, tail) = rest.split_at(rest.find(|letter: char| letter.is_ascii_alphabetic()).ok_or(FORM)?);
        let (unit, tail) = tail.split_at(tail.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(tail.len()));
        let (_, times, per) = UNITS.iter().find(|(name, ..)| *name == unit).ok_or(FORM)?;
        let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
        let digits: num_bigint::BigUint = format!("{whole}{fraction}").parse().map_err(|_| FORM)?;
        total += BigRational::new((digits * times).into(), num_traits::pow(BigInt::from(10), fraction.len()) * per);
        rest = tail;
    }
    if !total.is_integer() {
        return Err("`TIME` counts whole milliseconds");
    }
    let total = if text.starts_with('-') { -total } else { total };
    total.to_integer().to_i32().map(i128::from).ok_or("`TIME` reaches only to `T#24d20h31m23s647ms`")
}
