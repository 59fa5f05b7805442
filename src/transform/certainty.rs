//! When a value does not depend on what a tester cannot set: a hidden input, or hidden state with no initial value.
//!
//! Each state variable that such a value can flow into gets a Boolean that says whether it has stayed clear of them.

use crate::ir::{Action, Command, OrderedMap, Role, Sort, State, System, Taint, Term, Update, Var};

pub struct Certainty<'a> {
    taint: Taint<'a>,
    /// For a state variable, whether it is certain.
    shadows: OrderedMap<Var, Var>,
}

impl<'a> Certainty<'a> {
    /// With the observer that keeps the shadows, and allows only steps that are certain to be possible.
    /// `None` if all is certain.
    pub fn new(system: &'a System) -> Option<(Certainty<'a>, System)> {
        let (sources, unset) = system.hidden_unknowns();
        if sources.is_empty() && unset.is_empty() {
            return None;
        }
        let shadows: OrderedMap<Var, Var> =
            system.with_role(Role::State).map(|var| (var, Var::new("\"is certain\"", Sort::Bool))).collect();
        let doubts = shadows.iter().map(|(var, shadow)| (*var, !Term::var(*shadow)));
        let doubts: OrderedMap<Var, Term> = doubts.chain(sources.into_iter().map(|var| (var, true.into()))).collect();
        let mut certainty = Certainty { taint: Taint::new(system, move |var| doubts.get(&var).copied()), shadows };
        let (mut observer, starts, steps) = (System::default(), system.init.writers(), system.step.writers());
        let [mut init, mut step] = [Vec::new(), Vec::new()];
        for (var, shadow) in certainty.shadows.clone() {
            observer.declare(shadow, Role::State, None);
            init.push((shadow, Some(certainty.written(starts.get(&var), Term::bool(!unset.contains(&var))))));
            step.push((shadow, Some(certainty.written(steps.get(&var), Term::var(shadow)))));
        }
        let is_possible = certainty.of(Term::all(system.step.conditions()));
        observer.init = Action::Command(Command::assigning(init, Term::bool(true)));
        observer.step = Action::Command(Command::assigning(step, is_possible));
        Some((certainty, observer))
    }

    /// Gives the shadows their values.
    pub fn annotate(&self, state: &mut State, is_certain: impl Fn(Var) -> bool) {
        state.extend(self.shadows.iter().map(|(var, shadow)| (*shadow, is_certain(*var).into())));
    }

    fn written(&mut self, updates: Option<&Vec<(Term, &Update)>>, otherwise: Term) -> Term {
        updates.into_iter().flatten().fold(otherwise, |rest, (fires, update)| {
            fires.ite(update.value.map_or(Term::bool(true), |value| self.of(value)), rest)
        })
    }

    pub fn of(&mut self, term: Term) -> Term {
        !self.taint.of(term)
    }
}
