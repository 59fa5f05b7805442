//! Faults of the reachable states and of the steps out of them.

use super::Smc;
use crate::engine::Budget;
use crate::ir::{Term, Trace, Var};
use crate::solver::Stop;
use crate::solver::cudd::Bdd;
use crate::transform::FaultProbe;

pub struct FaultFindings {
    pub reached: Bdd,
    /// For each fault that can strike, a run to a state where it does, with the probe's guess in it.
    pub traces: Vec<Trace>,
    /// False if a guess of an infinite type was tried with only one value. Another may strike sooner.
    pub are_shortest: bool,
    /// For each other fault, a condition for it that no values of these variables meet in a reachable state.
    pub ruled_out: Vec<(Term, Vec<Var>)>,
    /// False if the search had to leave out some values of an infinite type.
    pub complete: bool,
}

impl Smc {
    /// `probe` is a running one.
    pub fn faults(&mut self, probe: &FaultProbe) -> Result<FaultFindings, Stop> {
        let (model, reached) = (self.model().clone(), self.reached()?);
        let complete = !model.inexact(&reached, Term::bool(true))?;
        let mut findings =
            FaultFindings { reached, traces: Vec::new(), are_shortest: true, ruled_out: Vec::new(), complete };
        let is_finite = |var: &Var| var.value_count().is_some();
        let guesses =
            |formula: Term| formula.current_vars().into_iter().filter(|var| probe.observer.variables.contains_key(var));
        for ((fault, strikes), local) in probe.faults.iter().zip(probe.local_conditions()) {
            // Most faults are ruled out before asking whether the rest of the step is possible.
            let condition = fault.hazard.condition;
            let choices: Vec<Var> =
                condition.current_vars().into_iter().filter(|var| model.system().is_choice(*var)).collect();
            if !model.covers(condition) {
                findings.complete = false;
                continue;
            }
            findings.complete &= !model.inexact_formula(&findings.reached, condition)?;
            if !condition.has_next() && model.where_possible(condition, &choices, &findings.reached)?.is_empty()? {
                findings.ruled_out.push((condition, choices));
                continue;
            }
            let near: Vec<Var> = guesses(local).collect();
            if local != *strikes
                && near.iter().all(is_finite)
                && model.covers(local)
                && model.where_possible(local, &near, &findings.reached)?.is_empty()?
            {
                findings.ruled_out.push((local, near));
                continue;
            }
            let (free, infinite): (Vec<Var>, Vec<Var>) = guesses(*strikes).partition(is_finite);
            findings.are_shortest &= infinite.is_empty();
            let fixed = |term: Term| term.as_var().filter(|var| infinite.contains(var)).map(Var::any_value);
            let strikes = strikes.rewrite(|term| fixed(term).map(Term::constant));
            let target = model.where_possible(strikes, &free, &findings.reached)?;
            let Some(path) = self.exploration.path_to(&[target], &Budget::default())? else {
                findings.complete &= infinite.is_empty();
                findings.ruled_out.push((strikes, free));
                continue;
            };
            let mut trace = model.trace(&path, None)?;
            let last = &mut trace.states[path.len() - 1];
            last.extend(probe.observer.variables.keys().map(|var| (*var, var.any_value())));
            last.extend(model.values_for(strikes, &free, &path[path.len() - 1])?.unwrap_or_default());
            findings.traces.push(trace);
        }
        findings.traces.sort_by_key(Trace::steps);
        Ok(findings)
    }
}
