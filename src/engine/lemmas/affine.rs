//! The affine equalities that a set of points satisfies.
//!
//! Elimination runs modulo a prime, where numbers cannot grow. Only equalities with small coefficients can be read
//! back from it, and the others would fit noise.

use crate::ir::Number;

const PRIME: i64 = (1 << 31) - 1;
/// The square root of half the prime: fractions with parts below this have distinct residues.
const SMALL: i64 = 1 << 15;

/// A number that outgrows a machine word has none.
pub(super) fn residue(number: &Number) -> Option<i64> {
    let (numerator, denominator) = number.to_fraction()?;
    Some(numerator.rem_euclid(PRIME) * inverse(denominator % PRIME) % PRIME)
}

/// Euclid's algorithm, until the remainder is at most `limit`: a fraction with that numerator and this residue.
fn fraction(residue: i64, limit: i64) -> (i64, i64) {
    let (mut before, mut now) = ((PRIME, 0), (residue, 1));
    while now.0 > limit {
        let quotient = before.0 / now.0;
        (before, now) = (now, (before.0 - quotient * now.0, before.1 - quotient * now.1));
    }
    now
}

fn inverse(residue: i64) -> i64 {
    fraction(residue, 1).1.rem_euclid(PRIME)
}

/// Linear forms, as positions and coefficients, that each have one value on all the points. The points are residues.
pub(super) fn constant_forms(points: &[&[i64]]) -> Vec<Vec<(usize, Number)>> {
    let Some(first) = points.first() else { return Vec::new() };
    let mut basis: Vec<Vec<i64>> =
        (0..first.len()).map(|own| (0..first.len()).map(|at| i64::from(at == own)).collect()).collect();
    let length = |form: &[i64]| form.iter().filter(|coefficient| **coefficient != 0).count();
    for point in points {
        let error = |form: &[i64]| {
            let parts = form.iter().zip(point.iter().zip(*first)).filter(|(coefficient, _)| **coefficient != 0);
            parts.fold(0, |sum, (coefficient, (own, first))| (sum + coefficient * (own - first)).rem_euclid(PRIME))
        };
        let broken = basis.iter().enumerate().filter(|(_, form)| error(form) != 0);
        let Some((at, _)) = broken.min_by_key(|(_, form)| length(form)) else { continue };
        let pivot = basis.remove(at);
        let scale = inverse(error(&pivot));
        for form in &mut basis {
            let factor = error(form) * scale % PRIME;
            let parts = form.iter_mut().zip(&pivot).filter(|(_, other)| factor != 0 && **other != 0);
            parts.for_each(|(own, other)| *own = (*own - factor * other).rem_euclid(PRIME));
        }
    }
    let read_back = |(at, residue): (usize, &i64)| {
        let (numerator, denominator) = fraction(*residue, SMALL);
        (numerator * denominator.abs() < SMALL).then(|| (at, Number::from(numerator) / Number::from(denominator)))
    };
    let nonzero = |form: &Vec<i64>| form.iter().enumerate().filter(|(_, own)| **own != 0).map(read_back).collect();
    basis.iter().filter_map(nonzero).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_one_relation_among_large_and_fractional_values() {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut point = || {
            let [x, y, free] = [(); 3].map(|()| Number::from(rng.i64(-9_000_000..9_000_000)) / Number::from(7));
            let z = Number::from(3) * &x - &y / Number::from(2) + Number::from(3_000_000);
            [x, y, free, z].iter().map(|value| residue(value).unwrap()).collect()
        };
        let points: Vec<Vec<i64>> = (0..20).map(|_| point()).collect();
        let forms = constant_forms(&points.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let [form] = &forms[..] else { panic!("{forms:?}") };
        let scaled: Vec<_> = form.iter().map(|(at, own)| (*at, (own / &form[2].1).to_string())).collect();
        assert_eq!(scaled, [(0, "-3".into()), (1, "1/2".into()), (3, "1".into())]);
    }
}
