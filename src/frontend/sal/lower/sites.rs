//! Visits to the sites of a model. Like hazards, they get the conditions of the enclosing tests on their way out.
//!
//! A guard counts as true only on a step on which its command fires. Otherwise no test would show what it lets through.

use super::value::Env;
use super::{Fallible, Lowerer};
use crate::diagnostic::Span;
use crate::frontend::recorder::{Form, Logical};
use crate::frontend::sal::tree::{self, Binary, Expr, ExprKind, Step};
use crate::ir::{OrderedMap, SiteKind, Stage, System, Term, Visit};

/// Whether it calls a function, or has a divisor or an index that is not a literal.
fn may_lack_value(expr: &Expr) -> bool {
    let is_risky = match &*expr.kind {
        ExprKind::Access(function, Step::Apply(_)) if matches!(*function.kind, ExprKind::Constant(_)) => true,
        ExprKind::Binary(Binary::Divide | Binary::Div | Binary::Mod, _, operand)
        | ExprKind::Access(_, Step::Apply(operand)) => !matches!(*operand.kind, ExprKind::Number(_)),
        _ => false,
    };
    is_risky || expr.any_child(may_lack_value)
}

impl Logical for Expr {
    fn span(&self) -> Span {
        self.span
    }

    fn skips(&self) -> bool {
        matches!(&*self.kind, ExprKind::Binary(_, _, right) if may_lack_value(right))
    }

    fn form(&self) -> Form<'_, Expr> {
        match &*self.kind {
            ExprKind::Not(operand) => Form::Not(operand),
            ExprKind::Binary(operator, left, right) => Form::Binary(*operator, left, right),
            _ => Form::Other,
        }
    }
}

impl Lowerer<'_> {
    /// Evaluates, and takes out the visits. Those that differ only in when they happen become one.
    pub(super) fn visiting<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<(T, Vec<Visit>)> {
        let mark = self.recorder.visits.len();
        let result = evaluate(self);
        let mut merged = OrderedMap::<_, Visit>::default();
        for visit in self.recorder.visits.drain(mark..) {
            let key = (visit.site.key(), visit.values.clone());
            merged.entry(key).and_modify(|known| known.reach = known.reach | visit.reach).or_insert(visit);
        }
        Ok((result?, merged.into_values().collect()))
    }

    /// Evaluates what is no code of the model, such as a type or a set to choose from.
    pub(super) fn unrecorded<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        self.visiting(evaluate).map(|(result, _)| result)
    }

    /// A constant has settled a connective, but a decision still needs the values of the other operands.
    pub(super) fn note_conditions(&mut self, operands: &[&Expr], env: &Env) -> Fallible<()> {
        let is_on = self.recorder.is_on;
        let mut total = operands.iter().filter(|operand| is_on && !may_lack_value(operand));
        total.try_for_each(|operand| self.quietly(|this| this.term(operand, env)).map(drop))
    }

    /// `visits` were made in the guard. Gives those that count if the command fires, and `system` gets the others.
    pub(super) fn guard_visits(
        &self,
        command: &tree::Command,
        (belongs, guard): (Term, Term),
        visits: Vec<Visit>,
        primed: bool,
        system: &mut System,
    ) -> Vec<Visit> {
        if !self.recorder.is_on {
            return Vec::new();
        }
        let body = Some(command.span);
        let mut on_firing: Vec<Visit> = visits.iter().map(|visit| visit.only_if(guard)).collect();
        on_firing.push(Visit::new(command.span, SiteKind::Statement, None, guard));
        let is_literal = |test: &&Expr| guard.is_true() && matches!(*test.kind, ExprKind::Constant(_));
        let Some(test) = command.guard.as_ref().filter(|test| !is_literal(test)) else {
            on_firing.push(Visit::new(command.span, SiteKind::Branch("fires"), body, guard));
            return on_firing;
        };
        on_firing.push(Visit::new(test.span, SiteKind::Branch("lets its command fire"), body, guard));
        let refusal = Visit::new(test.span, SiteKind::Branch("is false"), None, belongs);
        let is_on_step = |term: Term| !system.is_of_state(term);
        // No step may exist, but what the guard asks of the state alone can already refuse one.
        let refuses = !Term::all(guard.conjuncts().into_iter().filter(|part| !is_on_step(*part)));
        let refused =
            visits.iter().chain([&refusal]).map(|visit| visit.only_if(!guard)).chain([refusal.only_if(refuses)]);
        let staged = |visit: Visit| match primed {
            false => (Stage::Initial, visit),
            true if visit.terms().any(is_on_step) => (Stage::Step, visit),
            true => (Stage::State, visit),
        };
        system.visits.extend(refused.map(staged).collect::<Vec<_>>());
        // Every site is listed, even if this command is left out as one that cannot fire.
        system.visits.extend(on_firing.iter().map(|visit| (Stage::State, visit.only_if(Term::bool(false)))));
        on_firing
    }
}
