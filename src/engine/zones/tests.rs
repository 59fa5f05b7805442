//! Polyhedra against the solver, and the engine's proofs against the proof checker.

use std::rc::Rc;

use fastrand::Rng;

use super::Zones;
use super::polyhedron::{Constraint, Polyhedron, Sign, Vector};
use crate::engine::ic3::tests::{judge, number, random_problem, timers};
use crate::engine::{Budget, Engine, Goal};
use crate::ir::{Sort, System, Term, Var};
use crate::solver::{Deadline, Solver, Workload};
use crate::transform::Machine;

#[test]
fn polyhedra_agree_with_the_solver() {
    let axes = [number(1)].into_iter().chain(["x", "y", "z"].map(|name| Term::var(Var::new(name, Sort::Real))));
    let axes: Vec<Term> = axes.collect();
    let sum = |form: &Vector| axes.iter().zip(form).fold(number(0), |sum, (axis, own)| sum + *axis * number(*own));
    let formula = |Constraint(form, sign): &Constraint| match sign {
        Sign::Zero => sum(form).equals(number(0)),
        Sign::NotNegative => number(0).at_most(sum(form)),
        Sign::Positive => number(0).less_than(sum(form)),
    };
    let mut rng = Rng::with_seed(5);
    let mut constraint = || {
        let sign = [Sign::Zero, Sign::NotNegative, Sign::NotNegative, Sign::Positive, Sign::Positive][rng.usize(..5)];
        Constraint((0..4).map(|_| rng.i64(-1..=1)).collect(), sign)
    };
    for _ in 0..200 {
        let (mut polyhedron, mut solver) = (Polyhedron::universe(4).unwrap(), Solver::new(Workload::Incremental));
        for _ in 0..8 {
            let (cut, probe) = (constraint(), constraint());
            polyhedron.cut(&cut).unwrap();
            solver.assert(formula(&cut), 0);
            let mut allows = |formula: Term| {
                let lit = solver.lit(formula, 0);
                solver.check(&[lit], Deadline::NEVER).unwrap()
            };
            assert_eq!(polyhedron.is_empty(), !allows(Term::bool(true)));
            if polyhedron.is_empty() {
                break;
            }
            assert_eq!(polyhedron.entails(&probe), !allows(!formula(&probe)));
            let form: Vector = [0].into_iter().chain(probe.0[1..].iter().copied()).collect();
            match polyhedron.upper_bound(&form) {
                None => assert!(allows(number(1000).less_than(sum(&form)))),
                Some(bound) => {
                    let (value, near) = (Term::number(bound.value), number(1).quotient(number(1000)));
                    assert!(!allows(value.less_than(sum(&form))) && allows((value - near).less_than(sum(&form))));
                    assert_eq!(bound.reached, allows(value.equals(sum(&form))));
                }
            }
        }
    }
}

/// The number of lemmas, if there is a proof.
fn prove((system, invariant): (System, Term)) -> Option<usize> {
    let goal = Goal::new(Rc::new(Machine::new(Rc::new(system))), invariant, &[]);
    judge(&goal, Zones::new(&goal)?.run(&Budget::default()).ok()?)
}

#[test]
fn proofs_about_random_systems_pass_the_checker() {
    // The odd seeds have ranges too large for control variables.
    let proved = (0..100).filter_map(|seed| prove(random_problem(2 * seed + 1))).count();
    assert!(proved > 15, "{proved}");
}

#[test]
fn a_proof_about_timers_does_not_grow_with_the_delay() {
    let [short, long] = [100, 1_000_000_000].map(|delay| prove(timers(delay)));
    assert!(short.is_some() && short == long, "{short:?} {long:?}");
}
