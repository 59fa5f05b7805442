//! The values of numbers and durations as they are written.

use super::ast::Literal;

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
