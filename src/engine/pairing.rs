//! Chooses the vectors to aim at, so that few of them give each condition of a decision a unique-cause pair.
//!
//! A vector counts as possible if one step from any state can make it. So a plan may hold one that no run reaches, which
//! the caller then rules out. But a condition for which no pair is possible is certainly coupled.

use std::time::Duration;

use crate::ir::{Decision, Event, Map, OrderedMap, OrderedSet, Point, Sort, Term, Var, Vector, Visit};
use crate::solver::{Deadline, Lit, Solver, Stop, Workload};
use crate::transform::Machine;

const PATIENCE: Duration = Duration::from_millis(200);
/// Vectors in hand that are tried as one half of a pair.
const MOST_HALVES: usize = 8;
const MOST_CANDIDATES: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prospect {
    Pair([Vector; 2]),
    /// It cannot change while all the others stay.
    Coupled,
    Undecided,
}

/// What has been learnt of one decision's vectors.
#[derive(Default)]
pub struct Pairing {
    is_possible: Map<Vector, bool>,
    /// Values of some conditions that no vector has together.
    conflicts: Vec<Vec<(usize, bool)>>,
}

struct Planner<'a> {
    learnt: &'a mut Pairing,
    decision: &'a Decision,
    solver: Solver,
    /// One for each condition.
    values: Vec<Term>,
    deadline: Deadline,
}

impl Pairing {
    pub fn rule_out(&mut self, vector: &Vector) {
        self.is_possible.insert(vector.clone(), false);
        self.conflicts.push(vector.iter().copied().enumerate().collect());
    }

    /// A prospect for each of the `open` conditions. Vectors that are `seen` cost nothing. `known` are invariants.
    pub fn plan(
        &mut self,
        (machine, known): (&Machine, &[Term]),
        point: &Point,
        seen: OrderedSet<Vector>,
        open: &[usize],
        deadline: Deadline,
    ) -> OrderedMap<usize, Prospect> {
        let decision = point.decision().expect("only a decision has vectors");
        let values: Vec<Term> = decision.conditions.iter().map(|_| Term::var(Var::new("", Sort::Bool))).collect();
        let shown = |visit: &Visit| Term::all(visit.values.iter().zip(&values).map(|(one, other)| one.equals(*other)));
        let Event { initial, state, step } = point.event(shown);
        let mut solver = Solver::new(Workload::Incremental);
        solver.assert(machine.inline(initial | state | step), 0);
        solver.assert_all(machine.invariant.iter().chain(known), 0);
        self.is_possible.extend(seen.iter().map(|vector| (vector.clone(), true)));
        let mut planner = Planner { learnt: self, decision, solver, values, deadline };

        let fewest = decision.pairs(&decision.fewest_vectors());
        let fewest: Vec<_> = fewest.into_iter().map(|pair| pair.map(|pair| pair.vectors)).collect();
        let regular = |at: &usize| Some((*at, Prospect::Pair(planner.if_possible(fewest[*at].as_ref()?)?)));
        let regular: Option<OrderedMap<usize, Prospect>> = open.iter().map(regular).collect();
        let cost = |plan: &OrderedMap<usize, Prospect>| {
            let new = plan.values().flat_map(Prospect::vectors).filter(|vector| !seen.contains(*vector));
            new.collect::<OrderedSet<_>>().len()
        };
        match regular {
            Some(regular) if seen.is_empty() => regular,
            _ => {
                let grown = planner.grow(seen.clone(), open, &fewest);
                regular.filter(|regular| cost(regular) <= cost(&grown)).unwrap_or(grown)
            }
        }
    }
}

impl Prospect {
    pub fn vectors(&self) -> &[Vector] {
        if let Prospect::Pair(vectors) = self { vectors } else { &[] }
    }
}

