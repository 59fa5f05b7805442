//! Base modules: their variables, and who may assign what. A variable may be used above its declaration, so all the
//! variables are declared before anything else is read.

use super::{Checker, State};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::sal::syntax::ast;
use crate::frontend::sal::tree::*;
use crate::frontend::sal::types::{Type, TypeKind};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Definition,
    Initialization,
    Transition,
}

impl Checker {
    pub(super) fn base_module(&mut self, sections: &[ast::Section], span: Span) -> Module {
        let state = State {
            interface: Interface::default(),
            complete: true,
            outer_bound: self.frame.bound.len(),
            unprimed_in: None,
        };
        self.frame.state = Some(state);
        self.variables(sections);
        let mut base = Base::default();
        for section in sections {
            match section {
                ast::Section::Definition(written) => {
                    base.definitions.extend(self.definitions(written, Phase::Definition))
                }
                ast::Section::Initialization(items) => {
                    self.rules(items, Phase::Initialization, &mut base.initialization)
                }
                ast::Section::Transition(items) => self.rules(items, Phase::Transition, &mut base.transition),
                ast::Section::Variables(..) | ast::Section::Invalid => {}
            }
        }
        let interface = self.frame.state.take().map(|state| state.interface).unwrap_or_default();
        self.assigned_once(&base, &interface);
        let complete = !sections.iter().any(|section| matches!(section, ast::Section::Invalid));
        Module { kind: ModuleKind::Base(base), interface, complete, span }
    }

    fn variables(&mut self, sections: &[ast::Section]) {
        let groups = sections.iter().flat_map(|section| match section {
            ast::Section::Variables(access, groups) => groups.iter().map(|group| (*access, group)).collect(),
            _ => Vec::new(),
        });
        let groups: Vec<_> = groups.collect();
        // The names come first, so that a type that mentions one is told why it cannot.
        let mut interface = Interface::default();
        for (access, group) in &groups {
            for name in &group.names {
                self.add_variable(&mut interface, name, *access, self.basic.any.clone());
            }
        }
        self.frame.state.iter_mut().for_each(|state| state.interface = interface.clone());
        for (_, group) in groups {
            let ty = self.ty(&group.ty);
            for name in &group.names {
                let variable = interface.get_mut(&name.name).filter(|variable| variable.span == name.span);
                variable.into_iter().for_each(|variable| variable.ty = ty.clone());
            }
        }
        self.frame.state.iter_mut().for_each(|state| state.interface = std::mem::take(&mut interface));
    }

    pub(super) fn add_variable(&mut self, interface: &mut Interface, name: &Ident, access: Access, ty: Type) {
        match interface.get(&name.name) {
            Some(first) => self.redeclared(name, first.span),
            None => drop(interface.insert(name.name.clone(), Variable { access, ty, span: name.span })),
        }
    }

    fn enter(&mut self, phase: Phase) {
        let unprimed_in = match phase {
            Phase::Definition => Some("a DEFINITION section"),
            Phase::Initialization => Some("an INITIALIZATION section"),
            Phase::Transition => None,
        };
        self.frame.state.iter_mut().for_each(|state| state.unprimed_in = unprimed_in);
    }

    fn rules(&mut self, items: &[ast::Item], phase: Phase, rules: &mut Rules) {
        for item in items {
            match item {
                ast::Item::Definition(one) => {
                    rules.definitions.extend(self.definitions(std::slice::from_ref(one), phase))
                }
                ast::Item::Commands(commands) => {
                    for (at, written) in commands.iter().enumerate() {
                        let command = self.command(written, phase);
                        if command.guard.is_none() {
                            self.place_of_else(&command, at + 1 == commands.len(), rules);
                        }
                        rules.commands.push(command);
                    }
                }
            }
        }
    }

    fn place_of_else(&mut self, command: &Command, is_last: bool, rules: &Rules) {
        if !command.indices.is_empty() {
            self.error(command.span, "ELSE cannot stand inside a multi-command");
        } else if let Some(first) = rules.commands.iter().find(|other| other.guard.is_none()) {
            let error = Diagnostic::error(command.span, "the commands of a module have at most one ELSE");
            self.report(error.label(first.span, "the first is here"));
        } else if !is_last {
            self.error(command.span, "ELSE must be the last command in its brackets");
        }
    }

    fn command(&mut self, written: &ast::Command, phase: Phase) -> Command {
        match written {
            ast::Command::Indexed(variables, inner) => {
                let indices = self.bind(variables, false);
                let mut command = self.command(inner, phase);
                self.unbind(indices.len());
                command.indices.splice(..0, indices);
                command
            }
            ast::Command::Guarded { label, guard, assignments, span } => {
                self.enter(phase);
                Command {
                    indices: Vec::new(),
                    label: label.as_ref().map(|label| label.name.clone()),
                    guard: guard.as_ref().map(|guard| self.condition(guard)),
                    assignments: self.definitions(assignments, phase),
                    span: *span,
                }
            }
        }
    }

    fn definitions(&mut self, written: &[ast::Definition], phase: Phase) -> Vec<Definition> {
        self.enter(phase);
        written.iter().filter_map(|definition| self.definition(definition, phase)).collect()
    }

