//! LTL: a bad prefix is a reachable state of the product with one monitor, and a lasso a fair cycle with another.

use std::rc::Rc;

use super::fixpoint::{closure, endless, fair_hull};
use super::paths::{Direction, Run, connect, lasso};
use super::{Closure, Finding, Smc};
use crate::ir::{Map, Modality, Op, Term};
use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::Model;
use crate::transform::{LassoMonitor, PrefixMonitor};

impl Smc {
    pub(super) fn ltl(&mut self, formula: Term) -> Result<Finding, Exhausted> {
        let mut closures = Vec::new();
        let mut liveness = Vec::new();
        for part in separate(formula) {
            let monitor = PrefixMonitor::new(part);
            // With no dead end, a bad prefix goes on to a lasso.
            if monitor.complete || self.has_dead_end()? {
                let product = Rc::new(self.model.observed_by(&monitor.observer)?);
                let states = self.reachable_in(&product, part)?;
                let violated = product.space().formula(monitor.violated);
                if states.meets(&violated)? {
                    return self.fails(
                        connect(&product, product.initial(), &product.space().manager().constant(true), &violated)?
                            .into(),
                        false,
                    );
                }
                closures.push(Closure { model: product, states, invariant: !monitor.violated });
            }
            if !monitor.complete {
                liveness.push(part);
            }
        }
        if liveness.is_empty() {
            return Ok(Finding::Closed(closures));
        }
        for part in liveness {
            if let Some(run) = self.violating_lasso(part)? {
                return self.fails(run, false);
            }
        }
        let reached = self.reached()?;
        let all_end = self.has_dead_end()? && endless(&self.model, Direction::Backward, reached)?.is_empty()?;
        Ok(if all_end { Finding::NoInfiniteRun } else { Finding::Holds })
    }

    /// Where the search for a violation of `formula` may start. Starting everywhere saves finding the states again.
    fn starts(&mut self, product: &Model, formula: Term) -> Result<Bdd, Exhausted> {
        let anywhere = !formula.is_timed() && persists(formula, true, &mut Map::default());
        Ok(if anywhere { product.observer_started_in(&self.reached()?) } else { product.initial().clone() })
    }

    fn reachable_in(&mut self, product: &Model, formula: Term) -> Result<Bdd, Exhausted> {
        let everywhere = product.space().manager().constant(true);
        closure(product, Direction::Forward, self.starts(product, formula)?, &everywhere)
    }

    fn violating_lasso(&mut self, formula: Term) -> Result<Option<Run>, Exhausted> {
        let monitor = LassoMonitor::new(formula);
        let product = self.model.observed_by(&monitor.observer)?;
        let reached = self.reachable_in(&product, formula)?;
        let fair: Vec<Bdd> = monitor.fairness.iter().map(|condition| product.space().formula(*condition)).collect();
        // Forwards first: that drops at once the states in which the monitor still waits.
        let after_cycles = fair_hull(&product, Direction::Forward, reached.clone(), &fair)?;
        if after_cycles.is_empty()? {
            return Ok(None);
        }
        let hull = fair_hull(&product, Direction::Backward, after_cycles, &fair)?;
        let mut run = Run::from(connect(&product, product.initial(), &reached, &hull)?);
        let entry = run.states[run.states.len() - 1].clone();
        run.extend(lasso(&product, &entry, &hull, &fair)?);
        Ok(Some(run))
    }
}

/// Formulas whose conjunction is `formula`. Each gets a monitor of its own, which is far cheaper than one for all.
fn separate(formula: Term) -> Vec<Term> {
    match (formula.op(), formula.args()) {
        (Op::And, parts) if formula.is_temporal() => parts.iter().flat_map(|part| separate(*part)).collect(),
        (Op::Temporal(path, modality @ Modality::Always), &[body]) => {
            separate(body).into_iter().map(|part| Term::temporal(*path, *modality, &[part])).collect()
        }
        _ => vec![formula],
    }
}

/// Whether the truth value, if the formula has it on a run, is sure to stay on every suffix of the run.
fn persists(formula: Term, truth: bool, known: &mut Map<(Term, bool), bool>) -> bool {
    if let Some(known) = known.get(&(formula, truth)) {
        return *known;
    }
    let result = match (formula.op(), formula.args()) {
        (Op::Not, &[inner]) => persists(inner, !truth, known),
        (Op::And | Op::Or, parts) => parts.iter().all(|part| persists(*part, truth, known)),
        (Op::Temporal(_, modality @ (Modality::Always | Modality::Eventually)), &[body]) => {
            (*modality == Modality::Always) == truth || persists(body, truth, known)
        }
        _ => false,
    };
    known.insert((formula, truth), result);
    result
}
