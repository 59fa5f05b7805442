//! Houdini over all short clauses that the samples satisfy, without listing them.
//!
//! A conjecture is checked relative to all that stand. If a counterexample to induction starts in a state that some
//! candidate excludes, that candidate becomes a conjecture. If none does, no invariant made of candidates excludes its
//! last state either, so that state joins the samples and refutes many candidates at once. Unsat cores record who
//! relies on whom: only what the roots rely on is ever checked, and a refutation reopens only its dependants.

use std::rc::Rc;
use std::time::Duration;

use super::bits::{Bits, Literal};
use super::samples::Samples;
use super::seeds::equivalences;
use super::simulator::{Sample, Simulator};
use crate::engine::Unrolling;
use crate::engine::sets::closure;
use crate::engine::support::Step;
use crate::ir::{OrderedMap, OrderedSet, Set, Term};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;

/// How far a run goes on from each state that joins the samples.
const FOLLOW_UP_STEPS: usize = 24;

/// How many conjectures one query checks, in a round that adds none.
const BATCH: usize = 64;

enum Status {
    /// Not yet checked against the first states of a run.
    New,
    Open,
    /// Holds after a step, given these conjectures before it.
    Supported(Vec<usize>),
    Refuted,
}

struct Conjecture {
    formula: Term,
    status: Status,
}

pub(super) struct Round {
    pub samples: Samples,
    pub k: usize,
    width: usize,
    /// The runs of each length below k. One longer run would hide a dead end.
    bases: Vec<Unrolling>,
    step: Step,
    /// By the cube that each one denies.
    conjectures: OrderedMap<Vec<Literal>, Conjecture>,
    roots: OrderedSet<usize>,
    /// How many roots it was given.
    aims: usize,
    pub queries: usize,
    pub spent: Duration,
}

impl Round {
    pub fn new(machine: &Rc<Machine>, premise: Term, samples: Samples, k: usize, width: usize) -> Round {
        let bases = (0..k).map(|steps| Unrolling::from_initial(machine).extended(steps).assuming(&[premise])).collect();
        let step = Step::new(machine, k, &[premise]);
        let (conjectures, roots, aims, queries, spent) = Default::default();
        Round { samples, k, width, bases, step, conjectures, roots, aims, queries, spent }
    }

    pub fn rely_on(&mut self, invariants: &[Term]) {
        self.step.run.assume(invariants);
    }

    pub fn aim_at(&mut self, cubes: Vec<Vec<Literal>>) {
        self.aims = cubes.len();
        self.roots = cubes.into_iter().map(|cube| self.conjecture(cube)).collect();
    }

    /// A new sample splits classes of atoms that agreed so far. The parts take their place at once: without them the
    /// next counterexample would start where they fail, and refute them too.
    fn refine(&mut self) {
        for cube in equivalences(&self.samples.table).0.into_iter().take(self.aims) {
            let root = self.conjecture(cube);
            self.roots.insert(root);
        }
    }

    fn conjecture(&mut self, mut cube: Vec<Literal>) -> usize {
        cube.sort_unstable();
        self.conjectures.get_index_of(&cube).unwrap_or_else(|| {
            let formula = self.samples.table.clause(&cube);
            self.conjectures.insert_full(cube, Conjecture { formula, status: Status::New }).0
        })
    }

    /// The roots that stand and all that they rely on, nearest first.
    fn needed(&self) -> OrderedSet<usize> {
        let stands = |at: &usize| !matches!(self.conjectures[*at].status, Status::Refuted);
        closure(self.roots.iter().copied().filter(stands), |at| match &self.conjectures[at].status {
            // Where none are added, all are roots.
            Status::Supported(support) if self.width > 0 => support,
            _ => &[],
        })
    }

    /// Does one piece of work. False if the roots that stand are proved.
    pub fn advance(&mut self, simulator: &mut Simulator, deadline: Deadline) -> Result<bool, Stop> {
        let needed = self.needed();
        let status = |at: &usize| &self.conjectures[*at].status;
        let new: Vec<usize> = needed.iter().copied().filter(|at| matches!(status(at), Status::New)).collect();
        // With no candidates to add, it is quicker to ask about many conjectures at once.
        let batch = if self.width == 0 { BATCH } else { 1 };
        let open: Vec<usize> =
            needed.iter().copied().filter(|at| matches!(status(at), Status::Open)).take(batch).collect();
        if new.is_empty() && open.is_empty() {
            return Ok(false);
        }
        let known_rows = self.samples.table.row_count();
        let outcome = if new.is_empty() {
            self.check_step(&open, simulator, deadline)
        } else {
            self.check_base(&new, simulator, deadline)
        };
        self.refute_by_rows_from(known_rows);
        if self.width == 0 && self.samples.table.row_count() > known_rows {
            self.refine();
        }
        self.queries += 1;
        outcome.map(|()| true)
    }

    fn check_base(&mut self, new: &[usize], simulator: &mut Simulator, deadline: Deadline) -> Result<(), Stop> {
        let claim = Term::all(new.iter().map(|at| self.conjectures[*at].formula));
        for run in &mut self.bases {
            let holds = run.solver.lit(claim, run.steps());
            if run.solver.check(&[!holds], deadline)? {
                let last = read_run(run, simulator, true)?.pop();
                return last.map_or(Ok(()), |last| self.admit(last, simulator, deadline));
            }
        }
        new.iter().for_each(|at| self.conjectures[*at].status = Status::Open);
        Ok(())
    }

