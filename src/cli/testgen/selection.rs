//! Keeps few tests, and no more of each than is needed: a greedy set cover, from which what has become redundant goes.

use super::generator::Draft;
use super::goals::{Goals, Seen};
use crate::evidence::Reading;
use crate::ir::{OrderedSet, Vector};

type Item = (usize, Vector);

/// The points, and the vectors of the pairs, that the coverage of these tests rests on; and how good that coverage is.
fn evidence<'r>(goals: &Goals, readings: impl IntoIterator<Item = &'r Reading>) -> (OrderedSet<Item>, usize) {
    let (seen, mut items, mut score) = (Seen::of(goals.points, readings), OrderedSet::default(), 0);
    for &point in &goals.asked {
        let vectors = seen.0[point].keys();
        let Some(decision) = goals.points[point].decision() else {
            score += vectors.len();
            items.extend(vectors.map(|vector| (point, vector.clone())));
            continue;
        };
        for pair in decision.pairs(vectors).into_iter().flatten() {
            score += 1 + usize::from(pair.is_unique_cause);
            items.extend(pair.vectors.map(|vector| (point, vector)));
        }
    }
    (items, score)
}

/// The positions of the drafts to keep beside the `given` tests, each with the items that only it is kept for.
pub fn select(goals: &Goals, given: &[&Reading], drafts: &[Draft]) -> Vec<(usize, Vec<Item>)> {
    let with =
        |kept: &[usize]| evidence(goals, given.iter().copied().chain(kept.iter().map(|at| &drafts[*at].reading)));
    let lacking = |mut items: OrderedSet<Item>| {
        items.retain(|item| !given.iter().any(|reading| reading.seen.contains_key(item)));
        items
    };
    let has = |at: usize, item: &Item| drafts[at].reading.seen.contains_key(item);
    let (items, score) = with(&Vec::from_iter(0..drafts.len()));
    let (mut open, mut kept) = (lacking(items), Vec::new());
    // A test with a fault is kept only for what no other has.
    let merit = |at: usize, open: &OrderedSet<Item>| {
        let gain = open.iter().filter(|item| has(at, item)).count();
        (gain > 0)
            .then(|| (drafts[at].reading.fault.is_none(), gain, std::cmp::Reverse((drafts[at].trace.steps(), at))))
    };
    while let Some((.., std::cmp::Reverse((_, best)))) = (0..drafts.len()).filter_map(|at| merit(at, &open)).max() {
        open.retain(|item| !has(best, item));
        kept.push(best);
    }
    for candidate in kept.clone().into_iter().rev() {
        let others: Vec<usize> = kept.iter().copied().filter(|at| *at != candidate).collect();
        if with(&others).1 == score {
            kept = others;
        }
    }
    // Each item is left to the test that has it soonest, unless a test must run past it anyway.
    let items = lacking(with(&kept).0);
    let step = |at: usize, item: &Item| drafts[at].reading.seen.get(item).copied();
    let (sole, shared): (Vec<Item>, Vec<Item>) =
        items.into_iter().partition(|item| kept.iter().filter(|at| has(**at, item)).count() == 1);
    let mut duties: Vec<(usize, Vec<Item>, usize)> = kept.iter().map(|at| (*at, Vec::new(), 0)).collect();
    for item in sole.into_iter().chain(shared) {
        let offers = duties.iter_mut().filter_map(|duty| Some((step(duty.0, &item)?, duty)));
        if let Some((step, (_, items, end))) = offers.min_by_key(|(step, duty)| step.saturating_sub(duty.2)) {
            *end = step.max(*end);
            items.push(item);
        }
    }
    duties.sort_by_key(|(at, ..)| *at);
    duties.into_iter().filter(|(_, items, _)| !items.is_empty()).map(|(at, items, _)| (at, items)).collect()
}
