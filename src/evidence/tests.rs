//! Wrong evidence must be refused.

use super::*;
use crate::diagnostic::{Sources, Span};
use crate::ir::{Action, Command, Interval, Number, Proof, Property, Role, State, System, Term, Trace, Var};
use crate::solver::Deadline;

/// `x` counts 0, 1, 2 and is then stuck. `y` stays 0.
struct Counter {
    system: System,
    x: Var,
    y: Var,
}

fn counter() -> Counter {
    let (x, y) = (Var::integer("x", Interval::new(0, 5)), Var::integer("y", Interval::new(0, 5)));
    let mut system = System::default();
    [x, y].into_iter().for_each(|var| system.declare(var, Role::State, None));
    system.init = Action::Command(Command::assigning([x, y].map(|var| (var, Some(Term::number(0)))), Term::bool(true)));
    let count = Command::assigning([(x, Some(Term::var(x) + Term::var(y) + Term::number(1)))], Term::bool(true));
    system.step = Action::Command(Command { guard: at_most(x, 1), ..count });
    Counter { system: system.finish(), x, y }
}

fn at_most(var: Var, limit: i32) -> Term {
    Term::var(var).at_most(Term::number(limit))
}

#[test]
fn only_a_right_proof_passes() {
    let Counter { system, x, y } = counter();
    let passes = |invariant, lemmas: &[Term], k| {
        let obligation = Obligation { system: &system, invariant, known: &[] };
        let proof = Proof { lemmas: lemmas.to_vec(), k, acyclic: false };
        let here = check_proof(obligation, proof.clone(), Deadline::NEVER).is_ok();
        assert_eq!(PendingCheck::start(obligation, proof, 2).and_then(PendingCheck::wait).is_some(), here);
        here
    };
    assert!(passes(at_most(x, 2), &[at_most(y, 0)], 1));
    assert!(!passes(at_most(x, 2), &[], 1), "the lemma is needed");
    assert!(!passes(at_most(x, 2), &[at_most(y, 0)], 0), "nothing is assumed at k = 0");
    assert!(!passes(at_most(x, 1), &[Term::bool(false)], 1), "a false lemma is inductive");
    assert!(!passes(at_most(x, 1), &[], 5), "no run has five steps, but a shorter one breaks it");
    assert!(!passes(at_most(x, 2), &[at_most(y, 0).primed()], 1), "a lemma reads one state");
}

#[test]
fn only_a_violating_run_passes() {
    let Counter { system, x, y } = counter();
    let always = at_most(x, 1).invariantly();
    let property = Property { name: "p".into(), span: None, formula: always, observer: System::default() };
    let passes = |values: &[(i32, i32)], loop_start| {
        let state =
            |(a, b): &(i32, i32)| State::from_iter([(x, Number::from(*a).into()), (y, Number::from(*b).into())]);
        let trace = Trace { states: values.iter().map(state).collect(), loop_start, ..Trace::default() };
        check_violation(&system, &property, trace).is_ok()
    };
    assert!(passes(&[(0, 0), (1, 0), (2, 0)], None));
    assert!(!passes(&[(0, 0), (1, 0)], None), "nothing is violated");
    assert!(!passes(&[(1, 0), (2, 0)], None), "the first state is not initial");
    assert!(!passes(&[(0, 0), (2, 0)], None), "the assignment gives 1");
    assert!(!passes(&[(0, 0), (1, 0), (2, 1)], None), "nothing writes y");
    assert!(!passes(&[(0, 0), (1, 0), (2, 0), (3, 0)], None), "the guard is false");
    assert!(!passes(&[(0, 0), (1, 0), (2, 0)], Some(1)), "the loop does not close");
}

#[test]
fn a_violation_does_not_count_if_an_initial_value_is_a_guess() {
    let Counter { mut system, x, y } = counter();
    let (var, always) = (Var::integer("guess", Interval::new(0, 5)), Term::bool(true));
    let span = Span::new(Sources::default().add("model", ""), 0..0);
    let guess = Guess { var, reason: "a guess".into(), span, avoided: always };
    system.declare(var, Role::Input, None);
    system.guesses.push(guess.clone());
    system.init = Action::Command(Command::assigning([(x, Some(Term::var(var))), (y, Some(Term::number(2)))], always));
    let rejection = |bounded: Var| {
        let formula = at_most(bounded, 1).invariantly();
        let property = Property { name: "p".into(), span: None, formula, observer: System::default() };
        let states = vec![State::from_iter([x, y, var].map(|var| (var, Number::from(2).into())))];
        check_violation(&system, &property, Trace { states, ..Trace::default() }).err()
    };
    assert_eq!(rejection(x), Some(Rejection::Guessed(guess)));
    assert_eq!(rejection(y), None);
}