    fn check_step(&mut self, open: &[usize], simulator: &mut Simulator, deadline: Deadline) -> Result<(), Stop> {
        let formula = Term::all(open.iter().map(|at| self.conjectures[*at].formula));
        let stands = |at: &usize| !matches!(self.conjectures[*at].status, Status::Refuted);
        let standing = [open[0]].into_iter().chain(0..self.conjectures.len()).filter(stands);
        let available = standing.map(|at| (self.conjectures[at].formula, at));
        if let Some(support) = self.step.support(formula, available, deadline)? {
            open.iter().for_each(|at| self.conjectures[*at].status = Status::Supported(support.clone()));
            return Ok(());
        }
        let run = read_run(&mut self.step.run, simulator, false)?;
        let Some((last, earlier)) = run.split_last() else { return Ok(()) };
        if self.width == 0 {
            return self.admit(last.clone(), simulator, deadline);
        }
        let causes = simulator.causes(formula);
        let rows: Vec<Bits> = earlier.iter().rev().map(|state| self.samples.row(state, simulator)).collect();
        match self.exclude(&rows, &causes) {
            Some(cube) if !self.survives_trial(&cube, last, simulator, deadline)? => Ok(()),
            Some(cube) => {
                let known = self.conjectures.len();
                if self.conjecture(cube) < known { Err(disagreement()) } else { Ok(()) }
            }
            None => self.admit(last.clone(), simulator, deadline),
        }
    }

    /// A candidate that excludes one of the states. Those that speak of the `causes` of the trouble are the likeliest
    /// to exclude its relatives too.
    fn exclude(&self, rows: &[Bits], causes: &[bool]) -> Option<Vec<Literal>> {
        let everything = Bits::filled(self.samples.table.atoms.len(), true);
        let mut relevant = everything.clone();
        relevant.keep(&self.samples.atoms_reading(|at| !causes[at]), false);
        let mut best: Option<(Vec<Literal>, f32)> = None;
        for (allowed, row) in
            [&relevant, &everything].into_iter().flat_map(|own| rows.iter().map(move |row| (own, row)))
        {
            let found = self.samples.table.separate(row, allowed, self.width);
            best = found.into_iter().chain(best).max_by(|a, b| a.1.total_cmp(&b.1));
            if best.as_ref().is_some_and(|(_, evidence)| *evidence >= 1.0) {
                break;
            }
        }
        best.map(|(cube, _)| cube)
    }

    /// Samples may simply lack the values that `state` gives to symbolic constants. Whether a run with them leaves
    /// the cube unseen.
    fn survives_trial(
        &mut self,
        cube: &[Literal],
        state: &Sample,
        simulator: &mut Simulator,
        deadline: Deadline,
    ) -> Result<bool, Stop> {
        let on_constants = self.samples.atoms_reading(|at| simulator.frozen.contains(&at));
        if cube.iter().any(|(atom, _)| on_constants.get(*atom))
            && let Some(initial) = simulator.start_like(state)
        {
            self.samples.run_from(Rc::new(initial), self.samples.steps + 4 * FOLLOW_UP_STEPS, simulator, deadline)?;
        }
        Ok(self.samples.table.is_unseen(cube))
    }

    fn admit(&mut self, state: Rc<Sample>, simulator: &mut Simulator, deadline: Deadline) -> Result<(), Stop> {
        if !self.samples.add(&state, simulator) && self.samples.violation.is_none() {
            return Err(disagreement());
        }
        self.samples.run_from(state, self.samples.steps + FOLLOW_UP_STEPS, simulator, deadline)
    }

    fn refute_by_rows_from(&mut self, first: usize) {
        let mut refuted = Set::default();
        for (at, (cube, conjecture)) in self.conjectures.iter_mut().enumerate() {
            if self.samples.table.rows_from(first).any(|row| row.satisfies(cube)) {
                conjecture.status = Status::Refuted;
                refuted.insert(at);
            }
        }
        for conjecture in self.conjectures.values_mut().filter(|_| !refuted.is_empty()) {
            if matches!(&conjecture.status, Status::Supported(support) if support.iter().any(|at| refuted.contains(at)))
            {
                conjecture.status = Status::Open;
            }
        }
    }

    /// The roots that stand, and what they rely on.
    pub fn proof(&self) -> Vec<Term> {
        self.needed().into_iter().map(|at| self.conjectures[at].formula).collect()
    }

    /// The conjectures that rely only on one another, and so are invariants, however far the round has come.
    pub fn proved(&self) -> Vec<Term> {
        let mut closed = vec![true; self.conjectures.len()];
        let is_closed = |at: usize, closed: &[bool]| match &self.conjectures[at].status {
            Status::Supported(support) => support.iter().all(|other| closed[*other]),
            _ => false,
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for at in (0..closed.len()).rev() {
                if closed[at] && !is_closed(at, &closed) {
                    (closed[at], changed) = (false, true);
                }
            }
        }
        self.conjectures.values().zip(closed).filter(|(_, closed)| *closed).map(|(own, _)| own.formula).collect()
    }
}

fn read_run(run: &mut Unrolling, simulator: &mut Simulator, initial: bool) -> Result<Vec<Rc<Sample>>, Stop> {
    let mut states = vec![Rc::new(simulator.read_first(&mut run.solver, initial)?)];
    for frame in 0..run.steps() {
        states.push(Rc::new(simulator.read_next(&mut run.solver, &states[frame], frame)?));
    }
    Ok(states)
}

/// With quantifiers, a solver's model need not be a real one.
fn disagreement() -> Stop {
    Stop::GaveUp("the solver's models cannot be evaluated, so no lemmas can be learnt from them".into())
}
