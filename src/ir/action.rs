//! Guarded commands and their composition.
//!
//! One rule stands for every language's frame conditions: in a step, a `Role::State` variable keeps its value
//! unless a command that fires writes it. In the initial state, what no command writes is free.

use super::{Hazard, Interval, OrderedMap, Term, Var, Visit};
use crate::diagnostic::Span;

/// Longer choices are nested, so that every selector is small enough to be encoded in Booleans.
const MOST_OPTIONS: usize = 64;

#[derive(Clone, Debug)]
pub enum Action {
    Command(Command),
    /// Exactly one option acts: the one that the selector, a `Role::Choice` integer from 0, names.
    /// With no option, nothing can happen.
    OneOf {
        selector: Var,
        options: Vec<Action>,
    },
    /// All parts act at once. No two of them write the same variable.
    All(Vec<Action>),
}

/// In `System::init` the terms read only the initial state, with no `Op::Next`.
#[derive(Clone, Debug)]
pub struct Command {
    /// Absent for assignments that stand outside any guarded command.
    pub origin: Option<Origin>,
    pub guard: Term,
    /// At most one for each variable.
    pub updates: Vec<Update>,
    /// What the chosen values must satisfy. Their types need not be repeated here.
    pub relation: Term,
    /// What can go wrong in the guard, which is evaluated whether or not the command fires.
    pub guard_hazards: Vec<Hazard>,
    /// What can go wrong in the assignments, if the command fires.
    pub hazards: Vec<Hazard>,
    /// The sites that a run passes if the command fires.
    pub visits: Vec<Visit>,
}

/// How a trace names a command.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The module instance, such as `process[2]`.
    pub owner: String,
    pub label: Option<String>,
    /// The indices of a multi-command, by name: constants, or `Role::Choice` variables.
    pub indices: Vec<(String, Term)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Update {
    pub var: Var,
    /// The value assigned, which may be outside the type or even a real for an integer: that is a fault.
    /// `None` chooses any value of the type that meets the command's `relation`.
    pub value: Option<Term>,
    /// Absent in what a transformation adds, which never faults.
    pub span: Option<Span>,
}

impl Default for Action {
    fn default() -> Action {
        Action::All(Vec::new())
    }
}

impl Command {
    /// The guard, the relation and the values assigned.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.updates.iter().filter_map(|update| update.value).chain([self.guard, self.relation])
    }

    /// The updates that do more than keep a value.
    pub fn changes(&self) -> impl Iterator<Item = &Update> + Clone {
        self.updates.iter().filter(|update| update.value != Some(Term::var(update.var)))
    }

    /// An anonymous command that always fires, and gives each variable its value or, for `None`, a choice.
    pub fn assigning(updates: impl IntoIterator<Item = (Var, Option<Term>)>, relation: Term) -> Command {
        Command {
            origin: None,
            guard: Term::bool(true),
            updates: updates.into_iter().map(|(var, value)| Update { var, value, span: None }).collect(),
            relation,
            guard_hazards: Vec::new(),
            hazards: Vec::new(),
            visits: Vec::new(),
        }
    }
}

impl Action {
    /// Makes the selector, which `System::finish` declares.
    pub fn one_of(mut options: Vec<Action>) -> Action {
        if options.len() == 1 {
            return options.remove(0);
        }
        if options.len() > MOST_OPTIONS {
            let second_half = options.split_off(options.len() / 2);
            options = vec![Action::one_of(options), Action::one_of(second_half)];
        }
        let selector = Var::integer("command", Interval::new(0, options.len().saturating_sub(1)));
        Action::OneOf { selector, options }
    }

    pub fn requiring(self, relation: Term) -> Action {
        Action::All(vec![self, Action::Command(Command::assigning([], relation))])
    }

    /// Every command, with the condition on the selectors under which it fires.
    pub fn commands(&self) -> Vec<(Term, &Command)> {
        let mut commands = Vec::new();
        self.visit(Term::bool(true), &mut |acts, action| {
            if let Action::Command(command) = action {
                commands.push((acts, command));
            }
        });
        commands
    }

    /// Calls `visit` on every action of the tree, with the condition under which it acts.
    pub fn visit<'a>(&'a self, acts: Term, visit: &mut impl FnMut(Term, &'a Action)) {
        visit(acts, self);
        match self {
            Action::Command(_) => {}
            Action::All(parts) => parts.iter().for_each(|part| part.visit(acts, visit)),
            Action::OneOf { selector, options } => {
                for (position, option) in options.iter().enumerate() {
                    option.visit(acts & Term::var(*selector).equals(Term::number(position)), visit);
                }
            }
        }
    }

    /// For each variable that is written, its updates, each with the condition under which it takes effect.
    pub fn writers(&self) -> OrderedMap<Var, Vec<(Term, &Update)>> {
        let mut writers = OrderedMap::<Var, Vec<_>>::default();
        for (fires, command) in self.commands() {
            for update in &command.updates {
                writers.entry(update.var).or_default().push((fires, update));
            }
        }
        writers
    }

    /// What a variable's `updates` say of it: each equation holds if it takes effect, and in a step
    /// the value is kept if none does.
    pub fn effects(var: Var, updates: &[(Term, &Update)], initial: bool) -> Vec<Term> {
        let target = if initial { Term::var(var) } else { Term::next(var) };
        let equations = updates.iter().filter_map(|(fires, update)| Some(fires.implies(target.equals(update.value?))));
        let frame = Term::any(updates.iter().map(|(fires, _)| *fires)) | target.equals(Term::var(var));
        equations.chain([frame]).collect()
    }

    /// The guards and relations of the commands that fire hold, and no empty choice has to act.
    pub fn conditions(&self) -> Vec<Term> {
        let mut conditions = Vec::new();
        self.visit(Term::bool(true), &mut |acts, action| match action {
            Action::Command(command) => conditions.push(acts.implies(command.guard & command.relation)),
            Action::OneOf { options, .. } if options.is_empty() => conditions.push(!acts),
            _ => {}
        });
        conditions.retain(|condition| !condition.is_true());
        conditions
    }
}
