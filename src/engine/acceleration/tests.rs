//! Random products of timers with small delays: acceleration against plain unrolling, and the replay of stretches
//! against the replay of the same steps written out.

use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;

use super::Acceleration;
use crate::engine::{Bmc, Budget, Claim, Engine, Goal};
use crate::evidence::{Obligation, Rejection, check_proof, check_run};
use crate::ir::{Action, Command, Evaluator, Interval, Number, Role, Sort, State, Stretch, System, Term, Trace, Var};
use crate::solver::Deadline;
use crate::transform::Machine;

const DEPTH: usize = 70;

struct Generator {
    rng: Rng,
    counters: Vec<Var>,
    /// Two that steps write, and an input.
    flags: Vec<Var>,
}

impl Generator {
    fn counter(&mut self) -> Term {
        Term::var(self.counters[self.rng.usize(..self.counters.len())])
    }

    fn condition(&mut self) -> Term {
        let (counter, delay) = (self.counter(), Term::number(self.rng.i32(16..40)));
        let atom = match self.rng.u8(..10) {
            0..=2 => Term::var(self.flags[self.rng.usize(..3)]),
            3 | 4 => counter.equals(delay),
            5 => (counter - self.counter()).at_most(delay - Term::number(20)),
            6 => counter.rem_euclid(Term::number(2)).equals(Term::number(0)),
            _ => counter.less_than(delay),
        };
        atom.negated_if(self.rng.u8(..3) == 0)
    }

    fn count(&mut self, counter: Var, levels: u8) -> Option<Term> {
        let own = Term::var(counter);
        Some(match self.rng.u8(..if levels == 0 { 9 } else { 15 }) {
            0..=3 => own + Term::number(1),
            4 => own + Term::number(self.rng.i32(-2..=3)),
            5 => own,
            6 => Term::number(0),
            7 => self.counter(),
            8 => (own + Term::number(1)).rem_euclid(Term::number(25)),
            _ => self.condition().ite(self.count(counter, levels - 1)?, self.count(counter, levels - 1)?),
        })
    }

    fn timer(&mut self, counter: Var, flag: Var) -> Action {
        let delay = self.rng.i32(16..30);
        let mut command = |guard: Term| {
            let switched = [Term::var(flag), Term::var(flag), !Term::var(flag), self.condition()][self.rng.usize(..4)];
            let (count, chosen) = (self.count(counter, 2), self.rng.u8(..8) == 0);
            let relation = Term::all(count.filter(|_| chosen).map(|count| Term::next(counter).at_most(count)));
            let updates = [(counter, count.filter(|_| !chosen)), (flag, Some(switched))];
            Action::Command(Command { guard, ..Command::assigning(updates, relation) })
        };
        let guard = Term::var(counter).less_than(Term::number(delay));
        Action::one_of(vec![command(guard), command(!guard), command(Term::var(flag))])
    }
}

fn random_goal(seed: u64) -> Goal {
    let counters = vec![Var::integer("x", Interval::new(-5, 90)), Var::new("y", Sort::Int)];
    let flags = ["a", "b", "input"].map(|name| Var::new(name, Sort::Bool)).to_vec();
    let mut generator = Generator { rng: Rng::with_seed(seed), counters: counters.clone(), flags: flags.clone() };
    let timers = vec![generator.timer(counters[0], flags[0]), generator.timer(counters[1], flags[1])];
    let state = || counters.iter().chain(&flags[..2]);
    let start = state().map(|var| (*var, Some(Term::constant(var.any_value()))));
    let mut system = System {
        init: Action::Command(Command::assigning(start, Term::bool(true))),
        step: if seed.is_multiple_of(3) { Action::one_of(timers) } else { Action::All(timers) },
        ..System::default()
    };
    state().for_each(|var| system.declare(*var, Role::State, None));
    system.declare(flags[2], Role::Input, None);
    let shown = Var::new("shown", Sort::Bool);
    system.declare(shown, Role::Defined(generator.condition()), None);
    let is_late = Term::number(generator.rng.i32(17..45)).at_most(generator.counter());
    Goal::new(Rc::new(Machine::new(Rc::new(system.finish()))), !(is_late & Term::var(shown)), &[])
}

fn accelerate(goal: &Goal) -> Option<Claim> {
    Acceleration::new(goal)?.run(&Budget::default().until(Deadline::after(Duration::from_secs(2)))).ok()
}

fn written_out(system: &System, trace: &Trace) -> Trace {
    trace.cut_evenly(system, &[], usize::MAX).unwrap()
}

