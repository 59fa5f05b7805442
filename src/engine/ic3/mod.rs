//! IC3 modulo theories: block the states that lead to a violation, frame by frame, until a frame is inductive.
//!
//! A bad state may be a dead end, so it is only ever asked for as the end of a step, never as the start of one.
//! Obligations are exact preimages, but for the guesses of `drift`: a path through one of those is no counterexample.

mod cube;
mod drift;
mod frames;
mod generalise;
mod mirror;
mod obligations;
mod preimage;
mod symmetry;
#[cfg(test)]
pub(super) mod tests;

use super::premise::Premised;
use super::{Budget, Claim, Engine, Goal, Unrolling};
use crate::ir::{Proof, Term, Trace};
use crate::solver::Stop;
use cube::{Cube, split};
use frames::{Blocked, FOREVER, Frames};
use generalise::Generaliser;
use mirror::Mirrors;
use obligations::{Id, Obligations};

/// The most steps of a counting loop that is recognised.
const LONGEST_LOOP: usize = 8;

pub struct Ic3 {
    goal: Goal,
    /// The search sees only the runs in which this holds, so it is a condition of every lemma.
    premise: Term,
    /// The states that violate each conjunct of the property.
    bad: Vec<Cube>,
    frames: Frames,
    generaliser: Generaliser,
    mirrors: Option<Mirrors>,
    /// Guesses that turned out to hold a reachable state.
    refuted: Vec<Cube>,
}

/// A run can be in the obligation `start` after `steps` steps, which is 0 or 1.
struct Reached {
    start: Id,
    steps: usize,
}

impl Ic3 {
    pub fn new(goal: &Goal) -> Ic3 {
        let Premised { premise, property } = Premised::of(goal);

        Ic3 {
            goal: goal.clone(),
            premise,
            bad: property.conjuncts().into_iter().map(|part| Cube::new(split(!part))).collect(),
            frames: Frames::new(goal, premise),
            generaliser: Generaliser::new(&goal.machine.system),
            mirrors: None,
            refuted: Vec::new(),
        }
    }

    /// Blocks `bad` in the top frame, or finds a run into it.
    fn settle(&mut self, bad: &Cube, budget: &Budget) -> Result<Option<Trace>, Stop> {
        loop {
            let mut obligations = Obligations::default();
            let Some(reached) = self.block(bad, &mut obligations, budget)? else { return Ok(None) };
            match obligations.chain(reached.start).find(|obligation| obligation.is_guess) {
                Some(guess) => self.refuted.push(guess.cube.clone()),
                None => return self.trace(&obligations, &reached, budget).map(Some),
            }
        }
    }

    fn block(&mut self, bad: &Cube, obligations: &mut Obligations, budget: &Budget) -> Result<Option<Reached>, Stop> {
        let root = obligations.add(bad.clone(), false, None);
        if self.frames.has_initial_state(bad)? {
            return Ok(Some(Reached { start: root, steps: 0 }));
        }
        obligations.schedule(root, self.frames.top());
        while let Some((id, cube, level)) = obligations.take() {
            if let Some(blocked_at) = self.exclude(&cube, id != root, level, budget)? {
                if blocked_at < self.frames.top() {
                    obligations.schedule(id, blocked_at + 1);
                }
                continue;
            }
            if level == 1 {
                return Ok(Some(Reached { start: id, steps: 1 }));
            }
            let before = self.frames.predecessor(&cube)?;
            if self.frames.has_initial_state(&before)? {
                return Ok(Some(Reached { start: obligations.add(before, false, Some(id)), steps: 0 }));
            }
            let guess = self.guess(&before, obligations, id)?;
            let before = obligations.add(guess.clone().unwrap_or(before), guess.is_some(), Some(id));
            obligations.schedule(id, level);
            obligations.schedule(before, level - 1);
        }
        Ok(None)
    }

