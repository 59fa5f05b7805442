//! `fired(label)`: a history variable of the assertion's observer, so the module itself gains no state.

use super::{Fallible, Lowerer};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::sal::tree::Symbol;
use crate::ir::{Action, Command, OrderedMap, Role, Sort, System, Term, Var};

/// The labels that a formula asks about, each with its variable and its first mention.
pub type History = OrderedMap<Symbol, (Var, Span)>;

impl Lowerer<'_> {
    pub(super) fn fired(&mut self, label: &Symbol, span: Span) -> Fallible<Term> {
        let Some(history) = &mut self.history else {
            return Err(Diagnostic::error(span, "`fired` has a meaning only in the formula of an assertion").into());
        };
        let (var, _) =
            history.entry(label.clone()).or_insert_with(|| (Var::new(format!("fired({label})"), Sort::Bool), span));
        Ok(Term::var(*var))
    }

    /// Makes `observer` keep the history that the formula just lowered has asked for.
    pub(super) fn keep_history(&mut self, system: &System, observer: &mut System) -> Fallible<()> {
        let Some(history) = self.history.take().filter(|history| !history.is_empty()) else { return Ok(()) };
        let commands = system.step.commands();
        let labelled = || {
            commands.iter().filter_map(|(fires, command)| Some((command.origin.as_ref()?.label.as_deref()?, *fires)))
        };
        let mut updates = Vec::new();
        for (label, (var, span)) in &history {
            let fires: Vec<Term> = labelled().filter(|(own, _)| *own == &**label).map(|(_, fires)| fires).collect();
            if fires.is_empty() {
                let error = Diagnostic::error(*span, format!("no transition of this module has the label `{label}`"));
                return Err(error.suggest(label, labelled().map(|(own, _)| own)).into());
            }
            observer.declare(*var, Role::State, None);
            updates.push((*var, Some(Term::any(fires))));
        }
        let start = history.values().map(|(var, _)| (*var, Some(Term::bool(false))));
        observer.init = Action::Command(Command::assigning(start, Term::bool(true)));
        observer.step = Action::Command(Command::assigning(updates, Term::bool(true)));
        Ok(())
    }
}