    fn definition(&mut self, written: &ast::Definition, phase: Phase) -> Option<Definition> {
        let (name, primed, path, chooses, value, span) = match written {
            ast::Definition::Forall(variables, inner) => {
                let indices = self.bind(variables, false);
                let inner = self.definitions(inner, phase);
                self.unbind(indices.len());
                return Some(Definition::Forall(indices, inner));
            }
            ast::Definition::Assign { variable, primed, path, chooses, value, span } => {
                (variable, *primed, path, *chooses, value, *span)
            }
        };
        let Some(slot) = self.slot(name) else {
            self.expr(value);
            return None;
        };
        let variable = self.frame.state.as_ref()?.interface[slot].clone();
        self.tables.references.push((name.span, variable.span));
        let refusal = refuse_target(name, primed, &variable, phase);
        let refused = refusal.is_some();
        self.diagnostics.extend(refusal);
        let (path, mut ty) = self.path(&variable.ty, name.span, path);
        if chooses {
            ty = Type::function(TypeKind::Members(ty).into(), self.basic.bool.clone());
        }
        let value = self.expect(value, &ty, Some((variable.span, "the variable is declared here")));
        let assignment = Assignment { slot, path, chooses, value, span };
        if refused {
            return None;
        }
        if let Some(read) = self.own_left_side(&assignment.value, &assignment, primed) {
            let error = Diagnostic::error(read, format!("`{}` is defined by itself", self.sources.snippet(read)));
            self.report(error.label(name.span, "the left side is here"));
            return None;
        }
        Some(Definition::Assign(assignment))
    }

    fn own_left_side(&self, expr: &Expr, target: &Assignment, primed: bool) -> Option<Span> {
        if let Some((slot, read_primed, path)) = expr.as_place()
            && (slot, read_primed, path.len()) == (target.slot, primed, target.path.len())
            && path.iter().zip(&target.path).all(|(a, b)| self.same_step(a, b))
        {
            return Some(expr.span);
        }
        let mut found = None;
        expr.for_each_child(|child| found = found.or_else(|| self.own_left_side(child, target, primed)));
        found
    }

    fn same_step(&self, a: &Step, b: &Step) -> bool {
        self.step_key(a) == self.step_key(b)
    }

    fn step_key(&self, step: &Step) -> String {
        let mut key = String::new();
        match step {
            Step::Part(part) => key = format!(".{part}"),
            Step::Apply(index) if matches!(*index.kind, ExprKind::Invalid) => key = format!("{:?}", index.span),
            Step::Apply(index) => self.tables.fingerprint(index, &mut key),
        }
        key
    }

    fn assigned_once(&mut self, base: &Base, interface: &Interface) {
        let defined = self.places(&base.definitions);
        self.disjoint(&defined, &[], interface);
        for rules in [&base.initialization, &base.transition] {
            let outside = self.places(&rules.definitions);
            self.disjoint(&outside, &[], interface);
            self.not_defined(&outside, &defined, interface);
            for command in &rules.commands {
                let inside = self.places(&command.assignments);
                self.disjoint(&inside, &outside, interface);
                self.not_defined(&inside, &defined, interface);
            }
        }
    }

    /// Sorted, so that a place comes just before the places inside it.
    fn places(&self, definitions: &[Definition]) -> Vec<Place> {
        let mut places = Vec::new();
        Definition::for_each_assignment(definitions, &mut |Assignment { slot, path, span, .. }| {
            places.push(Place {
                slot: *slot,
                path: path.iter().map(|step| self.step_key(step)).collect(),
                span: *span,
            });
        });
        places.sort();
        places
    }

    fn disjoint(&mut self, places: &[Place], others: &[Place], interface: &Interface) {
        let among = places.windows(2).map(|pair| (&pair[0], &pair[1]));
        let across =
            places.iter().flat_map(|place| Place::of_slot(others, place.slot).iter().map(move |other| (other, place)));
        for (a, b) in among.chain(across) {
            if a.slot == b.slot && a.path.iter().zip(&b.path).all(|(a, b)| a == b) {
                let message = format!("`{}` is assigned twice", interface.keys()[a.slot]);
                self.report(Diagnostic::error(a.span.max(b.span), message).label(a.span.min(b.span), "also here"));
            }
        }
    }

    fn not_defined(&mut self, places: &[Place], defined: &[Place], interface: &Interface) {
        for place in places {
            if let Some(definition) = Place::of_slot(defined, place.slot).first() {
                let message = format!("cannot assign to `{}`, which has a DEFINITION", interface.keys()[place.slot]);
                self.report(Diagnostic::error(place.span, message).label(definition.span, "defined here"));
            }
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    slot: usize,
    path: Vec<String>,
    span: Span,
}

impl Place {
    fn of_slot(sorted: &[Place], slot: usize) -> &[Place] {
        &sorted[sorted.partition_point(|place| place.slot < slot)..sorted.partition_point(|place| place.slot <= slot)]
    }
}

fn refuse_target(target: &Ident, primed: bool, variable: &Variable, phase: Phase) -> Option<Diagnostic> {
    let (name, error) = (&target.name, |message: String| Diagnostic::error(target.span, message));
    Some(match (variable.access, phase, primed) {
        (Access::Input, ..) => error(format!("cannot assign to the input `{name}`"))
            .label(variable.span, "declared INPUT here")
            .help("declare it OUTPUT or GLOBAL if this module sets it"),
        (Access::Global, Phase::Definition, _) => error(format!("cannot define the global `{name}`"))
            .label(variable.span, "declared GLOBAL here")
            .help("only a LOCAL or an OUTPUT has a DEFINITION"),
        (_, Phase::Transition, false) => {
            error("a transition assigns next values".into()).help(format!("write `{name}'`"))
        }
        (_, Phase::Definition | Phase::Initialization, true) => {
            error("only a TRANSITION section assigns next values".into()).help(format!("write `{name}` with no prime"))
        }
        _ => return None,
    })
}
