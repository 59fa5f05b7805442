//! Transition systems and their properties.
//!
//! A state gives every variable but the choices a value that it admits, and satisfies the definitions, `types`
//! and `constraints`. A run starts in a state that `init` allows and goes on by `step`. Any state may be a dead end.

use std::rc::Rc;

use petgraph::prelude::DiGraphMap;

use super::{
    Action, Command, Hazard, Modality, Notation, Op, OrderedMap, OrderedSet, Path, Rewriter, Sort, Stage, State, Term,
    Value, Var, Visit,
};
use crate::diagnostic::Span;

#[derive(Clone, Debug, Default)]
pub struct System {
    /// As the source names it, such as `system` or `ring[3]`.
    pub name: String,
    /// After `finish`, a defined variable stands behind the defined variables that it reads.
    pub variables: OrderedMap<Var, Variable>,
    /// The conjuncts of variables' types that their sorts and ranges do not already say.
    pub types: Vec<Term>,
    /// Whatever else holds in every state: definitions by choice, assumptions, the types of constants.
    pub constraints: Vec<Term>,
    pub init: Action,
    pub step: Action,
    /// What can go wrong in definitions and constraints.
    pub hazards: Vec<Hazard>,
    /// The source's variables, for traces. What no signal mentions is hidden.
    pub signals: Vec<Signal>,
    /// Where the system allows more than the source does.
    pub guesses: Vec<Guess>,
    /// What the user has chosen to see in traces. No engine reads it.
    pub watched: Vec<Signal>,
    /// The milliseconds since the state before, if the language gives steps a duration. Only diagrams read it.
    pub elapsed: Option<Term>,
    /// The visits that belong to no command. Like those that do, they are recorded only on request.
    pub visits: Vec<(Stage, Visit)>,
    /// Holds from the state on in which a run has left what is modelled, such as the rounds of a loop.
    pub astray: Option<Term>,
}

/// An input that stands for a value that is not modelled, such as a sine. A proof holds whatever it is, but a
/// counterexample that depends on it shows nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guess {
    pub var: Var,
    /// What it stands for, as a noun phrase.
    pub reason: String,
    pub span: Span,
    /// On a step that meets this condition, the guess does no harm.
    pub avoided: Term,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub role: Role,
    /// The definition if there is one, else the declaration. Absent for what the source does not have.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A rigid variable: an uninterpreted constant.
    Constant,
    /// Free in every state, but for its type and the constraints. Unspecified values are inputs too.
    Input,
    /// Keeps its value unless a command writes it.
    State,
    /// Equal to this term in every state.
    Defined(Term),
    /// Belongs to a step or to the initialisation, and is no part of a state: a selector, or a command's index.
    /// Terms read it as `Op::Var`, and traces hold it in the state that the step leaves.
    Choice,
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub name: String,
    pub kind: SignalKind,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum SignalKind {
    Constant,
    Input,
    Output,
    Global,
    Local,
    Watched,
}

/// How a source value is made of terms.
#[derive(Clone, Debug)]
pub enum Shape {
    Scalar(Term),
    /// A word or an integer that is not written as its bare `Value`.
    Noted(Term, Notation),
    /// A record, tuple or finite array. Each part has the text that selects it, such as `.f`, `.1` or `[2]`.
    Parts(Vec<(String, Shape)>),
    /// A datatype: the tag's enumeration names the constructors, and `fields` holds the arguments of each.
    Variant {
        tag: Term,
        fields: Vec<Vec<Shape>>,
    },
}

impl SignalKind {
    /// Whether its values come from outside the model.
    pub fn is_fed(self) -> bool {
        matches!(self, SignalKind::Input | SignalKind::Constant)
    }
}

impl Variable {
    /// An input or a constant that the source does not have, such as an unspecified value.
    pub fn is_hidden(&self) -> bool {
        matches!(self.role, Role::Input | Role::Constant) && self.span.is_none()
    }
}

