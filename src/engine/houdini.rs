//! Houdini: the largest part of a list of candidates that is k-inductive together.
//!
//! Only what the wanted candidates rely on is ever asked about, and a refutation reopens only its dependants. A
//! candidate whose query is slow is dropped like a false one, so being left out says nothing.

use std::rc::Rc;
use std::time::Duration;

use super::Unrolling;
use super::support::{Step, Supports};
use crate::ir::{Map, OrderedMap, OrderedSet, Set, Term};
use crate::solver::{Deadline, Lit, Stop};
use crate::transform::Machine;

/// A smaller support only reads better, so the queries for it get this share of the patience.
const TIDYING_SHARE: u32 = 32;
const LEAST_PATIENCE: Duration = Duration::from_millis(50);

/// All its formulas are over the machine.
pub struct Houdini<'a> {
    pub machine: &'a Rc<Machine>,
    /// Invariants that a step may rely on.
    pub known: &'a [Term],
    /// For each query. It shrinks each time that one runs out of it.
    pub patience: Duration,
    /// The candidates that have run out of it. They are not tried again.
    pub slow: Set<Term>,
}

struct Search {
    step: Step,
    /// For each candidate that stands, that it holds in the last state.
    standing: OrderedMap<Term, Lit>,
    supports: Supports,
}

impl Houdini<'_> {
    /// Those of `wanted` that are `k`-inductive with the help of one another and of `helpers`, with their helpers.
    pub fn prove(&mut self, wanted: &[Term], helpers: &[Term], k: usize) -> Supports {
        let mut candidates: OrderedSet<Term> = wanted.iter().chain(helpers).copied().collect();
        candidates.retain(|candidate| !self.slow.contains(candidate));
        self.keep_initial(&mut candidates, k);
        let mut pending: Vec<Term> = wanted.iter().rev().copied().filter(|one| candidates.contains(one)).collect();
        if pending.is_empty() {
            return Supports::default();
        }
        let mut search = Search::new(self, candidates, k);
        while let Some(formula) = pending.pop() {
            if !search.standing.contains_key(&formula) || search.supports.contains_key(&formula) {
                continue;
            }
            match search.justify(formula, self.patience) {
                Ok(Some(support)) => {
                    pending.extend(&support);
                    search.supports.insert(formula, support);
                }
                Ok(None) => {
                    let broken = search.broken();
                    pending.extend(search.refute(&broken.into_iter().chain([formula]).collect()));
                }
                Err(_) => {
                    self.give_up_on(formula);
                    pending.extend(search.refute(&Set::from_iter([formula])));
                }
            }
        }
        search.supports
    }

    /// Keeps the candidates that hold in the first `k` states. Each length is asked before the next step is asserted.
    fn keep_initial(&mut self, candidates: &mut OrderedSet<Term>, k: usize) {
        let mut base = Unrolling::from_initial(self.machine);
        for frame in 0..k {
            if frame > 0 {
                base.extend();
            }
            let solver = &mut base.solver;
            let lits: Map<Term, Lit> = candidates.iter().map(|one| (*one, solver.lit(*one, frame))).collect();
            let mut position = 0;
            while let Some(&formula) = candidates.get_index(position) {
                match solver.check(&[!lits[&formula]], Deadline::after(self.patience)) {
                    Ok(false) => position += 1,
                    Ok(true) => candidates.retain(|one| *one != formula && solver.is_true(lits[one]) != Ok(false)),
                    Err(_) => {
                        candidates.shift_remove_index(position);
                        self.give_up_on(formula);
                    }
                }
            }
        }
    }

    fn give_up_on(&mut self, formula: Term) {
        self.slow.insert(formula);
        self.patience = self.patience.min(LEAST_PATIENCE).max(self.patience / 4);
    }
}

impl Search {
    fn new(houdini: &Houdini, candidates: OrderedSet<Term>, k: usize) -> Search {
        let mut step = Step::new(houdini.machine, k, houdini.known);
        // A model can be asked only about what was encoded before it.
        let standing = candidates.into_iter().map(|formula| (formula, step.conclusion(formula))).collect();
        Search { step, standing, supports: Supports::default() }
    }

    /// A few others that carry `formula` through a step. If all of them cannot, the solver's model shows why.
    fn justify(&mut self, formula: Term, patience: Duration) -> Result<Option<Vec<Term>>, Stop> {
        let others: Vec<Term> = self.standing.keys().copied().filter(|other| *other != formula).collect();
        let Some(mut support) = self.core(formula, &others, Deadline::after(patience))? else { return Ok(None) };
        let deadline = Deadline::after(patience / TIDYING_SHARE);
        for dropped in support.clone() {
            let rest: Vec<Term> = support.iter().copied().filter(|other| *other != dropped).collect();
            if rest.len() < support.len()
                && let Ok(Some(fewer)) = self.core(formula, &rest, deadline)
            {
                support = fewer;
            }
        }
        Ok(Some(support))
    }

    fn core(&mut self, formula: Term, others: &[Term], deadline: Deadline) -> Result<Option<Vec<Term>>, Stop> {
        let available = [formula].into_iter().chain(others.iter().copied()).map(|one| (one, one));
        let core = self.step.support(formula, available, deadline)?.map(Set::from_iter);
        Ok(core.map(|core| others.iter().copied().filter(|other| core.contains(other)).collect()))
    }

    /// The candidates that are false in the last state of the solver's model.
    fn broken(&mut self) -> Vec<Term> {
        let is_broken = |(_, holds): &(&Term, &Lit)| self.step.run.solver.is_true(**holds) == Ok(false);
        self.standing.iter().filter(is_broken).map(|(formula, _)| *formula).collect()
    }

    /// Returns those that relied on them.
    fn refute(&mut self, refuted: &Set<Term>) -> Vec<Term> {
        self.standing.retain(|formula, _| !refuted.contains(formula));
        let falls = |formula: &Term, support: &mut Vec<Term>| {
            refuted.contains(formula) || support.iter().any(|used| refuted.contains(used))
        };
        self.supports.extract_if(.., falls).map(|(formula, _)| formula).collect()
    }
}
