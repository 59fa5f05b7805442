//! Integer variables that a faulty step may give a fraction.
//!
//! Comparisons of integers are normalised, so `x' < 1` is `x' <= 0`, and the two differ on the very step that is the
//! fault. Where such a new value is read, the variable becomes a real whose type says that it is an integer.

use super::assignment::Effects;
use super::system::Built;
use super::value::Env;
use super::variable::Free;
use super::{Fallible, Lowerer};
use crate::frontend::sal::tree::{Command, Expr, ExprKind};
use crate::ir::{Action, Op, Rewriter, Set, Sort, System, Term, Update, Var};

/// Variables by name, which is all that two lowerings of a module share.
type Names = Set<&'static str>;

impl Lowerer<'_> {
    /// Calls `build` once, unless the module may give an integer a fraction.
    pub(super) fn with_exact_fractions(&mut self, build: impl Fn(&mut Self) -> Fallible<Built>) -> Fallible<Built> {
        let rebuild = |this: &mut Self, widened: Names| {
            this.widened = widened;
            build(this)
        };
        let (mut built, mut kept, mut tried) = (build(self)?, Names::default(), Names::default());
        loop {
            let suspects = &(&given_fractions(&built.system) | &self.hidden_fractions) - &tried;
            if suspects.is_empty() {
                return Ok(built);
            }
            // Only now is it safe to look for reads, since `2 * x' = 1` folds to `FALSE` for an integer.
            let read = &read_when_new(&rebuild(self, &kept | &suspects)?.system) & &suspects;
            if read.is_empty() {
                return Ok(built);
            }
            tried.extend(suspects);
            kept.extend(read);
            built = rebuild(self, kept.clone())?;
        }
    }

    /// The guard of `command` is false of integers, but may hold of the fraction that the command assigns.
    pub(super) fn look_behind_guard(&mut self, command: &Command, env: &Env, primed: bool) {
        if primed && !command.guard.as_ref().is_some_and(has_prime) {
            return;
        }
        let mut effects = Effects::default();
        // What fails here is no error, since the command may well be dead.
        _ = self.locally(|this| this.quietly(|this| this.effects(&command.assignments, env, primed, &mut effects)));
        self.hidden_fractions.extend(fractions(effects.resolve(primed, &[]).0.iter().filter_map(assigned)));
    }

    pub(super) fn widen(&mut self, free: Free) -> Free {
        let narrow = free.vars().into_iter().filter(|var| var.sort() == Sort::Int && self.widened.contains(var.name()));
        let narrow: Vec<Var> = narrow.collect();
        if narrow.is_empty() {
            return free;
        }
        let (mut renaming, mut integral) = (Rewriter::substitution(), Vec::new());
        for var in narrow {
            let real = Var::new(var.name(), Sort::Real);
            renaming.bind(Term::var(var), Term::var(real));
            integral.push(var.admits(Term::var(real)));
            if let Some(leaf) = self.cache.leaves.remove(&var) {
                self.cache.leaves.insert(real, leaf);
            }
        }
        let typed = renaming.rewrite(free.typed) & Term::all(integral);
        Free { value: free.value.map(&mut |term| renaming.rewrite(term)), typed, ..free }
    }
}

fn given_fractions(system: &System) -> Names {
    let commands = system.init.commands().into_iter().chain(system.step.commands());
    fractions(commands.flat_map(|(_, command)| &command.updates).filter_map(assigned).chain(system.definitions()))
}

fn assigned(update: &Update) -> Option<(Var, Term)> {
    Some((update.var, update.value?))
}

fn fractions(equations: impl Iterator<Item = (Var, Term)>) -> Names {
    let is_fraction = |(var, value): &(Var, Term)| var.sort() == Sort::Int && value.sort() == Sort::Real;
    equations.filter(is_fraction).map(|(var, _)| var.name()).collect()
}

fn has_prime(expr: &Expr) -> bool {
    matches!(*expr.kind, ExprKind::State { primed: true, .. }) || expr.any_child(has_prime)
}

/// The variables that are read in the state that a step or the initialisation is still making.
fn read_when_new(system: &System) -> Names {
    let mut read = Names::default();
    let in_states = system.definitions().map(|(_, value)| value).chain(system.constraints.iter().copied());
    Term::walk(in_states.chain(terms_in(&system.init)), |term| {
        read.extend(term.as_var().map(Var::name));
        term.has_current()
    });
    Term::walk(terms_in(&system.step), |term| {
        if let Op::Next(var) = term.op() {
            read.insert(var.name());
        }
        term.has_next()
    });
    read
}

fn terms_in(action: &Action) -> impl Iterator<Item = Term> {
    action.commands().into_iter().flat_map(|(_, command)| command.terms())
}