#[test]
fn verdicts_and_lengths_agree_with_plain_unrolling() {
    let (mut stretched, mut safe) = (0, 0);
    for seed in 0..32 {
        let goal = Goal { bounded: seed % 2 == 0, max_depth: DEPTH, ..random_goal(seed) };
        let (system, invariant) = (&*goal.machine.system, goal.invariant);
        let Some(claim) = accelerate(&goal) else { continue };
        // Plain unrolling is slow on some of these, and then speaks only of the depths that it reached.
        let mut bmc = Bmc::new(&goal);
        let unrolled = bmc.search(DEPTH, &Budget::default().until(Deadline::after(Duration::from_millis(300))));
        let plain = unrolled.ok().flatten().map(|trace| trace.steps());
        match claim {
            Claim::Fails { trace, shortest } => {
                assert_eq!(Evaluator::new(trace.last(), None).holds(invariant), Ok(false), "seed {seed}");
                assert!(!shortest || plain.is_none_or(|steps| steps == trace.steps()), "seed {seed}");
                assert!(bmc.depth() < Some(trace.steps()), "seed {seed}");
                assert_eq!(check_run(system, written_out(system, &trace)).unwrap().states.len(), trace.steps() + 1);
                stretched += usize::from(shortest && plain.is_some() && !trace.stretches.is_empty());
                check_run(system, trace).unwrap();
            }
            Claim::Holds(proof) => {
                check_proof(Obligation { system, invariant, known: &[] }, proof, Deadline::NEVER).unwrap();
                safe += 1;
            }
            other => {
                assert!(matches!(other, Claim::SafeUpTo(DEPTH)) && plain.is_none(), "seed {seed}");
                safe += 1;
            }
        }
    }
    assert!(stretched >= 5 && safe >= 3, "{stretched} traces with stretches, {safe} safe");
}

#[test]
fn a_damaged_stretch_is_judged_as_its_steps_are() {
    let (mut rng, mut refused) = (Rng::with_seed(1), 0);
    for seed in 100..130 {
        let goal = random_goal(seed);
        let system = &*goal.machine.system;
        let Some(Claim::Fails { trace, .. }) = accelerate(&goal) else { continue };
        for position in (0..trace.stretches.len()).flat_map(|position| [position; 12]) {
            let mut damaged = trace.clone();
            let stretch = &mut damaged.stretches[position];
            match rng.choice(stretch.drift.iter_mut().flatten().collect::<Vec<_>>()).filter(|_| rng.u8(..4) == 0) {
                Some((_, slope)) => *slope = &*slope + Number::ONE,
                None => stretch.rounds += rng.usize(1..40),
            }
            // Let it end where its drift leads, so that only the steps inside can be wrong.
            let longer = Stretch { rounds: stretch.rounds + 1, ..stretch.clone() };
            let end = trace.state_in(system, &longer, stretch.steps()).unwrap().into_owned();
            damaged.states.truncate(longer.end());
            damaged.states.push(end);
            damaged.stretches.truncate(position + 1);
            let is_run = check_run(system, written_out(system, &damaged)).is_ok();
            assert_eq!(check_run(system, damaged).is_ok(), is_run, "seed {seed}");
            refused += usize::from(!is_run);
        }
    }
    assert!(refused >= 30, "{refused} refused");
}

/// Whether `x' = x + 1` under `guard` runs from 0 to a billion in this one stretch.
fn replay_count(guard: fn(Term) -> Term, damage: fn(&mut Stretch)) -> Result<usize, Rejection> {
    let x = Var::new("x", Sort::Int);
    let count = Command::assigning([(x, Some(Term::var(x) + Term::number(1)))], guard(Term::var(x)));
    let mut system = System { step: Action::Command(count), ..System::default() };
    system.declare(x, Role::State, None);
    let mut stretch = Stretch { start: 0, rounds: 1_000_000_000, drift: vec![vec![(x, Number::ONE)]] };
    let states = [0, stretch.rounds].map(|value| State::from_iter([(x, Number::from(value).into())])).to_vec();
    damage(&mut stretch);
    check_run(&system, Trace { states, stretches: vec![stretch], loop_start: None }).map(|trace| trace.steps())
}

#[test]
fn one_wrong_step_in_a_billion_is_found() {
    let always = |_| Term::bool(true);
    let is_wrong = |outcome| matches!(outcome, Err(Rejection::Wrong(_)));
    assert_eq!(replay_count(always, |_| {}), Ok(1_000_000_000));
    assert_eq!(
        replay_count(|x| x.less_than(Term::number(77)) | Term::number(77).at_most(x + x), |_| {}),
        Ok(1_000_000_000)
    );
    assert!(is_wrong(replay_count(|x| !x.equals(Term::number(123_456_789)), |_| {})));
    assert!(is_wrong(replay_count(|x| x.less_than(Term::number(77)) | Term::number(77).less_than(x), |_| {})));
    assert!(replay_count(|x| !(x * x).equals(Term::number(1u64 << 50)), |_| {}).is_err());
    assert!(replay_count(|x| !x.rem_euclid(Term::number(1 << 20)).equals(Term::number(5)), |_| {}).is_err());
    let damages: [fn(&mut Stretch); 7] = [
        |stretch| stretch.rounds -= 1,
        |stretch| stretch.rounds = 0,
        |stretch| stretch.rounds = usize::MAX,
        |stretch| stretch.start = 1,
        |stretch| stretch.drift.clear(),
        |stretch| stretch.drift[0].clear(),
        |stretch| stretch.drift[0][0].1 = Number::ONE / Number::from(2),
    ];
    assert!(damages.into_iter().all(|damage| is_wrong(replay_count(always, damage))));
}
