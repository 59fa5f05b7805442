//! Encoding `Ite` terms.
//!
//! Branch by branch, a nest of n conditionals over v values takes n × v gates, as for a lock with many owners. So a nest
//! with many values is encoded by the paths to its leaves, and a test of it is moved to the leaves. Neither gives the
//! inner conditionals a value. One that is wanted again is encoded branch by branch after all.

use super::cases::{Cases, MOST_CASES};
use super::encoder::{Encoded, Encoder};
use crate::ir::{Map, Op, OrderedMap, Set, Sort, Term};
use crate::solver::yices::Expr;

/// With fewer values or conditionals than these, branch by branch is no larger.
const MANY_VALUES: usize = 8;
const MANY_CONDITIONALS: usize = 4;
const MOST_MOVED_TESTS: usize = 2;

/// The conditionals, each at a frame, that were passed without being given a value.
#[derive(Default)]
pub(super) struct Shortcuts {
    on_paths: Set<(Term, usize)>,
    moved_tests: Map<(Term, usize), usize>,
}

/// Conditionals with their conditions, each behind those in its branches.
type Nest = OrderedMap<Term, Expr>;

impl Encoder {
    pub fn ite(&mut self, term: Term, frame: usize) -> Encoded {
        self.by_paths(term, frame).map_or_else(|| self.by_branches(term.args(), frame), Encoded::Cases)
    }

    /// Encodes `test`, which compares its first argument with a constant, as a choice between tests of the branches.
    pub fn test_in_branches(&mut self, test: Term, frame: usize) -> Option<Expr> {
        let (subject, constants) = test.args().split_first()?;
        if !constants.iter().all(|constant| constant.as_value().is_some()) || !self.is_unencoded_nest(*subject, frame) {
            return None;
        }
        let moved = self.shortcuts.moved_tests.entry(Encoder::key(*subject, frame)).or_default();
        *moved += 1;
        (*moved <= MOST_MOVED_TESTS).then(|| {
            let of = |at: usize| Term::apply(test.op(), &[&[subject.args()[at]], constants].concat());
            let moved = self.by_branches(&[subject.args()[0], of(1), of(2)], frame);
            self.flatten(&moved)
        })
    }

    fn is_unencoded_nest(&self, term: Term, frame: usize) -> bool {
        let has_many_values = || match term.sort() {
            Sort::Enum(enumeration) => enumeration.elements().len() >= MANY_VALUES,
            Sort::Int => term.bounds().integers(MOST_CASES).is_some_and(|values| values.count() >= MANY_VALUES),
            _ => false,
        };
        *term.op() == Op::Ite && has_many_values() && !self.known.contains_key(&Encoder::key(term, frame))
    }

    fn by_branches(&mut self, args: &[Term], frame: usize) -> Encoded {
        let condition = match self.formula(args[0], frame) {
            Expr::TRUE => return self.encode(args[1], frame),
            Expr::FALSE => return self.encode(args[2], frame),
            condition => condition,
        };
        let (then, otherwise) = (self.encode(args[1], frame), self.encode(args[2], frame));
        if let (Encoded::Cases(then), Encoded::Cases(otherwise)) = (&then, &otherwise) {
            let cases = Cases::ite(&self.yices, condition, then, otherwise);
            if cases.entries().len() <= MOST_CASES || !args[1].sort().is_numeric() {
                return Encoded::Cases(cases);
            }
        }
        let (then, otherwise) = (self.flatten(&then), self.flatten(&otherwise));
        Encoded::Plain(self.yices.ite(condition, then, otherwise))
    }

    fn by_paths(&mut self, root: Term, frame: usize) -> Option<Cases> {
        let mut nest = Nest::default();
        self.gather(root, frame, &mut nest);
        if nest.len() < MANY_CONDITIONALS {
            return None;
        }
        let mut ways = OrderedMap::from_iter([(root, vec![Expr::TRUE])]);
        for (conditional, condition) in nest.into_iter().rev() {
            let reached = self.yices.or(ways.swap_remove(&conditional)?);
            for (branch, taken) in branches(conditional, condition) {
                ways.entry(branch).or_default().push(self.yices.and([reached, taken]));
            }
        }
        let mut alternatives = Vec::new();
        for (leaf, ways) in ways {
            let (Encoded::Cases(cases), reached) = (self.encode(leaf, frame), self.yices.or(ways)) else { return None };
            let there = cases.entries().iter().map(|(value, holds)| (value.clone(), self.yices.and([reached, *holds])));
            alternatives.extend(there);
        }
        Some(Cases::merge(&self.yices, alternatives))
            .filter(|cases| cases.entries().len() <= MOST_CASES || !root.sort().is_numeric())
    }

    fn gather(&mut self, term: Term, frame: usize, nest: &mut Nest) {
        if self.is_unencoded_nest(term, frame) && self.shortcuts.on_paths.insert(Encoder::key(term, frame)) {
            let condition = self.formula(term.args()[0], frame);
            branches(term, condition).for_each(|(branch, _)| self.gather(branch, frame, nest));
            nest.insert(term, condition);
        }
    }
}

/// Those that may be taken, and when.
fn branches(conditional: Term, condition: Expr) -> impl Iterator<Item = (Term, Expr)> {
    let both = [(conditional.args()[1], condition), (conditional.args()[2], !condition)];
    both.into_iter().filter(|(_, taken)| *taken != Expr::FALSE)
}
