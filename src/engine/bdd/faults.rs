//! Faults of the reachable states and of the steps out of them.

use super::Smc;
use crate::ir::{Fault, Role, Stage, Term, Trace, Var};
use crate::solver::Stop;
use crate::transform::FaultProbe;

impl Smc {
    /// A shortest trace to each of the faults that is reachable. Faults of the initialisation are left out.
    pub fn faults(&mut self, faults: &[Fault]) -> Result<Vec<(Fault, Trace)>, Stop> {
        let model = self.reach.model.clone();
        let system = model.system();
        let is_finite = |var: &Var| var.value_count().is_some();
        let mut suspects = Vec::new();
        for fault in faults.iter().filter(|fault| fault.stage != Stage::Initial) {
            // Most faults are ruled out before asking whether the rest of the step is possible.
            let condition = fault.hazard.condition;
            let choices = condition.current_vars().into_iter().filter(|var| system.variables[var].role == Role::Choice);
            let choices: Vec<Var> = choices.collect();
            let reached = self.reach.all()?;
            let cheap = !condition.has_next() && choices.iter().all(is_finite);
            if !cheap || !model.where_possible(condition, &choices, &reached)?.is_empty()? {
                suspects.push(fault.clone());
            }
        }
        let probe = FaultProbe::running(system, &suspects);
        let guesses: Vec<Var> = probe.observer.variables.keys().copied().collect();
        let mut found = Vec::new();
        for (fault, strikes) in &probe.faults {
            let (strikes, free) = finite_guess(*strikes, &guesses);
            let target = model.where_possible(strikes, &free, &self.reach.all()?)?;
            let Some(path) = self.reach.path_to(&[target], &self.budget)? else { continue };
            let mut trace = model.trace(&path, None)?;
            let last = trace.steps();
            trace.states[last].extend(guesses.iter().map(|var| (*var, var.any_value())));
            trace.states[last].extend(model.values_for(strikes, &free, &path[last])?.unwrap_or_default());
            found.push((fault.clone(), probe.explain(fault.stage, trace)?));
        }
        Ok(found)
    }
}

/// The formula with each guess of an infinite type fixed to one value, and the other guesses that it reads.
fn finite_guess(strikes: Term, guesses: &[Var]) -> (Term, Vec<Var>) {
    let read = strikes.current_vars();
    let (free, infinite): (Vec<Var>, Vec<Var>) =
        guesses.iter().filter(|var| read.contains(*var)).partition(|var| var.value_count().is_some());
    let fixed =
        |term: Term| term.as_var().filter(|var| infinite.contains(var)).map(|var| Term::constant(var.any_value()));
    (strikes.rewrite(fixed), free)
}
