//! Guess and filter: finds lemmas among the short clauses that random runs of the model never break.
//!
//! `atoms`, `numeric`, `tallies` and `words` give the vocabulary, `samples` the evidence, and each `round` looks for a
//! proof in clauses of some width. Rounds grow in cost, and each keeps what it proved on the way. Samples only guide: a
//! lemma rests on the solver alone.

mod affine;
mod atoms;
mod bits;
mod families;
mod menu;
mod numeric;
mod picker;
mod repair;
mod round;
mod samples;
mod seeds;
mod simulator;
mod table;
mod tallies;
#[cfg(test)]
mod tests;
mod valuation;
mod words;

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::cone::Cone;
use super::premise::Premised;
use super::{Budget, Claim, Engine, Goal};
use crate::ir::{OrderedSet, Proof, Term};
use crate::solver::{Deadline, Solver, Stop, Workload, pieces};
use crate::transform::Machine;
use atoms::Vocabulary;
use repair::Dice;
use round::Round;
use samples::Samples;
use simulator::Simulator;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Property,
    Hints,
    /// So many of the simplest candidates.
    Seeds(usize),
}

/// What one round may use.
struct Plan {
    /// Steps of simulation, with those of earlier rounds.
    steps: usize,
    rich: bool,
    /// The most literals in a lemma that is added on the way. At 0 the round only drops.
    width: usize,
    k: usize,
    aim: Aim,
    queries: usize,
    /// One hard query must not hold up the rounds behind it.
    seconds: u64,
}

const PLANS: [Plan; 12] = [
    Plan { steps: 100, rich: false, width: 3, k: 1, aim: Aim::Property, queries: 60, seconds: 1 },
    Plan { steps: 100, rich: false, width: 0, k: 1, aim: Aim::Hints, queries: 400, seconds: 10 },
    Plan { steps: 400, rich: false, width: 0, k: 1, aim: Aim::Seeds(400), queries: 400, seconds: 3 },
    Plan { steps: 1500, rich: false, width: 4, k: 1, aim: Aim::Property, queries: 250, seconds: 2 },
    Plan { steps: 6000, rich: false, width: 0, k: 1, aim: Aim::Seeds(4000), queries: 2000, seconds: 20 },
    Plan { steps: 6000, rich: true, width: 3, k: 2, aim: Aim::Property, queries: 150, seconds: 1 },
    Plan { steps: 20000, rich: false, width: 6, k: 1, aim: Aim::Property, queries: 8000, seconds: 60 },
    Plan { steps: 20000, rich: true, width: 0, k: 2, aim: Aim::Seeds(1500), queries: 1000, seconds: 10 },
    Plan { steps: 20000, rich: true, width: 4, k: 3, aim: Aim::Property, queries: 1000, seconds: 10 },
    Plan { steps: 40000, rich: true, width: 9, k: 1, aim: Aim::Property, queries: 40000, seconds: 300 },
    Plan { steps: 40000, rich: true, width: 0, k: 5, aim: Aim::Seeds(500), queries: 1000, seconds: 30 },
    Plan { steps: 80000, rich: true, width: 9, k: 2, aim: Aim::Property, queries: 40000, seconds: 600 },
];

const MOST_HINTS: usize = 2000;

pub struct Lemmas {
    machine: Rc<Machine>,
    goal: Premised,
    vocabulary: Vocabulary,
    simulator: Simulator,
    /// Reachable states. A round adds others to its own copy.
    samples: Samples,
    /// The position in `PLANS`.
    level: usize,
    max_depth: usize,
    round: Option<Round>,
    /// The hints that read only the cone, in pieces.
    hints: OrderedSet<Term>,
    /// Invariants that others proved.
    given: Vec<Term>,
    /// What earlier rounds proved, and the largest k that it took.
    found: Proof,
}

impl Lemmas {
    pub fn new(goal: &Goal) -> Lemmas {
        let Premised { premise, property } = Premised::of(goal);
        let vocabulary = Vocabulary::of(goal, &Cone::of(goal));
        let dice = Dice::new(vocabulary.constants.iter().cloned());
        let simulator = Simulator::new(&goal.machine, premise, property, dice);
        let samples = Samples::new(vocabulary.atoms(property, &Default::default(), false), property, &simulator.vars);
        let hints = goal.hints.iter().flat_map(|hint| pieces(*hint)).filter(|piece| vocabulary.covers(*piece));
        let hints = hints.take(MOST_HINTS).collect();
        let (given, found) = (goal.known.clone(), Proof::default());
        Lemmas {
            machine: goal.machine.clone(),
            goal: Premised { premise, property },
            hints,
            vocabulary,
            simulator,
            samples,
            level: 0,
            max_depth: goal.max_depth,
            round: None,
            given,
            found,
        }
    }