impl Planner<'_> {
    /// Adds one vector for a condition wherever one that is in hand can be the other.
    fn grow(
        &mut self,
        mut in_hand: OrderedSet<Vector>,
        open: &[usize],
        fewest: &[Option<[Vector; 2]>],
    ) -> OrderedMap<usize, Prospect> {
        let (mut plan, mut open) = (OrderedMap::default(), open.to_vec());
        let (decision, mut deciding) = (self.decision, Vec::<Vec<bool>>::new());
        while !open.is_empty() {
            deciding.extend(in_hand.iter().skip(deciding.len()).map(|vector| self.decision.deciding(vector)));
            let completed = open.iter().enumerate().find_map(|(position, &condition)| {
                let halves = in_hand.iter().zip(&deciding).filter(|(_, deciding)| deciding[condition]);
                let mut pairs =
                    halves.take(MOST_HALVES).map(|(half, _)| [half.clone(), decision.flipped(half, condition)]);
                Some((position, Prospect::Pair(pairs.find_map(|pair| self.if_possible(&pair))?)))
            });
            let (position, prospect) = completed.unwrap_or_else(|| {
                let regular = fewest[open[0]].as_ref().and_then(|pair| self.if_possible(pair)).map(Prospect::Pair);
                (0, regular.unwrap_or_else(|| self.search(open[0]).unwrap_or(Prospect::Undecided)))
            });
            in_hand.extend(prospect.vectors().iter().cloned());
            plan.insert(open.remove(position), prospect);
        }
        plan
    }

    fn search(&mut self, condition: usize) -> Result<Prospect, Stop> {
        let decides = self.decision.decides(condition, &self.values) & self.values[condition];
        for _ in 0..MOST_CANDIDATES {
            let conflicts = self.learnt.conflicts.iter().map(|conflict| {
                let others = conflict.iter().filter(|(at, _)| *at != condition);
                Term::all(others.map(|(at, value)| self.values[*at].negated_if(!value)))
            });
            let wanted = self.solver.lit(decides & !Term::any(conflicts), 0);
            let lits: Vec<Lit> = self.values.iter().map(|value| self.solver.lit(*value, 0)).collect();
            if !self.check(&[wanted])? {
                // Only pairs that agree on the skipped conditions too have been ruled out.
                return Ok(if self.decision.may_skip() { Prospect::Undecided } else { Prospect::Coupled });
            }
            let vector = lits.into_iter().map(|lit| self.solver.is_true(lit)).collect::<Result<Vector, _>>()?;
            if let Some(pair) = self.if_possible(&[self.decision.flipped(&vector, condition), vector]) {
                return Ok(Prospect::Pair(pair));
            }
        }
        Ok(Prospect::Undecided)
    }

    fn if_possible(&mut self, pair: &[Vector; 2]) -> Option<[Vector; 2]> {
        pair.iter().all(|vector| self.is_possible(vector)).then(|| pair.clone())
    }

    /// One that the solver cannot decide gets the benefit of the doubt.
    fn is_possible(&mut self, vector: &Vector) -> bool {
        if let Some(known) = self.learnt.is_possible.get(vector) {
            return *known;
        }
        let lit = |(term, value): (&Term, &bool)| self.solver.lit(term.negated_if(!value), 0);
        let lits: Vec<Lit> = self.values.iter().zip(vector).map(lit).collect();
        let is_possible = self.check(&lits) != Ok(false);
        if !is_possible {
            let core: Vec<Lit> = self.solver.core().collect();
            let conflict = vector.iter().copied().enumerate().filter(|(at, _)| core.contains(&lits[*at]));
            self.learnt.conflicts.push(conflict.collect());
        }
        self.learnt.is_possible.insert(vector.clone(), is_possible);
        is_possible
    }

    /// After one question that takes too long, no other is asked.
    fn check(&mut self, assumptions: &[Lit]) -> Result<bool, Stop> {
        let answer = self.solver.check(assumptions, self.deadline.earlier(Deadline::after(PATIENCE)));
        answer.inspect_err(|_| self.deadline = Deadline::after(Duration::ZERO))
    }
}
