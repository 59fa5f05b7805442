//! Picks the free values of the initialisation or of a step, so that they meet its constraints and vary widely.

use std::rc::Rc;

use super::repair::{Dice, Repair};
use super::simulator::{Origin, Sample};
use super::valuation::Valuation;
use crate::engine::Unrolling;
use crate::ir::{Map, OrderedMap, Set, Term, Value, Var};
use crate::solver::{Deadline, Lit, Solver, Stop};

/// How many terms local search may look at for one step.
pub(super) const EFFORT: usize = 3000;
const MOST_SHAKEN: usize = 64;
const MENDS: usize = 4;

pub(super) struct Picker {
    pub valuation: Valuation,
    /// Each variable whose new value is to be picked, with the leaf that holds it.
    pub free: Vec<(Var, Term)>,
    pub constraints: Vec<Term>,
    /// The leaf that holds the new value of each variable.
    results: Vec<Term>,
    /// The same constraints, made when local search first fails.
    exact: Option<Unrolling>,
}

impl Picker {
    pub fn new(
        vars: &[Var],
        functions: &OrderedMap<Var, Term>,
        leaf: impl Fn(Var) -> Term,
        constraints: Vec<Term>,
    ) -> Picker {
        let free = vars.iter().filter(|var| !functions.contains_key(*var)).map(|var| (*var, leaf(*var))).collect();
        let functions: Map<Term, Term> = functions.iter().map(|(var, value)| (leaf(*var), *value)).collect();
        let results = vars.iter().map(|var| leaf(*var)).collect();
        Picker { valuation: Valuation::new(functions), free, constraints, results, exact: None }
    }

    pub fn is_satisfied(&mut self) -> bool {
        self.constraints.iter().all(|constraint| self.valuation.holds(*constraint))
    }

    /// Moves from one solution to another: gives free leaves random values, and mends what that breaks or goes back.
    pub fn shake(&mut self, dice: &mut Dice) {
        let mut mends = MENDS;
        let first = dice.rng.usize(..self.free.len().max(1));
        for at in (first..self.free.len()).chain(0..first).take(MOST_SHAKEN) {
            let (var, leaf) = self.free[at];
            let value = dice.value(var);
            if !self.vary(leaf, value.clone()) && mends > 0 && dice.rng.bool() {
                mends -= 1;
                let old: Vec<Value> = self.free.iter().map(|(_, leaf)| self.valuation.value(*leaf).clone()).collect();
                self.valuation.choose(leaf, value);
                if !Repair::solve(&mut self.valuation, dice, &self.constraints, EFFORT / 10) {
                    self.free.iter().zip(old).for_each(|((_, leaf), value)| self.valuation.choose(*leaf, value));
                }
            }
        }
    }

    /// Takes `value` if the constraints allow it.
    pub fn vary(&mut self, leaf: Term, value: Value) -> bool {
        let old = self.valuation.value(leaf).clone();
        if old == value {
            return true;
        }
        self.valuation.choose(leaf, value);
        let allowed = self.is_satisfied();
        if !allowed {
            self.valuation.choose(leaf, old);
        }
        allowed
    }

    pub fn sample(&mut self, before: Option<&Rc<Sample>>) -> Sample {
        let values = self.results.iter().map(|leaf| self.valuation.value(*leaf).clone()).collect();
        let origin = before.map_or(Origin::Initial, |before| Origin::After(before.clone()));
        Sample { values, origin, depth: before.map_or(0, |before| before.depth + 1) }
    }

    pub fn read(&mut self, solver: &mut Solver, frame: usize) -> Result<(), Stop> {
        for (var, leaf) in &self.free {
            self.valuation.choose(*leaf, solver.value(*var, frame + usize::from(leaf.has_next()))?);
        }
        Ok(())
    }

    /// Asks the solver, given the values in `state`, for values that are as random as it allows.
    pub fn solve_exactly(
        &mut self,
        create: impl FnOnce() -> Unrolling,
        state: &[(Term, Value)],
        dice: &mut Dice,
        deadline: Deadline,
    ) -> Result<bool, Stop> {
        let mut run = self.exact.take().unwrap_or_else(|| {
            let mut run = create();
            run.solver.assert_all(&self.constraints, 0);
            run
        });
        let solver = &mut run.solver;
        let mut equation = |leaf: Term, value: Value| solver.lit(leaf.equals(Term::constant(value)), 0);
        let given: Vec<Lit> = state.iter().map(|(leaf, value)| equation(*leaf, value.clone())).collect();
        let scalars = self.free.iter().filter(|(var, _)| var.sort().is_numeric() || var.value_count().is_some());
        let mut wishes: Vec<Lit> = scalars.map(|(var, leaf)| equation(*leaf, dice.value(*var))).collect();
        dice.rng.shuffle(&mut wishes);
        solver.push();
        given.into_iter().for_each(|lit| solver.assert_lit(lit));
        let found = grant_wishes(solver, wishes, deadline).and_then(|found| {
            if found {
                self.read(solver, 0)?;
            }
            Ok(found)
        });
        solver.pop();
        self.exact = Some(run);
        Ok(found? && self.is_satisfied())
    }
}

/// Whether the assertions have a model. If so, the solver holds one in which some of `wishes` hold.
fn grant_wishes(solver: &mut Solver, mut wishes: Vec<Lit>, deadline: Deadline) -> Result<bool, Stop> {
    if !solver.check(&[], deadline)? {
        return Ok(false);
    }
    while !solver.check(&wishes, deadline)? && !wishes.is_empty() {
        let core: Set<Lit> = solver.core().collect();
        let culprit = wishes.iter().rposition(|wish| core.contains(wish)).unwrap_or(0);
        wishes.remove(culprit);
        wishes.truncate(wishes.len() * 3 / 4);
    }
    Ok(true)
}
