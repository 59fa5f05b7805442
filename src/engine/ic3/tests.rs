//! IC3 on small systems built by hand and at random. The proof checker and the replay judge each claim.

use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;

use super::Ic3;
use super::symmetry::guess_symmetries;
use crate::engine::{Bmc, Budget, Claim, Engine, Goal};
use crate::evidence::{Obligation, check_proof, check_run};
use crate::ir::{Action, Command, Evaluator, Interval, Role, Sort, System, Term, Var};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;

pub fn number(value: i64) -> Term {
    Term::number(value)
}

pub fn command(guard: Term, updates: impl IntoIterator<Item = (Var, Term)>) -> Action {
    let updates = updates.into_iter().map(|(var, value)| (var, Some(value)));
    Action::Command(Command { guard, ..Command::assigning(updates, Term::bool(true)) })
}

/// The state variables start at zero, and one command fires in each step.
pub fn system(state: &[Var], inputs: &[Var], commands: Vec<Action>) -> System {
    let init = command(Term::bool(true), state.iter().map(|var| (*var, number(0))));
    let mut system = System { init, step: Action::one_of(commands), ..System::default() };
    state.iter().for_each(|var| system.declare(*var, Role::State, None));
    inputs.iter().for_each(|var| system.declare(*var, Role::Input, None));
    system.finish()
}

/// The number of lemmas in the checked proof, or `None` for a checked counterexample.
pub fn judge(goal: &Goal, claim: Claim) -> Option<usize> {
    let (system, invariant) = (&*goal.machine.system, goal.invariant);
    match claim {
        Claim::Holds(proof) => Some(
            check_proof(Obligation { system, invariant, known: &[] }, proof, Deadline::NEVER).unwrap().lemmas.len(),
        ),
        Claim::Fails { trace, shortest } => {
            assert_eq!(Evaluator::new(trace.states.last().unwrap(), None).holds(invariant), Ok(false));
            if shortest && trace.steps() > 0 {
                assert!(Bmc::new(goal).search(trace.steps() - 1, &Budget::default()).unwrap().is_none());
            }
            check_run(system, trace).unwrap();
            None
        }
        other => panic!("{other:?}"),
    }
}

fn decide(system: System, invariant: Term) -> Option<usize> {
    let goal = Goal::new(Rc::new(Machine::new(Rc::new(system))), invariant, &[]);
    judge(&goal, Ic3::new(&goal).run(&Budget::default()).unwrap())
}

/// Has dead ends, and inputs that are free, constrained, and read in the next state.
pub fn random_problem(seed: u64) -> (System, Term) {
    let mut rng = Rng::with_seed(seed);
    let [state, inputs] = [["x", "y", "z"], ["a", "b", "c"]].map(|names| {
        names.map(|name| Var::integer(name, Interval::new(0, if seed.is_multiple_of(2) { 3 } else { 12 })))
    });
    let mut operands: Vec<Term> = state.iter().chain(&state).chain(&inputs).map(|var| Term::var(*var)).collect();
    let atom = |rng: &mut Rng, operands: &[Term]| {
        let mut pick = || operands[rng.usize(..operands.len())];
        let (left, right) = (pick(), pick());
        let right = if rng.bool() { right + number(rng.i64(-1..2)) } else { number(rng.i64(0..4)) };
        if rng.bool() { left.at_most(right) } else { left.equals(right) }.negated_if(rng.bool())
    };
    let invariant = atom(&mut rng, &operands) | atom(&mut rng, &operands) | Term::var(state[0]).at_most(number(1));
    let constraint = atom(&mut rng, &operands) | atom(&mut rng, &operands);
    operands.push(Term::next(inputs[0]));
    let commands = (0..4).map(|_| {
        let guard = atom(&mut rng, &operands);
        let written: Vec<Var> = state.into_iter().filter(|_| rng.bool()).collect();
        command(
            guard,
            written.into_iter().map(|var| {
                (
                    var,
                    if rng.u8(..4) == 0 {
                        operands[rng.usize(..operands.len())]
                    } else {
                        Term::var(var) + number(rng.i64(-1..3))
                    },
                )
            }),
        )
    });
    (System { constraints: vec![constraint], ..system(&state, &inputs, commands.collect()) }, invariant)
}

#[test]
fn claims_about_random_systems_pass_their_checks() {
    let proved = (0..300).map(random_problem).filter_map(|(system, invariant)| decide(system, invariant)).count();
    assert!((50..250).contains(&proved), "{proved}");
}

#[test]
fn a_violation_in_a_dead_end_is_found() {
    for last in 0..4 {
        let x = Var::new("x", Sort::Int);
        let count = command(Term::var(x).less_than(number(last)), [(x, Term::var(x) + number(1))]);
        assert_eq!(decide(system(&[x], &[], vec![count]), Term::var(x).less_than(number(last))), None);
    }
}

