//! An observer that counts how often all the fairness conditions of a monitor have come round (k-liveness).
//!
//! A run that violates the monitored formula makes the count grow for ever, so any bound on it is a proof.

use crate::ir::{Action, Command, Interval, Role, Sort, System, Term, Var};

pub struct FairnessCounter {
    pub observer: System,
    pub rounds: Term,
}

impl FairnessCounter {
    pub fn new(fairness: &[Term]) -> FairnessCounter {
        let rounds = Var::integer("monitor_rounds", Interval { low: Some(0.into()), high: None });
        let seen: Vec<Var> = (0..fairness.len()).map(|at| Var::new(format!("monitor_seen_{at}"), Sort::Bool)).collect();
        let met: Vec<Term> = seen.iter().zip(fairness).map(|(seen, fair)| Term::var(*seen) | *fair).collect();
        let all_met = Term::all(met.iter().copied());
        let counted = all_met.ite(Term::var(rounds) + Term::number(1), Term::var(rounds));

        let mut observer = System::default();
        seen.iter().chain([&rounds]).for_each(|var| observer.declare(*var, Role::State, None));
        let start = seen.iter().map(|seen| (*seen, Some(Term::bool(false)))).chain([(rounds, Some(Term::number(0)))]);
        let step =
            seen.iter().zip(met).map(|(seen, met)| (*seen, Some(met & !all_met))).chain([(rounds, Some(counted))]);
        observer.init = Action::Command(Command::assigning(start, Term::bool(true)));
        observer.step = Action::Command(Command::assigning(step, Term::bool(true)));
        FairnessCounter { observer, rounds: Term::var(rounds) }
    }
}
