//! The warning that a proved `G(A => B)` says nothing, because `A` never holds.
//!
//! It is given only on a checked proof of that. Little time is spent on one, so its absence promises nothing.

use std::time::Duration;

use super::problem::{Problem, WORTH_FORKING};
use super::session::Session;
use crate::diagnostic::Diagnostic;
use crate::engine::portfolio::{self, Decision};
use crate::engine::{Budget, Claim, Engine, Goal, Induction};
use crate::evidence::{Obligation, check_proof};
use crate::ir::{Logic, Proof};
use crate::solver::Deadline;

const INDUCTION_DEPTH: usize = 2;
/// For the induction and for its check, unless a share of the time that the proof took is more.
const LEAST_PATIENCE: Duration = Duration::from_millis(40);
const SHARE: u32 = 5;

/// `problem` has been proved in the time `spent`.
pub fn warn_if_unreachable(session: &mut Session, problem: &Problem, spent: Duration) {
    let Some((premise, span)) = session.program.premise(&problem.target) else { return };
    let (model, mut pool, mut known) = (&problem.model, problem.model.pool(), problem.known());
    let is_known = |var| model.system.variables.contains_key(var);
    if !model.system.guesses.is_empty() || !premise.current_vars().iter().all(is_known) {
        return;
    }
    if let Logic::Invariant(body) = problem.property.logic() {
        known.push(body);
    }
    let patience = || Deadline::after(LEAST_PATIENCE.max(spent / SHARE));
    let goal = Goal::new(model.machine(), !premise, &known);
    let mut shallow = Goal { max_depth: INDUCTION_DEPTH, ..goal.clone() };
    shallow.known.extend(&pool.lemmas);
    let proof = match Induction::new(&shallow, None).run(&Budget::default().until(patience())) {
        Ok(Claim::Holds(proof)) => {
            Proof { lemmas: pool.lemmas.into_iter().collect(), k: proof.k.max(pool.k), acyclic: false }
        }
        Ok(Claim::NotInductive(_)) if spent / SHARE > WORTH_FORKING => {
            let budget = Budget::default().until(Deadline::after(spent / SHARE));
            match portfolio::decide(&goal, &mut pool, &session.portfolio(&[]), &budget) {
                Decision::Claimed { claim: Claim::Holds(proof), .. } => proof,
                _ => return,
            }
        }
        _ => return,
    };
    if check_proof(Obligation { system: &model.system, invariant: !premise, known: &known }, proof, patience()).is_ok()
    {
        let message = format!("`{}` is proved only because its premise never holds", problem.property.name);
        let warning = Diagnostic::warning(span, message).label(span, "false in every reachable state");
        session.warn(warning.help("the assertion says nothing about its conclusion; check the premise and the model"));
    }
}
