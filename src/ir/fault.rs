//! Faults: values outside their types, indices out of range and zero divisors.
//!
//! A step that would leave a type does not exist, so such a fault is defined on *relaxed* steps and initial
//! states. These are as real ones, except that a variable that is assigned or defined by an equation may leave its
//! type. A type predicate that also covers a freely chosen variable stays in force, since it limits the choice.

use super::{Action, Map, Rewriter, Role, System, Term, Update, Var};
use crate::diagnostic::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// Names the variable.
    OutOfType(String),
    IndexOutOfRange,
    DivisionByZero,
    Overflow,
    /// A loop goes on past the rounds that were modelled. It always rests on a `Guess`, so it is never a violation.
    UnboundedLoop,
}

impl FaultKind {
    /// The name of its result, and what happened.
    pub fn describe(&self) -> (&'static str, String) {
        match self {
            FaultKind::OutOfType(name) => ("value out of type", format!("`{name}` would get a value outside its type")),
            FaultKind::IndexOutOfRange => ("index out of range", "this index is outside the array".into()),
            FaultKind::DivisionByZero => ("division by zero", "this divisor is zero".into()),
            FaultKind::Overflow => ("overflow", "the result does not fit its signed type".into()),
            FaultKind::UnboundedLoop => ("unbounded loop", "this loop may not end".into()),
        }
    }
}

/// An operation that is a fault whenever `condition` holds. The condition includes that it is evaluated at all.
#[derive(Clone, Debug)]
pub struct Hazard {
    pub kind: FaultKind,
    pub span: Span,
    pub condition: Term,
}

/// Where a fault's condition is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// In a relaxed initial state.
    Initial,
    /// In a reachable state.
    State,
    /// On a relaxed step from a reachable state.
    Step,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub stage: Stage,
    pub hazard: Hazard,
}

impl System {
    /// Every fault that the ranges of the variables do not rule out.
    pub fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        let mut add = |stage, hazard: &Hazard, acts: Term| {
            let condition = acts & hazard.condition;
            if !condition.is_false() {
                faults.push(Fault { stage, hazard: Hazard { condition, ..hazard.clone() } });
            }
        };
        let always = Term::bool(true);
        self.hazards.iter().for_each(|hazard| add(Stage::State, hazard, always));
        for (stage, action) in [(Stage::Initial, &self.init), (Stage::Step, &self.step)] {
            for (fires, command) in action.commands() {
                for hazard in &command.guard_hazards {
                    let on_state = stage == Stage::Step && self.is_of_state(hazard.condition);
                    add(if on_state { Stage::State } else { stage }, hazard, always);
                }
                command.hazards.iter().for_each(|hazard| add(stage, hazard, fires));
            }
            self.type_hazards(stage, action).iter().for_each(|hazard| add(stage, hazard, always));
        }
        faults
    }

    fn type_hazards(&self, stage: Stage, action: &Action) -> Vec<Hazard> {
        let mut predicates = Map::<Var, Vec<Term>>::default();
        for predicate in &self.types {
            let read = if stage == Stage::Step { predicate.primed() } else { *predicate };
            predicate.current_vars().iter().for_each(|var| predicates.entry(*var).or_default().push(read));
        }
        let mut hazards = Vec::new();
        let mut add = |var: Var, value: Term, acts: Term, span: Option<Span>| {
            let typed = Term::all(predicates.get(&var).into_iter().flatten().copied());
            let typed = if var.always_admits(value) { typed } else { typed & var.admits(value) };
            if let Some(span) = span.filter(|_| !typed.is_true()) {
                hazards.push(Hazard { kind: FaultKind::OutOfType(var.name().into()), span, condition: acts & !typed });
            }
        };
        for (var, updates) in action.writers() {
            for (fires, Update { value, span, .. }) in updates {
                value.iter().for_each(|value| add(var, *value, fires, *span));
            }
        }
        let mut priming = Rewriter::priming();
        for (var, value) in self.definitions() {
            let value = if stage == Stage::Step { priming.rewrite(value) } else { value };
            add(var, value, Term::bool(true), self.variables[&var].span);
        }
        hazards
    }

    /// The `types` as they hold on a relaxed step (over the next state) or in a relaxed initial state.
    pub fn relaxed_types(&self, stage: Stage) -> Vec<Term> {
        let initial = stage == Stage::Initial;
        let writers = if initial { self.init.writers() } else { self.step.writers() };
        let written = |var: Var, by_equation: bool| {
            let updates = writers.get(&var).into_iter().flatten();
            Term::any(updates.filter(|(_, update)| update.value.is_some() == by_equation).map(|(fires, _)| *fires))
        };
        let chosen = |var: Var| match self.variables[&var].role {
            Role::Input | Role::Choice => Term::bool(true),
            Role::State if initial => !written(var, true),
            Role::State => written(var, false),
            Role::Constant | Role::Defined(_) => Term::bool(false),
        };
        let relax = |predicate: &Term| {
            let read = if initial { *predicate } else { predicate.primed() };
            let vars = predicate.current_vars().into_iter();
            if predicate.has_current() { Term::any(vars.map(chosen)).implies(read) } else { read }
        };
        self.types.iter().map(relax).collect()
    }
}