/// Two timers run in step, and the second must not be behind when the first expires.
pub fn timers(delay: i64) -> (System, Term) {
    let [first, second] = ["first", "second"].map(|name| Var::integer(name, Interval::new(0, delay)));
    let late = Var::integer("late", Interval::new(0, 1));
    let [running, behind] = [first, second].map(|timer| Term::var(timer).less_than(number(delay)));
    let tick = command(running, [first, second].map(|timer| (timer, Term::var(timer) + number(1))));
    let expire = command(!running, [(first, number(0)), (second, number(0)), (late, behind.ite(number(1), number(0)))]);
    (system(&[first, second, late], &[], vec![tick, expire]), Term::var(late).equals(number(0)))
}

#[test]
fn a_proof_about_timers_does_not_grow_with_the_delay() {
    for delay in [100, 1_000_000_000] {
        let (system, invariant) = timers(delay);
        assert!(decide(system, invariant).is_some_and(|lemmas| lemmas <= 3));
    }
}

#[test]
fn a_timer_that_counts_down_is_related_to_one_that_counts_up() {
    let delay = 1_000_000;
    let [up, down] = ["up", "down"].map(|name| Var::new(name, Sort::Int));
    let expired = Term::var(up).equals(number(delay));
    let tick = command(!expired, [(up, Term::var(up) + number(1)), (down, Term::var(down) - number(1))]);
    let restart = command(expired, [(up, number(0)), (down, number(0))]);
    let in_time = !Term::var(down).equals(number(-delay - 1));
    let goal = Goal::new(Rc::new(Machine::new(Rc::new(system(&[up, down], &[], vec![tick, restart])))), in_time, &[]);
    let claim = Ic3::new(&goal).run(&Budget::default().until(Deadline::after(Duration::from_secs(20))));
    assert!(judge(&goal, claim.unwrap()).is_some());
}

#[test]
fn a_premise_about_an_input_is_respected() {
    let [sum, spoilt, input] = ["sum", "spoilt", "input"].map(|name| Var::new(name, Sort::Int));
    let is_excused = Term::var(spoilt).equals(number(1)) | number(2).less_than(Term::var(input));
    let add = [(sum, Term::var(input)), (spoilt, is_excused.ite(number(1), number(0)))];
    for (most, holds) in [(2, true), (1, false)] {
        let system = system(&[sum, spoilt], &[input], vec![command(Term::bool(true), add)]);
        assert_eq!(decide(system, is_excused | Term::var(sum).at_most(number(most))).is_some(), holds);
    }
}

#[test]
fn a_search_goes_on_after_running_out_of_time() {
    let (system, invariant) = timers(1000);
    let goal = Goal::new(Rc::new(Machine::new(Rc::new(system))), invariant, &[]);
    let mut engine = Ic3::new(&goal);
    let mut run = |micros: u64| engine.run(&Budget::default().until(Deadline::after(Duration::from_micros(micros))));
    assert_eq!(run(0).err(), Some(Stop::OutOfTime));
    let claim = (1..).map(|slice| run(slice * 50)).find(|claim| claim.as_ref().err() != Some(&Stop::OutOfTime));
    assert!(judge(&goal, claim.unwrap().unwrap()).is_some());
}

#[test]
fn elements_that_are_used_together_are_permuted_together() {
    let [pc, slot] = ["pc", "slot"].map(|array| [1, 2].map(|index| Var::new(format!("{array}[{index}]"), Sort::Int)));
    let commands = [(0, 1), (1, 0)].map(|(own, other)| command(Term::bool(true), [(pc[own], Term::var(slot[other]))]));
    let found = guess_symmetries(&system(&[pc, slot].concat(), &[], commands.into()));
    let [permutation] = &found[..] else { panic!("{found:?}") };
    for [one, other] in [pc, slot].map(|array| array.map(Term::var)) {
        assert!(permutation.contains(&(one, other)) && permutation.contains(&(other, one)));
    }
}

#[test]
fn the_values_of_a_lock_are_permuted_with_its_many_owners() {
    let lock = Var::integer("lock", Interval::new(0, 30));
    let flags: Vec<Var> = (1..=30).map(|index| Var::new(format!("in[{index}]"), Sort::Int)).collect();
    let holds = |index: i64| Term::var(lock).equals(number(index));
    let take = (1..).zip(&flags).map(|(index, flag)| command(holds(0), [(lock, number(index)), (*flag, number(1))]));
    let found = guess_symmetries(&system(&[&flags[..], &[lock]].concat(), &[], take.collect()));
    assert_eq!(found.len(), 29);
    assert!(found[0].contains(&(holds(1), holds(2))) && found[0].contains(&(Term::var(flags[0]), Term::var(flags[1]))));
    assert!(found.iter().all(|swap| swap.len() == 4), "{found:?}");
}

#[test]
fn a_violation_that_is_always_a_dead_end_needs_a_lemma_too() {
    let x = Var::new("x", Sort::Int);
    let is = |value| Term::var(x).equals(number(value));
    let counting = || system(&[x], &[], vec![command(!is(7) & !is(12), [(x, Term::var(x) + number(2))])]);
    assert!(decide(counting(), !is(7)).is_some());
    assert_eq!(decide(counting(), !is(12)), None);
}
