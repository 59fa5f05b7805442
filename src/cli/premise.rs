//! The warning that a proved `G(A => B)` says nothing, because `A` never holds.
//!
//! It is given only on a checked proof of that. Little time is spent on one, so its absence promises nothing.

use std::time::Duration;

use super::problem::{Problem, WORTH_FORKING};
use super::session::Session;
use super::together::NEIGHBOURS;
use crate::diagnostic::{Diagnostic, Span};
use crate::engine::portfolio::{self, Decision, Pool};
use crate::engine::{Budget, Claim, Goal, Houdini};
use crate::evidence::{Obligation, check_proof};
use crate::ir::{Logic, Proof, Set, Term};
use crate::solver::Deadline;

const INDUCTION_DEPTH: usize = 2;
/// For each query and for the check, unless a share of the time that a proof took is more.
const LEAST_PATIENCE: Duration = Duration::from_millis(40);
const SHARE: u32 = 5;

struct Suspect<'a> {
    problem: &'a Problem,
    /// That the premise does not hold.
    never: Term,
    span: Span,
}

/// The `problems` have one model and the same lemmas, and have been proved in the time `spent`.
pub fn warn_if_unreachable(session: &mut Session, problems: &[&Problem], spent: Duration) {
    let model = &problems[0].model;
    let suspect = |problem: &&'_ Problem| {
        let (premise, span) = session.program.premise(&problem.target)?;
        let is_known = premise.current_vars().iter().all(|var| model.system.variables.contains_key(var));
        (is_known && model.system.guesses.is_empty()).then_some((!premise, span))
    };
    let found = problems.iter().map(suspect).zip(problems);
    let suspects: Vec<Suspect> =
        found.filter_map(|(found, problem)| found.map(|(never, span)| Suspect { problem, never, span })).collect();
    let allowance = spent / SHARE / problems.len() as u32;
    for neighbours in suspects.chunks(NEIGHBOURS) {
        for Suspect { problem, span, .. } in unreachable(session, neighbours, allowance) {
            let message = format!("`{}` is proved only because its premise never holds", problem.property.name);
            let warning = Diagnostic::warning(*span, message).label(*span, "false in every reachable state");
            let help = "the assertion says nothing about its conclusion; check the premise and the model";
            session.warn(warning.help(help));
        }
    }
}

fn unreachable<'a>(session: &Session, suspects: &'a [Suspect<'a>], allowance: Duration) -> Vec<&'a Suspect<'a>> {
    let (model, mut known) = (&suspects[0].problem.model, suspects[0].problem.known());
    for suspect in suspects {
        if let Logic::Invariant(body) = suspect.problem.property.logic() {
            known.push(body);
        }
    }
    let (machine, mut pool, patience) = (model.machine(), model.pool(), LEAST_PATIENCE.max(allowance));
    let formulas = machine.inline_all(&Vec::from_iter(suspects.iter().map(|suspect| suspect.never)));
    let mut given = machine.inline_all(&known);
    // The pool of a long list of assertions is as long, and would be asserted anew for each part of it.
    given.extend(pool.lemmas.iter().filter(|_| suspects.len() < NEIGHBOURS));
    let mut houdini = Houdini { machine: &machine, known: &given, patience, slow: Set::default() };
    let supports = houdini.prove(&formulas, &[], INDUCTION_DEPTH);
    let mut found = Vec::new();
    for (suspect, formula) in suspects.iter().zip(formulas) {
        let has_time = allowance > WORTH_FORKING && !houdini.slow.contains(&formula);
        if supports.contains_key(&formula) {
            pool.add([formula], INDUCTION_DEPTH);
            found.push(suspect);
        } else if has_time && search(session, &Goal::new(machine.clone(), formula, &known), &mut pool, allowance) {
            found.push(suspect);
        }
    }
    let invariant = Term::all(found.iter().map(|suspect| suspect.never));
    let proof = Proof { lemmas: pool.lemmas.into_iter().collect(), k: pool.k, acyclic: false };
    let obligation = Obligation { system: &model.system, invariant, known: &known };
    let deadline = Deadline::after(patience * suspects.len() as u32);
    if found.is_empty() || check_proof(obligation, proof, deadline).is_ok() { found } else { Vec::new() }
}

/// Whether the portfolio proves the goal. Its lemmas are then in the pool.
fn search(session: &Session, goal: &Goal, pool: &mut Pool, allowance: Duration) -> bool {
    let budget = Budget::default().until(Deadline::after(allowance));
    let decision = portfolio::decide(goal, pool, &session.portfolio(&[]), &budget);
    matches!(decision, Decision::Claimed { claim: Claim::Holds(_), .. })
}