    /// The level, from `level` up, at which the cube is now excluded. If there is none, the frames have a step into it.
    /// `goes_on` says that each of its states has a successor.
    fn exclude(&mut self, cube: &Cube, goes_on: bool, level: usize, budget: &Budget) -> Result<Option<usize>, Stop> {
        if let Some(level) = self.frames.excluding(cube, level) {
            return Ok(Some(level));
        }
        let Some(blocked) = self.frames.try_block(cube, level)? else { return Ok(None) };
        // A lemma about a sum of bounds excludes cubes that do not plainly lie in it.
        if goes_on && blocked.cube.bounds().count() > 1 && self.frames.excludes(&blocked.cube, level)? {
            return Ok(Some(level));
        }
        self.learn(blocked, level, budget).map(Some)
    }

    /// Adds the widest lemma that it can make of `blocked`, and returns its level.
    fn learn(&mut self, blocked: Blocked, level: usize, budget: &Budget) -> Result<usize, Stop> {
        let lemma = self.generaliser.generalise(&mut self.frames, blocked, level)?;
        self.frames.add(lemma.clone());
        // A lemma that stops short of the top is no invariant yet, and its images would mostly be ballast.
        if lemma.level >= self.frames.top() {
            let mirrors = self.mirrors.get_or_insert_with(|| Mirrors::new(&self.goal.machine.system));
            mirrors.spread(&mut self.frames, &lemma)?;
        }
        self.exchange(budget);
        Ok(lemma.level)
    }

    /// A wider cube to block in place of `cube`, if its successors show it to be in a counting loop.
    fn guess(&mut self, cube: &Cube, obligations: &Obligations, successor: Id) -> Result<Option<Cube>, Stop> {
        let successors = obligations.chain(successor).take(LONGEST_LOOP);
        let mut limits = successors.filter_map(|successor| drift::limit(&successor.cube, cube));
        match limits.find(|limit| !self.refuted.iter().any(|reached| limit.includes(reached))) {
            Some(limit) if !self.frames.has_initial_state(&limit)? => Ok(Some(limit)),
            _ => Ok(None),
        }
    }

    fn lemma(&self, cube: &Cube) -> Term {
        self.premise.implies(cube.lemma())
    }

    fn exchange(&mut self, budget: &Budget) {
        let news: Vec<Term> = self.frames.take_news().iter().map(|cube| self.lemma(cube)).collect();
        if !news.is_empty() {
            budget.share(&news, 1);
        }
        self.frames.assume(&budget.received());
    }

    fn trace(&self, obligations: &Obligations, reached: &Reached, budget: &Budget) -> Result<Trace, Stop> {
        let mut run = Unrolling::from_initial(&self.goal.machine);

        for (frame, obligation) in (reached.steps..).zip(obligations.chain(reached.start)) {
            if frame > 0 {
                run.extend();
            }
            run.solver.assert_all(obligation.cube.literals().iter().chain([&self.premise]), frame);
        }
        if run.solver.check(&[], budget.deadline)? {
            run.trace()
        } else {
            Err(Stop::GaveUp("a counterexample could not be completed".into()))
        }
    }

    /// From the lemmas at `level` and above, which are inductive.
    fn proof(&self, level: usize) -> Proof {
        let needed = self.frames.lemmas_from(level).filter(|lemma| !self.bad.contains(&lemma.cube));
        Proof { lemmas: needed.map(|lemma| self.lemma(&lemma.cube)).collect(), k: 1, acyclic: false }
    }
}

impl Engine for Ic3 {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        self.frames.deadline = budget.deadline;
        // What is known may be a false assumption, and then the frames miss runs.
        let sees_all_runs = self.goal.known.is_empty();
        loop {
            self.exchange(budget);
            let top = self.frames.top();
            for bad in self.bad.clone() {
                if let Some(trace) = self.settle(&bad, budget)? {
                    // In the first round, a later conjunct may yet fail in an initial state.
                    let cleared = if top > 1 { top } else { 0 };
                    return Ok(Claim::Fails { shortest: sees_all_runs && trace.steps() <= cleared, trace });
                }
            }
            if sees_all_runs {
                budget.safe_up_to(top);
            }
            if self.bad.iter().all(|bad| self.frames.excluding(bad, FOREVER).is_some()) {
                return Ok(Claim::Holds(self.proof(FOREVER)));
            }
            self.frames.extend();
            if let Some(level) = self.frames.propagate()? {
                return Ok(Claim::Holds(self.proof(level)));
            }
        }
    }
}