    fn prepare(&mut self, plan: &Plan) -> Round {
        let (atoms, locations) = if plan.aim == Aim::Hints {
            (self.hints.iter().map(|hint| hint.atom()).collect(), 0)
        } else {
            let guessed = numeric::guess(&self.vocabulary, &self.samples, &mut self.simulator, plan.rich);
            let locations = guessed.on_words.len() + self.vocabulary.locations.len();
            (self.vocabulary.atoms(self.goal.property, &guessed, plan.rich), locations)
        };
        let mut samples = self.samples.with_atoms(atoms, &mut self.simulator);
        let table = &samples.table;
        let denial =
            |part: &Term| Vec::from_iter(table.atoms.get_index_of(&part.atom()).map(|at| (at, *part != part.atom())));
        let roots = match plan.aim {
            Aim::Property => self.goal.property.conjuncts().iter().map(denial).collect(),
            Aim::Hints => self.hints.iter().map(denial).filter(|cube| table.is_unseen(cube)).collect(),
            Aim::Seeds(limit) => seeds::seeds(table, locations, limit),
        };
        if plan.aim != Aim::Property {
            samples.ignore_property();
        }
        let mut round = Round::new(&self.machine, self.goal.premise, samples, plan.k, plan.width);
        round.rely_on(&self.given);
        round.rely_on(&self.found.lemmas);
        round.aim_at(roots);
        round
    }

    /// Whether the round proved those of its roots that stand.
    fn play(&mut self, round: &mut Round, plan: &Plan, budget: &Budget) -> Result<bool, Stop> {
        while round.queries < plan.queries && round.samples.violation.is_none() {
            let received = budget.received();
            round.rely_on(&received);
            self.given.extend(received);
            let (start, allowed) = (Instant::now(), Duration::from_secs(plan.seconds).saturating_sub(round.spent));
            let progress = round.advance(&mut self.simulator, budget.deadline.earlier(Deadline::after(allowed)));
            round.spent += start.elapsed();
            match progress {
                Ok(true) => {}
                Ok(false) => return Ok(true),
                Err(Stop::OutOfTime) if budget.deadline.check().is_ok() => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(false)
    }

    /// Keeps and shares what a round has proved, but for what follows from the rest.
    fn harvest(&mut self, round: &Round, budget: &Budget) -> Result<(), Stop> {
        let mut solver = Solver::new(Workload::Incremental);
        solver.assert_all(self.given.iter().chain(&self.found.lemmas).chain(&self.machine.invariant), 0);
        solver.assert(self.goal.premise, 0);
        let mut lemmas = Vec::new();
        for lemma in round.proved() {
            let holds = solver.lit(lemma, 0);
            if solver.check(&[!holds], budget.deadline)? {
                solver.assert_lit(holds);
                lemmas.push(self.goal.premise.implies(lemma));
            }
        }
        if !lemmas.is_empty() {
            budget.share(&lemmas, round.k);
            self.found.lemmas.extend(lemmas);
            self.found.k = self.found.k.max(round.k);
        }
        Ok(())
    }

    fn proof(&self, round: &Round) -> Proof {
        let stated: OrderedSet<Term> = self.goal.property.conjuncts().into_iter().collect();
        let lemmas = round.proof().into_iter().filter(|lemma| !stated.contains(lemma));
        let lemmas = self.found.lemmas.iter().copied().chain(lemmas.map(|lemma| self.goal.premise.implies(lemma)));
        Proof { lemmas: lemmas.collect(), k: self.found.k.max(round.k), acyclic: false }
    }

    fn counterexample(&self, samples: &Samples) -> Result<Option<Claim>, Stop> {
        let trace = samples.violation.as_ref().map(|last| self.simulator.trace(last)).transpose()?;
        Ok(trace.flatten().map(|trace| Claim::Fails { trace, shortest: false }))
    }

    fn conclude(&mut self, round: &mut Round, plan: &Plan, budget: &Budget) -> Result<Option<Claim>, Stop> {
        if self.play(round, plan, budget)? && plan.aim == Aim::Property {
            return Ok(Some(Claim::Holds(self.proof(round))));
        }
        self.harvest(round, budget)?;
        self.counterexample(&round.samples)
    }
}

impl Engine for Lemmas {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        while let Some(plan) = PLANS.get(self.level) {
            if plan.k > self.max_depth || (plan.aim == Aim::Hints && self.hints.is_empty()) {
                self.level += 1;
                continue;
            }
            self.samples.explore(plan.steps, &mut self.simulator, budget.deadline)?;
            if self.samples.violation.is_some() {
                let too_long = || Stop::GaveUp("the property seems to fail, after a run too long to list".into());
                return self.counterexample(&self.samples)?.ok_or_else(too_long);
            }
            let mut round = self.round.take().unwrap_or_else(|| self.prepare(plan));
            match self.conclude(&mut round, plan, budget) {
                Ok(Some(claim)) => return Ok(claim),
                Ok(None) => self.level += 1,
                Err(stop) => {
                    self.round = Some(round);
                    return Err(stop);
                }
            }
        }
        Err(Stop::GaveUp("no set of short lemmas proves it".into()))
    }
}