impl System {
    pub fn declare(&mut self, var: Var, role: Role, span: Option<Span>) {
        self.variables.insert(var, Variable { role, span });
    }

    /// Declares the selectors and sorts the definitions. A definition on a cycle is only an equation,
    /// so its variable becomes an input under a constraint. A front end calls this last.
    pub fn finish(mut self) -> System {
        let mut selectors = Vec::new();
        for action in [&self.init, &self.step] {
            action.visit(Term::bool(true), &mut |_, action| {
                if let Action::OneOf { selector, .. } = action {
                    selectors.push(*selector);
                }
            });
        }
        selectors.into_iter().for_each(|selector| self.declare(selector, Role::Choice, None));

        let definitions: OrderedMap<Var, Term> = self.definitions().collect();
        let (mut defined, others): (OrderedMap<_, _>, _) =
            self.variables.drain(..).partition(|(var, _)| definitions.contains_key(var));
        self.variables = others;
        for (var, on_cycle) in dependency_order(&definitions, Term::var) {
            let Some(mut variable) = defined.swap_remove(&var) else { continue };
            if on_cycle {
                variable.role = Role::Input;
                self.constraints.push(Term::var(var).equals(definitions[&var]));
            }
            self.variables.insert(var, variable);
        }
        self
    }

    /// This system in lock step with an observer, which may read and define but not write its variables.
    pub fn observed_by(&self, observer: &System) -> System {
        let mut product = self.clone();
        for (var, variable) in &observer.variables {
            product.variables.entry(*var).or_insert_with(|| variable.clone());
        }
        product.types.extend(&observer.types);
        product.constraints.extend(&observer.constraints);
        product.hazards.extend(observer.hazards.iter().cloned());
        product.signals.extend(observer.signals.iter().cloned());
        product.guesses.extend(observer.guesses.iter().cloned());
        product.init = Action::All(vec![product.init, observer.init.clone()]);
        product.step = Action::All(vec![product.step, observer.step.clone()]);
        product
    }

    /// The runs that avoid every guess. They are good for counterexamples, never for proofs.
    pub fn without_guessing(&self) -> System {
        let avoids = Term::all(self.guesses.iter().map(|guess| guess.avoided));
        System { step: self.step.clone().requiring(avoids), ..self.clone() }
    }

    /// The runs from this state on. `None` if it holds an array, which no term can stand for.
    pub fn starting_in(&self, state: &State) -> Option<System> {
        let (mut updates, mut pins) = (Vec::new(), Vec::new());
        for var in self.state_vars().chain(self.with_role(Role::Constant)) {
            let value = Term::constant(state.get(&var).filter(|value| !matches!(value, Value::Array(_)))?.clone());
            if self.variables[&var].role == Role::State && !matches!(var.sort(), Sort::Opaque(_)) {
                updates.push((var, Some(value)));
            } else {
                pins.push(Term::var(var).equals(value));
            }
        }
        Some(System { init: Action::Command(Command::assigning(updates, Term::all(pins))), ..self.clone() })
    }

    /// `None` for a variable that is not the system's, such as that of a quantifier.
    pub fn role(&self, var: Var) -> Option<Role> {
        self.variables.get(&var).map(|variable| variable.role)
    }

    pub fn is_choice(&self, var: Var) -> bool {
        self.role(var) == Some(Role::Choice)
    }

