//! Guesses where a chain of obligations is heading when it walks back through a counting loop.
//!
//! A timer gives one obligation a tick: `x >= 3000 AND y < 3000`, then `x >= 2999 AND y < 2999`, and so on. The limit
//! drops the bounds that loosen, and keeps their sums with those that tighten, here `x > y`. It may hold states that
//! do not lead to a violation, so a run that reaches it proves nothing.

use super::cube::{Bound, Cube, is_wide};
use crate::ir::{Number, Op, Term};

/// The literal of `cube` that bounds the same subject from the same side.
fn counterpart(cube: &Cube, literal: Term) -> Option<Bound> {
    let is_alike =
        |other: Term| other.subject() == literal.subject() && (*other.op() == Op::Not) == (*literal.op() == Op::Not);
    cube.literals().iter().filter(|other| is_alike(**other)).find_map(|other| Bound::of(*other))
}

/// The limit, if `later` is `earlier` with some bounds moved and perhaps some guards added.
pub(super) fn limit(earlier: &Cube, later: &Cube) -> Option<Cube> {
    let is_count = |literal: Term| literal.subject().sort().is_numeric() && is_wide(literal.subject());
    let has_subject =
        |cube: &Cube, literal: Term| cube.literals().iter().any(|other| other.subject() == literal.subject());
    let recurs = |literal: &Term| {
        if is_count(*literal) { has_subject(later, *literal) } else { later.literals().contains(literal) }
    };
    if !earlier.literals().iter().all(recurs) {
        return None;
    }
    let (mut loosening, mut tightening) = (Vec::new(), Vec::new());
    for (literal, bound) in later.bounds().filter(|(literal, _)| is_count(*literal)) {
        match counterpart(earlier, literal).map(|before| before.sum.constant() - bound.sum.constant()) {
            Some(slack) if slack.is_positive() => loosening.push((literal, bound, slack)),
            Some(slack) if slack.is_negative() => tightening.push((bound, -slack)),
            None if !has_subject(earlier, literal) => return None,
            _ => {}
        }
    }
    if loosening.is_empty() {
        return None;
    }
    let sums = loosening.iter().flat_map(|(_, loose, gain): &(Term, Bound, Number)| {
        tightening.iter().map(move |(tight, loss)| loose.plus(&(gain / loss), tight).literal())
    });
    let is_dropped = |literal: &Term| {
        loosening.iter().any(|(loose, ..)| {
            loose == literal || (loose.subject() == literal.subject() && Bound::of(*literal).is_none())
        })
    };
    let dropped: Vec<Term> = later.literals().iter().copied().filter(is_dropped).collect();
    Some(later.replacing(&dropped, sums))
}
