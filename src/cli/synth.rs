//! `synth`: the values of the symbolic constants for which an assertion holds.
//!
//! The portfolio is asked about all values that are not yet known to be bad, and each counterexample excludes more.
//! The region that is reported is the very constraint under which the checker confirmed the proof.

use std::rc::Rc;
use std::time::Duration;

use super::assertions::Method;
use super::faults::FaultSearch;
use super::problem::{Model, Problem, Safety};
use super::session::Session;
use super::{Failure, rejected, undecided};
use crate::diagnostic::Diagnostic;
use crate::engine::portfolio::{self, Decision, Pool};
use crate::engine::{Budget, Claim, Synthesis, parameters, shrink};
use crate::evidence::{Rejection, check_violation};
use crate::ir::{Proof, System, Term, Trace};
use crate::report::{Kind, Outcome, Verdict};
use crate::solver::{Deadline, Stop};

/// Without `--timeout`, the exact region is sought this long before a smaller one will do.
const PATIENCE: Duration = Duration::from_secs(60);
const TIDYING: Duration = Duration::from_millis(300);

enum Answer {
    /// With the model under the region's constraint.
    Holds(Box<Outcome>, Rc<Model>),
    Fails(Trace),
    Open(Stop),
}

struct Search<'a> {
    session: &'a Session,
    problem: &'a Problem,
    safety: Safety,
    synthesis: Synthesis,
    /// The region only shrinks, so these stay true.
    pool: Pool,
}

pub fn synth(session: &mut Session, no_faults: bool) -> Result<(), Failure> {
    let target = session.only_assertion()?;
    let assertion = session.assertion(&target)?;
    let model = Model::new(assertion.system.clone()).observed_by(&assertion.property.observer);
    let problem = Problem::new(target, assertion.property, model);
    let refuse = |cause: &str| Diagnostic {
        span: problem.property.span,
        ..Diagnostic::usage(format!("`synth` cannot take `{}`: {cause}", problem.property.name))
    };
    let safety =
        problem.safety().filter(|safety| safety.complete).ok_or_else(|| refuse("it is not a safety property"))?;
    if parameters(&problem.model.system).is_empty() {
        let help = "declare a constant with a type and no value, or run `saltus prove`";
        return Err(refuse("its model has no symbolic constant").help(help).into());
    }
    let slot = session.plan(&problem.property.name, Kind::Assertion);
    session.work_on(slot);
    let synthesis = Synthesis::new(&safety.goal);
    let (outcome, model) = Search { session, problem: &problem, safety, synthesis, pool: Pool::default() }.run()?;
    session.settle(slot, outcome);
    let faults = model
        .filter(|_| !no_faults)
        .and_then(|model| FaultSearch::plan(session, &model, [].into_iter(), Method::Prove));
    faults.map_or(Ok(()), |mut faults| faults.finish(session, Method::Prove))
}

impl Search<'_> {
    /// Also gives the model within the region, if there is one.
    fn run(&mut self) -> Result<(Outcome, Option<Rc<Model>>), Failure> {
        let deadline = Deadline::after(self.session.deadline.remaining().map_or(PATIENCE, |left| left.mul_f32(0.6)));
        let mut witness = None;
        let stop = loop {
            let region = match self.synthesis.region(deadline) {
                Ok(region) => region,
                Err(stop) => break stop,
            };
            if let Some(trace) = witness.clone().filter(|_| region.is_false()) {
                let outcome = self.problem.violated(self.session, trace, false)?;
                return Ok((self.with_region(outcome, region, true), None));
            }
            let counterexample = match self.ask(region, deadline)? {
                Answer::Holds(outcome, model) => return Ok((self.with_region(*outcome, region, true), Some(model))),
                Answer::Fails(trace) => trace,
                Answer::Open(stop) => break stop,
            };
            let mut witnesses = Vec::new();
            let excluded = self.synthesis.exclude(&counterexample, &mut witnesses, deadline);
            witness = witness.or(witnesses.first().cloned());
            let replay = |trace| check_violation(&self.problem.model.system, &self.problem.property, trace).map(drop);
            match witnesses.into_iter().try_for_each(replay).and(excluded.map_err(Rejection::from)) {
                Ok(()) => {}
                Err(Rejection::Undecided(stop)) => break stop,
                Err(other) => return Ok((rejected(other)?, None)),
            }
        };
        self.settle_for_less(stop)
    }

    /// A region that is only known to be safe, after the search for the exact one has ended with `stop`.
    fn settle_for_less(&mut self, stop: Stop) -> Result<(Outcome, Option<Rc<Model>>), Failure> {
        let deadline = self.session.deadline;
        if let Ok(mut region) = self.synthesis.cautious_region(deadline) {
            while let Some(formula) =
                self.synthesis.formula(&region, deadline).ok().filter(|formula| !formula.is_false())
            {
                match self.ask(formula, deadline)? {
                    Answer::Holds(outcome, model) => {
                        return Ok((self.with_region(*outcome, formula, false), Some(model)));
                    }
                    Answer::Fails(trace) => region.exclude(&trace.states[0]),
                    Answer::Open(_) => break,
                }
            }
        }
        Ok((undecided(stop).advising("give some of the constants values with `--set`"), None))
    }

    fn ask(&mut self, region: Term, deadline: Deadline) -> Result<Answer, Failure> {
        let within = System { constraints: region.conjuncts(), ..System::default() };
        let safety = Safety::new(self.problem, self.safety.model.observed_by(&within), self.safety.invariant, true);
        let (mut settings, budget) = (self.session.portfolio(&[]), Budget::default().until(deadline));
        // A set of states would need a check of its own.
        settings.without("smc");
        Ok(match portfolio::decide(&safety.goal, &mut self.pool, &settings, &budget) {
            Decision::Claimed { engine, claim: Claim::Holds(proof) } => {
                let model = self.problem.model.observed_by(&within);
                Answer::Holds(Box::new(model.unless_vacuous(self.confirm(&safety, proof)?).by(engine)), model)
            }
            Decision::Claimed { claim: Claim::Fails { trace, .. }, .. } => Answer::Fails(trace),
            Decision::Claimed { claim, .. } => {
                return Err(Failure::Internal(format!("the portfolio ended with {claim:?}")));
            }
            Decision::Open(stop) => Answer::Open(stop),
            Decision::Crashed(message) => return Err(Failure::Internal(message)),
        })
    }

    fn confirm(&self, safety: &Safety, proof: Proof) -> Result<Outcome, Failure> {
        let proof = shrink(&safety.goal, proof, Deadline::after(TIDYING * 2), || Deadline::after(TIDYING)).proof;
        let lemmas = proof.lemmas.iter().map(|lemma| self.session.program.show(&safety.model.system, *lemma)).collect();
        let outcome = safety.proved(proof, self.session.jobs())?;
        Ok(if outcome.checked { Outcome { lemmas, ..outcome } } else { outcome })
    }

    fn with_region(&self, mut outcome: Outcome, region: Term, exact: bool) -> Outcome {
        if matches!(outcome.verdict, Verdict::Proved | Verdict::Violated) {
            let text = self.session.program.show(&self.problem.model.system, region);
            outcome.notes.push(match region.as_bool() {
                Some(true) => "it holds for all values of the constants".into(),
                Some(false) => "it holds for no values of the constants".into(),
                None if exact => format!("it holds exactly when {text}"),
                None => format!("it holds when {text}, and perhaps for other values too"),
            });
            outcome.extra.extend([("region".into(), text.into()), ("exact".into(), exact.into())]);
        }
        outcome
    }
}
