//! The suite in the source's terms. Every answer but `unreachable` is read off the measured tests.

use super::Test;
use super::goals::{Aim, Goals, Obstacle, Place, Seen, Target};
use crate::diagnostic::{Sources, Span};
use crate::ir::{Decision, Leaf, Pair, Role, SignalKind, SiteKind, Var, Vector};
use crate::report::{
    At, DecisionView, GoalView, Method, PairView, Status, Suite, TestView, TraceView, VectorView, excerpt,
};
use crate::transform::Machine;

pub struct Viewer<'a> {
    pub sources: &'a Sources,
    pub machine: &'a Machine,
    pub goals: &'a Goals<'a>,
    /// The user's own come first.
    pub tests: Vec<&'a Test>,
    pub first_step: usize,
    /// Why a goal that nothing stands against is still open.
    pub reason: &'a str,
}

impl Viewer<'_> {
    pub fn suite(&self, criterion: Option<&'static str>) -> Suite {
        let seen_by = |tests: &[&Test]| Seen::of(self.goals.points, tests.iter().map(|test| &test.measured.reading));
        let (seen, mut suite) = (seen_by(&self.tests), Suite { criterion, ..Suite::default() });
        let given = self.tests.partition_point(|test| test.is_given);
        let (seen_before, mut covered_before) = (seen_by(&self.tests[..given]), 0);
        for &point in &self.goals.asked {
            let Some(decision) = self.goals.points[point].decision() else {
                covered_before += seen_before.0[point].len();
                suite.goals.push(self.plain_goal(point, &seen));
                continue;
            };
            let (before, pairs) = (decision.pairs(seen_before.0[point].keys()), decision.pairs(seen.0[point].keys()));
            let is_as_good = |(old, new): &(&Option<Pair>, &Option<Pair>)| {
                old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.is_unique_cause == new.is_unique_cause)
            };
            covered_before += before.iter().zip(&pairs).filter(is_as_good).count();
            suite.decisions.push(self.table(point, decision, &pairs, &seen, suite.goals.len()));
            suite
                .goals
                .extend(pairs.iter().enumerate().map(|(at, pair)| self.condition_goal((point, at), pair, &seen)));
        }
        suite.covered_before = (given > 0).then_some(covered_before);
        suite.tests = self.tests.iter().map(|test| self.test(test)).collect();
        let statements =
            self.goals.points.iter().zip(&seen.0).filter(|(point, _)| matches!(point.site.kind, SiteKind::Statement));
        suite.statements = statements.map(|(point, seen)| (point.site.span, !seen.is_empty())).collect();
        suite
    }

    fn at(&self, (test, step): Place) -> At {
        At { test: self.tests[test].name.clone(), step }
    }

    fn open(&self, mut targets: impl Iterator<Item = Target>) -> Status {
        let given_up = |target| match self.goals.obstacles.get(&target) {
            Some(Obstacle::GivenUp(reason)) => Some(reason.as_str()),
            _ => None,
        };
        Status::Unknown { reason: targets.find_map(given_up).unwrap_or(self.reason).into() }
    }

    fn plain_goal(&self, point: usize, seen: &Seen) -> GoalView {
        let (site, target) = (&self.goals.points[point].site, (point, Aim::Vector(Vector::new())));
        let (kind, what, dead) = match site.kind {
            SiteKind::Branch(what) => ("branch", what, site.body),
            SiteKind::Wish => ("goal", "holds", None),
            _ => ("statement", "runs", Some(site.span)),
        };
        let status = match (seen.0[point].first(), self.goals.proof_against(&target)) {
            (Some((_, place)), _) => Status::Covered { at: self.at(*place), pair: None },
            (None, Some(_)) => Status::unreachable(self.sources, dead),
            (None, None) => self.open([target].into_iter()),
        };
        GoalView::new(self.sources, site.span, kind, format!("`{}` {what}", excerpt(self.sources, site.span)), status)
    }

    fn condition_goal(&self, (point, condition): (usize, usize), pair: &Option<Pair>, seen: &Seen) -> GoalView {
        let site = &self.goals.points[point].site;
        let span: Span = self.goals.points[point].decision().map_or(site.span, |it| it.conditions[condition]);
        let status = match (pair, self.goals.proof_against_condition(point, condition)) {
            (Some(pair), _) => {
                let method = match pair.is_unique_cause {
                    true => Method::UniqueCause,
                    false => Method::Masking { coupled: self.goals.is_coupled(point, condition) },
                };
                let places = pair.vectors.each_ref().map(|vector| seen.0[point][vector]);
                Status::Covered {
                    at: self.at(places[0].max(places[1])),
                    pair: Some(PairView { method, pair: places.map(|place| self.at(place)) }),
                }
            }
            (None, Some(_)) => Status::unreachable(self.sources, None),
            (None, None) => self.open(self.goals.sides(point, condition).into_iter().flatten()),
        };
        let name = match span == site.span {
            true => format!("`{}` takes both values", excerpt(self.sources, span)),
            false => format!("`{}` decides `{}`", excerpt(self.sources, span), excerpt(self.sources, site.span)),
        };
        GoalView::new(self.sources, span, "condition", name, status)
    }

    fn table(
        &self,
        point: usize,
        decision: &Decision,
        pairs: &[Option<Pair>],
        seen: &Seen,
        first_goal: usize,
    ) -> DecisionView {
        let shows = |vector: &Vector| {
            let has = |at: &usize| pairs[*at].as_ref().is_some_and(|pair| pair.vectors.contains(vector));
            Vec::from_iter((0..pairs.len()).filter(has))
        };
        let mut rows: Vec<(&Vector, &Place)> =
            seen.0[point].iter().filter(|(vector, _)| !shows(vector).is_empty()).collect();
        rows.sort_by_key(|(_, place)| **place);
        let view = |(vector, place): (&Vector, &Place)| VectorView {
            values: vector
                .iter()
                .zip(decision.fill(&mut vector.clone()))
                .map(|(value, is_skipped)| (!is_skipped).then_some(*value))
                .collect(),
            outcome: decision.outcome(vector),
            at: self.at(*place),
            shows: shows(vector),
        };
        let span = self.goals.points[point].site.span;
        DecisionView::new(self.sources, (span, &decision.conditions), first_goal, rows.into_iter().map(view).collect())
    }

    /// Locals are listed if there is nothing else to expect, or if they tell which of its choices the model made.
    fn lists_locals(&self, leaves: &[Leaf]) -> bool {
        let system = &self.machine.system;
        let is_chosen = |var: Var| match system.role(var) {
            Some(Role::State) => {
                !self.machine.initial_values.contains_key(&var) || !self.machine.next_values.contains_key(&var)
            }
            role => role == Some(Role::Input),
        };
        !leaves.iter().any(|leaf| matches!(leaf.kind, SignalKind::Output | SignalKind::Global))
            || system.with_role(Role::Choice).next().is_some()
            || leaves.iter().filter(|leaf| leaf.kind == SignalKind::Local).flat_map(Leaf::vars).any(is_chosen)
    }

    fn test(&self, Test { name, measured, is_given }: &Test) -> TestView {
        let (system, reading) = (&self.machine.system, &measured.reading);
        let fault = reading.fault.as_ref().map(|(hazard, step)| {
            format!("{} at step {step}, on line {}", hazard.kind.describe().0, self.sources.position(hazard.span).line)
        });
        let table = (!is_given).then(|| {
            let mut leaves = system.leaves();
            let lists_locals = self.lists_locals(&leaves);
            leaves.retain(|leaf| lists_locals || leaf.kind != SignalKind::Local);
            leaves.sort_by_key(|leaf| !leaf.kind.is_fed());
            let vars: Vec<Vec<Var>> = leaves.iter().map(|leaf| leaf.vars().collect()).collect();
            let mut table = TraceView::of_leaves(self.sources, system, &measured.trace, leaves);
            table.states.retain(|state| state.step >= self.first_step);
            for state in &mut table.states {
                let Some(unsure) = reading.unsure.get(&state.step) else { continue };
                let cells = state.values.iter_mut().zip(&vars);
                cells
                    .filter(|(_, vars)| vars.iter().any(|var| unsure.contains(var)))
                    .for_each(|(cell, _)| cell.clear());
            }
            table
        });
        TestView { name: name.clone(), steps: measured.trace.steps(), given: *is_given, fault, table }
    }
}
