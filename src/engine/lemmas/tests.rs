//! Lemma discovery on small systems built by hand and at random. The proof checker and the replay judge each claim.

use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;

use super::bits::Bits;
use super::table::Table;
use super::{Lemmas, PLANS};
use crate::engine::ic3::tests::{command, judge, number, random_problem, system, timers};
use crate::engine::premise::Premised;
use crate::engine::{Budget, Engine, Goal};
use crate::ir::{Sort, System, Term, Var};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;

fn goal((system, invariant): (System, Term)) -> Goal {
    Goal::new(Rc::new(Machine::new(Rc::new(system))), invariant, &[])
}

#[test]
fn claims_about_random_systems_pass_their_checks() {
    let mut verdicts = [0, 0];
    for seed in 0..50 {
        let goal = goal(random_problem(seed));
        // Each seed starts at another round, or the later ones would never run.
        let mut engine = Lemmas { level: seed as usize % (PLANS.len() / 2), ..Lemmas::new(&goal) };
        if let Ok(claim) = engine.run(&Budget::default().until(Deadline::after(Duration::from_secs(2)))) {
            verdicts[usize::from(judge(&goal, claim).is_some())] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count > 5), "{verdicts:?}");
}

#[test]
fn a_proof_about_timers_does_not_grow_with_the_delay_and_survives_interruptions() {
    for delay in [100, 1_000_000_000] {
        let goal = goal(timers(delay));
        let mut engine = Lemmas::new(&goal);
        let mut run = |micros| engine.run(&Budget::default().until(Deadline::after(Duration::from_micros(micros))));
        assert_eq!(run(0).err(), Some(Stop::OutOfTime));
        let claim = (1..).map(|slice| run(slice * 50)).find(|claim| claim.as_ref().err() != Some(&Stop::OutOfTime));
        assert!(judge(&goal, claim.unwrap().unwrap()).is_some_and(|lemmas| lemmas <= 4));
    }
}

#[test]
fn an_affine_equality_that_the_text_lacks_is_found() {
    let [x, y, z] = ["x", "y", "z"].map(|name| Var::new(name, Sort::Int));
    let add = |steps: [i64; 3]| {
        command(
            Term::bool(true),
            [x, y, z].into_iter().zip(steps).map(|(var, step)| (var, Term::var(var) + number(step))),
        )
    };
    let system = system(&[x, y, z], &[], vec![add([1, 0, 3]), add([0, 1, -2]), add([-1, -1, -1])]);
    let is = |var: Var, value: i64| Term::var(var).equals(number(value));
    let goal = goal((system, (is(x, 500) & is(y, 700)).implies(is(z, 100))));
    assert!(judge(&goal, Lemmas::new(&goal).run(&Budget::default()).unwrap()).is_some());
}

#[test]
fn only_what_stays_broken_is_a_premise() {
    let [spent, level, x] = ["spent", "level", "x"].map(|name| Var::new(name, Sort::Int));
    let [spending, swinging, other] = [spent, level, x].map(|var| Term::var(var).at_most(number(3)));
    let swing = |var: Var, step: i64| command(Term::bool(true), [(var, Term::var(var) + number(step))]);
    let commands = vec![swing(spent, 1), swing(level, 1), swing(level, -1), swing(x, 1), swing(x, -1)];
    let parts = Premised::of(&goal((system(&[spent, level, x], &[], commands), (spending & swinging).implies(other))));
    assert_eq!((parts.premise, parts.property), (spending, swinging.implies(other)));
}

#[test]
fn a_separating_cube_is_found_exactly_if_one_is_short_enough() {
    const ATOMS: usize = 9;
    let mut rng = Rng::with_seed(3);
    let mut found = 0;
    for _ in 0..300 {
        let mut table = Table::new((0..ATOMS).map(|_| Term::var(Var::new("atom", Sort::Bool))).collect());
        let (rows, width) = (rng.usize(1..90), rng.usize(1..4));
        let mut row = || (0..ATOMS).map(|_| rng.bool()).collect::<Bits>();
        (0..rows).for_each(|_| _ = table.insert(row()));
        let state = row();
        let cube =
            |mask: usize| (0..ATOMS).filter(|atom| mask >> atom & 1 == 1).map(|atom| (atom, state.get(atom))).collect();
        let separates = |cube: &Vec<_>| cube.len() <= width && !table.rows_from(0).any(|row| row.satisfies(cube));
        let answer = table.separate(&state, &Bits::filled(ATOMS, true), width).map(|(cube, _)| cube);
        assert_eq!(answer.is_some(), (0..1 << ATOMS).map(cube).any(|cube| separates(&cube)));
        assert!(answer.iter().all(|cube| separates(cube) && state.satisfies(cube)));
        found += usize::from(answer.is_some());
    }
    assert!((30..270).contains(&found), "{found}");
}
