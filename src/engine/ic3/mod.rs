//! IC3 modulo theories: block the states that lead to a violation, frame by frame, until a frame is inductive.
//!
//! A bad state may be a dead end, so it is only ever asked for as the end of a step, never as the start of one.

mod cube;
mod drift;
mod frames;
mod generalise;
mod mirror;
mod preimage;
mod symmetry;
#[cfg(test)]
pub(super) mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Budget, Claim, Engine, Goal, Unrolling};
use crate::ir::{Proof, Trace};
use crate::solver::Stop;
use cube::Cube;
use frames::{Blocked, FOREVER, Frames};
use generalise::Generaliser;
use mirror::Mirrors;

fn knob(name: &'static str, default: usize) -> usize {
    thread_local! { static K: std::cell::RefCell<crate::ir::Map<&'static str, usize>> = Default::default(); }
    K.with_borrow_mut(|k| *k.entry(name).or_insert_with(|| std::env::var(name).map_or(default, |v| v.parse().unwrap())))
}

pub struct Ic3 {
    goal: Goal,
    frames: Frames,
    generaliser: Generaliser,
    /// Guesses that turned out to hold a reachable state.
    reachable: Vec<Cube>,
    mirrors: Option<Mirrors>,
}

/// A cube to block. Unless it is a guess, each of its states can step into its successor.
struct Obligation {
    cube: Cube,
    successor: Option<usize>,
    is_guess: bool,
}

/// The obligation, its successor, and so on to the violation.
fn chain(obligations: &[Obligation], from: usize) -> impl Iterator<Item = &Obligation> {
    std::iter::successors(obligations.get(from), |obligation| obligations.get(obligation.successor?))
}

/// Obligations that a run passes through, one a step. It is in the first at `first_frame`, which is 0 or 1.
struct Path {
    obligations: Vec<Obligation>,
    start: usize,
    first_frame: usize,
}

impl Ic3 {
    pub fn new(goal: &Goal) -> Ic3 {
        Ic3 {
            goal: goal.clone(),
            frames: Frames::new(goal),
            generaliser: Generaliser::new(&goal.machine.system),
            reachable: Vec::new(),
            mirrors: None,
        }
    }

    /// Blocks `root` in the top frame, or finds a path to it.
    fn block(&mut self, root: Cube, budget: &Budget) -> Result<Option<Path>, Stop> {
        let top = self.frames.top();
        let is_initial = self.frames.apart_from_start(&root)?.is_none();
        let mut obligations = vec![Obligation { cube: root, successor: None, is_guess: false }];
        if is_initial {
            return Ok(Some(Path { obligations, start: 0, first_frame: 0 }));
        }
        let mut queue = BinaryHeap::from([(Reverse(top), 0)]);
        while let Some((Reverse(level), at)) = queue.pop() {
            let cube = obligations[at].cube.clone();
            let blocked_at = if let Some(level) = self.frames.excluding(&cube, level) {
                level
            } else if let Some(blocked) = self.frames.try_block(&cube, level)? {
                self.learn(blocked, &cube, level, budget)?
            } else if level == 1 {
                return Ok(Some(Path { obligations, start: at, first_frame: 1 }));
            } else {
                let state = self.frames.obstacle()?;
                let before = self.frames.predecessor(&state, &cube)?;
                let guess = self.guess(&before, chain(&obligations, at))?;
                if knob("V", 0) > 1
                    && let Some(guess) = &guess
                {
                    eprintln!("   guess {:?}", guess.literals());
                }
                let is_initial = guess.is_none() && self.frames.apart_from_start(&before)?.is_none();
                let start = obligations.len();
                obligations.push(Obligation {
                    is_guess: guess.is_some(),
                    cube: guess.unwrap_or(before),
                    successor: Some(at),
                });
                if is_initial {
                    return Ok(Some(Path { obligations, start, first_frame: 0 }));
                }
                queue.extend([(Reverse(level), at), (Reverse(level - 1), start)]);
                continue;
            };
            if blocked_at < top && (knob("REQUEUE", 1) > 0) {
                queue.push((Reverse(blocked_at + 1), at));
            }
        }
        Ok(None)
    }

    /// Adds the widest lemma that it can make of `blocked`, and returns its level.
    fn learn(&mut self, blocked: Blocked, cube: &Cube, level: usize, budget: &Budget) -> Result<usize, Stop> {
        if let Some(level) = self.frames.excluding(&blocked.cube, level) {
            return Ok(level);
        }
        if knob("EXCL", 1) > 0 && blocked.cube.bounds().count() > 1 && self.frames.excludes(&blocked.cube, level)? {
            return Ok(blocked.level);
        }
        let lemma = self.generaliser.generalise(&mut self.frames, blocked, level, 0)?;
        if knob("V", 0) > 1 {
            eprintln!("@{level}->{} {:?}", lemma.level as isize, lemma.cube.literals());
        }
        if knob("V", 0) > 2 {
            eprintln!("      for {:?}", cube.literals());
        }
        self.frames.stats[4] += 1;
        self.frames.add(lemma.clone());
        if knob("SYM", 1) > 0 {
            self.mirrors
                .get_or_insert_with(|| Mirrors::new(&self.goal.machine.system))
                .spread(&mut self.frames, &lemma)?;
        }
        self.exchange(budget);
        Ok(lemma.level)
    }

    fn exchange(&mut self, budget: &Budget) {
        let news = self.frames.take_news();
        if !news.is_empty() {
            budget.share(&news, 1);
        }
        self.frames.assume(&budget.received());
    }

    /// A wider cube to block in place of `cube`, if its successors show it to be in a counting loop.
    fn guess<'a>(
        &mut self,
        cube: &Cube,
        successors: impl Iterator<Item = &'a Obligation>,
    ) -> Result<Option<Cube>, Stop> {
        let mut limits = successors.take(knob("LOOP", 8)).filter_map(|successor| drift::limit(&successor.cube, cube));
        match limits.find(|limit| !self.reachable.iter().any(|reached| limit.includes(reached))) {
            Some(limit) if self.frames.apart_from_start(&limit)?.is_some() => {
                self.frames.stats[5] += 1;
                Ok(Some(limit))
            }
            _ => Ok(None),
        }
    }

    fn trace(&self, path: &[Cube], first_frame: usize, budget: &Budget) -> Result<Trace, Stop> {
        let mut run = Unrolling::from_initial(&self.goal.machine);
        for (frame, cube) in (first_frame..).zip(path) {
            if frame > 0 {
                run.extend();
            }
            run.solver.assert_all(cube.literals(), frame);
        }
        if run.solver.check(&[], budget.deadline)? {
            run.trace()
        } else {
            Err(Stop::GaveUp("a counterexample could not be completed".into()))
        }
    }

    fn search(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        let bad = Cube::new([!self.goal.invariant]);
        loop {
            let top = self.frames.top();
            self.exchange(budget);
            if let Some(Path { obligations, start, first_frame }) = self.block(bad.clone(), budget)? {
                if let Some(guess) = chain(&obligations, start).find(|obligation| obligation.is_guess) {
                    self.reachable.push(guess.cube.clone());
                    continue;
                }
                let path: Vec<Cube> = chain(&obligations, start).map(|obligation| obligation.cube.clone()).collect();
                let trace = self.trace(&path, first_frame, budget)?;
                return Ok(Claim::Fails { shortest: trace.steps() <= top, trace });
            }
            budget.safe_up_to(top);
            self.frames.extend();
            let inductive = self.frames.propagate()?;
            if knob("V", 0) > 0 {
                eprintln!("{:?} {:?}", self.frames.sizes(), self.frames.stats);
            }
            let is_settled = self.frames.excluding(&bad, FOREVER).is_some();
            if let Some(level) = inductive.or(is_settled.then_some(FOREVER)) {
                let lemmas = self.frames.from(level).filter(|lemma| lemma.cube != bad).map(|lemma| lemma.cube.lemma());
                return Ok(Claim::Holds(Proof { lemmas: lemmas.collect(), k: 1, acyclic: false }));
            }
        }
    }
}

impl Engine for Ic3 {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        self.frames.deadline = budget.deadline;
        let claim = self.search(budget);
        if knob("S", 0) > 0 {
            eprintln!(
                "top {} lemmas {} sat/unsat/mbp/push/lemma/guess {:?}",
                self.frames.top(),
                self.frames.sizes().iter().sum::<usize>(),
                self.frames.stats
            );
        }
        claim
    }
}
