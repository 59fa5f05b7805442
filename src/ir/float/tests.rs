//! The encoded floats against Rust's `f32` and `f64`.

use std::hint::black_box;

use super::*;
use crate::ir::{Evaluator, Sort, State, Value, Var};

/// Bit patterns whose exponents and fractions are mostly near an end or near the middle, where the cases differ.
fn sample(format: Float, random: &mut fastrand::Rng) -> u64 {
    let (top, all) = ((1u64 << format.exponent_bits) - 1, (1u64 << format.fraction_bits) - 1);
    let near = [0, 0, 1, random.u64(0..60), top / 2 - 3 + random.u64(0..70), top / 2 + random.u64(0..3), top - 1, top];
    let exponent = near.get(random.usize(0..10)).copied().unwrap_or(random.u64(0..=top));
    let shift = random.u32(0..=format.fraction_bits);
    let shapes = [0, 1, all, all >> shift, all << shift, 1 << shift, random.u64(..) << shift];
    let fraction = shapes.get(random.usize(0..10)).copied().unwrap_or(random.u64(..)) & all;
    (u64::from(random.bool()) << format.exponent_bits | exponent) << format.fraction_bits | fraction
}

trait Native {
    fn value(self) -> Value;
}

macro_rules! native {
    ($($ty:ty: |$value:ident| $word:expr;)*) => {$(
        impl Native for $ty {
            fn value(self) -> Value {
                let $value = self;
                $word.into()
            }
        }
    )*};
}

// Without `black_box`, the optimiser takes any NaN to be as good as another.
native! {
    bool: |truth| truth;
    u8: |n| Word::new(8, n.into());
    i16: |n| Word::wrapping(16, &i64::from(n).into());
    i64: |n| Word::wrapping(64, &n.into());
    u64: |n| Word::new(64, n.into());
    f32: |x| Word::new(32, if black_box(x).is_nan() { f32::NAN } else { x }.to_bits().into());
    f64: |x| Word::new(64, if black_box(x).is_nan() { f64::NAN } else { x }.to_bits().into());
}

macro_rules! agrees_with {
    ($name:ident, $format:expr, $float:ty, $bits:ty, $other_format:expr, $other:ty) => {
        #[test]
        fn $name() {
            use Rounding::{NearestEven, TowardZero};
            let f = $format;
            let [x, y] = ["x", "y"].map(|name| Var::new(name, Sort::Bits(f.width())));
            let (a, b) = (Term::var(x), Term::var(y));
            type Reference = fn($float, $float) -> Value;
            let table: &[(&str, Term, Reference)] = &[
                ("+", f.add(a, b), |a, b| (a + b).value()),
                ("-", f.sub(a, b), |a, b| (a - b).value()),
                ("*", f.mul(a, b), |a, b| (a * b).value()),
                ("/", f.div(a, b), |a, b| (a / b).value()),
                ("sqrt", f.sqrt(a), |a, _| a.sqrt().value()),
                ("<", f.less(a, b), |a, b| (a < b).value()),
                ("<=", f.at_most(a, b), |a, b| (a <= b).value()),
                ("=", f.equal(f.abs(a), f.neg(b)), |a, b| (a.abs() == -b).value()),
                ("convert", f.convert(a, $other_format), |a, _| (a as $other).value()),
                ("u8", f.to_integer(a, 8, Unsigned, NearestEven), |a, _| (a.round_ties_even() as u8).value()),
                ("i16", f.to_integer(a, 16, Signed, NearestEven), |a, _| (a.round_ties_even() as i16).value()),
                ("i64", f.to_integer(a, 64, Signed, TowardZero), |a, _| (a as i64).value()),
                ("u64", f.to_integer(a, 64, Unsigned, NearestEven), |a, _| (a.round_ties_even() as u64).value()),
                ("fits", f.fits(a, 16, Signed, TowardZero), |a, _| (a > -32769.0 && a < 32768.0).value()),
                ("from", f.from_integer(a, Unsigned), |a, _| (a.to_bits() as $float).value()),
                ("from signed", f.from_integer(a, Signed), |a, _| (a.to_bits().cast_signed() as $float).value()),
                ("from u8", f.from_integer(a.extract(0, 8), Unsigned), |a, _| (a.to_bits() as u8 as $float).value()),
            ];
            let mut random = fastrand::Rng::with_seed(7);
            for _ in 0..6000 {
                let first = sample(f, &mut random) as $bits;
                let nearby = first ^ (random.u64(0..2) << (f.width() - 1) | random.u64(0..4)) as $bits;
                let second = if random.u8(0..6) == 0 { nearby } else { sample(f, &mut random) as $bits };
                let word = |bits: $bits| Word::new(f.width(), bits.into()).into();
                let state = State::from_iter([(x, word(first)), (y, word(second))]);
                let mut evaluator = Evaluator::new(&state, None);
                let (a, b) = (<$float>::from_bits(first), <$float>::from_bits(second));
                for (name, term, reference) in table {
                    assert_eq!(evaluator.value(*term).unwrap(), reference(a, b), "{name} of {a:e} and {b:e}");
                }
            }
        }
    };
}

agrees_with!(single_precision_agrees_with_f32, Float::SINGLE, f32, u32, Float::DOUBLE, f64);
agrees_with!(double_precision_agrees_with_f64, Float::DOUBLE, f64, u64, Float::SINGLE, f32);

#[test]
fn constants_fold() {
    let f = Float::SINGLE;
    assert_eq!(f.add(f.constant(0.1), f.constant(0.2)).as_value(), Some(&(0.1f32 + 0.2).value()));
}