    /// Whether the term reads no next value and no choice.
    pub fn is_of_state(&self, term: Term) -> bool {
        !term.has_next() && !term.current_vars().iter().any(|var| self.is_choice(*var))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = Var> {
        self.variables.iter().filter(move |(_, variable)| variable.role == role).map(|(var, _)| *var)
    }

    /// The variables that tell two states apart.
    pub fn state_vars(&self) -> impl Iterator<Item = Var> {
        self.with_role(Role::State).chain(self.with_role(Role::Input))
    }

    /// The choices that belong to `init`. The others belong to `step`.
    pub fn initial_choices(&self) -> OrderedSet<Var> {
        let commands = self.init.commands();
        let values = commands.iter().flat_map(|(_, command)| &command.updates).filter_map(|update| update.value);
        let conditions = commands.iter().flat_map(|(fires, command)| [*fires, command.guard, command.relation]);
        values.chain(conditions).flat_map(Term::current_vars).filter(|var| self.is_choice(*var)).collect()
    }

    pub fn step_choices(&self) -> impl Iterator<Item = Var> {
        let of_init = self.initial_choices();
        self.with_role(Role::Choice).filter(move |var| !of_init.contains(var))
    }

    /// Each definition with those that it reads written out.
    pub fn inlined_definitions(&self) -> OrderedMap<Var, Term> {
        self.inlining().collect()
    }

    /// The same, one at a time.
    pub fn inlining(&self) -> impl Iterator<Item = (Var, Term)> {
        let mut inliner = Rewriter::substitution();
        let inline = move |(var, definition)| {
            let value = inliner.rewrite(definition);
            inliner.bind(Term::var(var), value);
            (var, value)
        };
        self.definitions().map(inline)
    }

    pub fn definitions(&self) -> impl Iterator<Item = (Var, Term)> {
        self.variables.iter().filter_map(|(var, variable)| match variable.role {
            Role::Defined(term) => Some((*var, term)),
            _ => None,
        })
    }
}

/// The variables of a set of equations, each behind those that its right side reads, and whether it is on a cycle.
/// `reads` gives the term by which a right side reads a variable: `Term::var` or `Term::next`.
pub fn dependency_order(equations: &OrderedMap<Var, Term>, reads: fn(Var) -> Term) -> Vec<(Var, bool)> {
    // Subterms are nodes too, which keeps the graph linear in the size of the equations.
    let mut graph = DiGraphMap::<Term, (), rustc_hash::FxBuildHasher>::default();
    let over_next = equations.keys().any(|var| reads(*var).has_next());
    for (var, value) in equations {
        graph.add_edge(reads(*var), *value, ());
    }
    Term::walk(equations.values().copied(), |term| {
        let relevant = !over_next || term.has_next();
        if relevant {
            term.args().iter().for_each(|arg| _ = graph.add_edge(term, *arg, ()));
        }
        relevant
    });
    let mut order = Vec::new();
    for component in petgraph::algo::tarjan_scc(&graph) {
        for term in &component {
            if let Op::Var(var) | Op::Next(var) = term.op()
                && *term == reads(*var)
                && let Some(value) = equations.get(var)
            {
                order.push((*var, component.len() > 1 || value == term));
            }
        }
    }
    order
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub span: Option<Span>,
    /// A Boolean term over the current state, with temporal operators.
    pub formula: Term,
    /// What only this formula needs: its unspecified values and constants, any history that it reads and, for an
    /// invariant, its hazards. Usually empty.
    pub observer: System,
}

/// A property with the system that it is about. Assertions on one module share the system.
#[derive(Clone, Debug)]
pub struct Assertion {
    pub system: Rc<System>,
    pub property: Property,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    /// This state formula holds in every reachable state.
    Invariant(Term),
    Ltl,
    Ctl,
}

impl Property {
    pub fn logic(&self) -> Logic {
        Logic::of(self.formula)
    }
}

impl Logic {
    pub fn of(formula: Term) -> Logic {
        fn invariant(formula: Term) -> Option<Term> {
            match (formula.op(), formula.args()) {
                (Op::Temporal(Path::This | Path::All, Modality::Always), &[body]) if !body.is_temporal() => Some(body),
                (Op::And, parts) => {
                    parts.iter().map(|part| invariant(*part)).collect::<Option<Vec<_>>>().map(Term::all)
                }
                _ => None,
            }
        }
        match invariant(formula) {
            Some(body) => Logic::Invariant(body),
            None if formula.has_ctl() => Logic::Ctl,
            None => Logic::Ltl,
        }
    }
}
