//! Walks a module from the outside in, handing each part the places that its variables stand for.
//!
//! Frames need no work: in the IR a variable keeps its value unless a command writes it, and only the variables that a
//! base module controls are such variables.

use std::rc::Rc;

use super::assignment::Effects;
use super::command::{Section, timeless};
use super::value::{Callable, Env, Value};
use super::{Fallible, Lowerer};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::sal::tree::*;
use crate::ir::{Action, Map, Role, Stage, System, Term, Var};

const STEPS_A_MODULE: usize = 20;

/// The system so far.
pub struct Assembly {
    pub system: System,
    pub init: Vec<Action>,
    /// The latest base module to control each variable.
    controllers: Map<Var, Controller>,
    /// The enclosing compositions, each with the number of base modules before it.
    compositions: Vec<(Composition, usize)>,
    base_modules: usize,
}

struct Controller {
    module: usize,
    is_global: bool,
    span: Span,
}

/// How traces name the instance being lowered: `process` and `[2]`.
#[derive(Clone)]
pub struct Owner {
    pub name: Symbol,
    pub suffix: Rc<str>,
}

/// What the modules around one give it.
#[derive(Clone, Copy)]
pub struct Placement<'p> {
    /// One value for each variable of its interface.
    pub places: &'p [Value],
    pub env: &'p Env,
    pub owner: &'p Owner,
}

impl Assembly {
    pub fn new(system: System) -> Self {
        Assembly { system, init: Vec::new(), controllers: Map::default(), compositions: Vec::new(), base_modules: 0 }
    }
}

impl Lowerer<'_> {
    /// The options of the module's step.
    pub(super) fn module(&mut self, module: &Module, at: Placement, to: &mut Assembly) -> Fallible<Vec<Action>> {
        self.place = module.span;
        self.spend(STEPS_A_MODULE + at.places.len())?;
        self.nested(|this| this.module_of_kind(module, at, to))
    }

    fn module_of_kind(&mut self, module: &Module, at: Placement, to: &mut Assembly) -> Fallible<Vec<Action>> {
        let Placement { places, env, owner } = at;
        let place = |name: &Symbol| places[module.interface.get_index_of(name).expect("the interface has it")].clone();
        match &module.kind {
            ModuleKind::Base(base) => self.base(base, &module.interface, at, to),
            ModuleKind::Instance(id, arguments) => {
                let declaration = &self.tables[*id];
                let arguments = self.quietly(|this| this.each(arguments, env))?;
                let written: Vec<_> = arguments.iter().map(|argument| self.written(argument, None)).collect();
                let suffix =
                    if written.is_empty() { owner.suffix.clone() } else { format!("[{}]", written.join(", ")).into() };
                let bindings = declaration.parameters.iter().zip(arguments);
                let env = bindings.fold(env.for_declaration(declaration.open), |env, (id, value)| env.with(*id, value));
                let owner = &Owner { name: declaration.name.name.clone(), suffix };
                self.module(&declaration.body, Placement { places, env: &env, owner }, to)
            }
            ModuleKind::Compose(how, parts) => {
                to.compositions.push((*how, to.base_modules));
                let half = |pair: &Value, side: usize| {
                    if let Value::Parts(pair) = pair { pair[side].clone() } else { pair.clone() }
                };
                let own = parts.iter().zip(module.share_out(parts, places, half));
                let steps = own.map(|(part, places)| self.module(part, Placement { places: &places, ..at }, to));
                let steps = steps.collect::<Fallible<_>>()?;
                to.compositions.pop();
                Ok(compose(*how, steps))
            }
            ModuleKind::Indexed(how, index, body) => {
                to.compositions.push((*how, to.base_modules));
                let steps = self.indexed(*index, body, at, to)?;
                to.compositions.pop();
                Ok(compose(*how, steps))
            }
            ModuleKind::Hide(body) => self.module(body, at, to),
            ModuleKind::Rename(targets, body) => {
                let renamed = |name: &Symbol| match targets.iter().find(|(from, _)| from == name) {
                    None => Ok(place(name)),
                    Some((_, Target::Variable(new))) => Ok(place(new)),
                    Some((_, Target::Place(target))) => self.target(target, env),
                };
                let places: Vec<_> = body.interface.keys().map(renamed).collect::<Fallible<_>>()?;
                self.module(body, Placement { places: &places, ..at }, to)
            }
            ModuleKind::With(added, body) => {
                let env = added.iter().fold(env.clone(), |env, id| env.with(*id, place(&self.tables[*id].name.name)));
                let places: Vec<_> = body.interface.keys().map(place).collect();
                self.module(body, Placement { places: &places, env: &env, owner }, to)
            }
            ModuleKind::Invalid => self.refuse("this module has errors"),
        }
    }

    fn indexed(
        &mut self,
        index: LocalId,
        body: &Module,
        at: Placement,
        to: &mut Assembly,
    ) -> Fallible<Vec<Vec<Action>>> {
        let Placement { places, env, owner } = at;
        let domain = self.domain(&self.tables[index].ty, env)?;
        let mut steps = Vec::new();
        for (position, value) in self.instances(&domain)?.values.iter().enumerate() {
            let place = |(variable, place): (&Variable, &Value)| match place.callable() {
                Some(Callable::Table { elements, .. }) if variable.access == Access::Local => {
                    elements[position].clone()
                }
                _ => place.clone(),
            };
            let places: Vec<_> = body.interface.values().zip(places).map(place).collect();
            let suffix = format!("{}[{}]", owner.suffix, self.written(value, Some(&domain))).into();
            let (env, owner) = (&env.with(index, value.clone()), &Owner { suffix, ..owner.clone() });
            steps.push(self.module(body, Placement { places: &places, env, owner }, to)?);
        }
        Ok(steps)
    }

    fn target(&mut self, target: &Expr, env: &Env) -> Fallible<Value> {
        let (place, hazards) = self.collecting(|this| this.value(target, env))?;
        self.place = target.span;
        if hazards.iter().any(|hazard| hazard.condition.is_true()) {
            return self.refuse("an index of this place is out of range");
        }
        if !hazards.is_empty() || place.scalars().iter().any(|scalar| scalar.as_var().is_none()) {
            return self.refuse("a variable can be renamed only into an array over a finite type, at a constant index");
        }
        Ok(place)
    }

    fn base(&mut self, base: &Base, interface: &Interface, at: Placement, to: &mut Assembly) -> Fallible<Vec<Action>> {
        let env = &at.env.with_state(at.places.iter().cloned());
        let mut defined = vec![false; interface.len()];
        Definition::for_each_assignment(&base.definitions, &mut |assignment| defined[assignment.slot] = true);
        for (slot, variable) in interface.values().enumerate().filter(|(_, variable)| variable.access != Access::Input)
        {
            let scalars = env.state(slot, false).map(Value::scalars).unwrap_or_default();
            self.spend(scalars.len())?;
            for var in scalars.into_iter().filter_map(Term::as_var) {
                to.control(var, variable)?;
                to.system.variables[&var].role = if defined[slot] { Role::Input } else { Role::State };
            }
        }
        to.base_modules += 1;

        self.reads_new_state = true;
        let mut effects = Effects::default();
        let ((), hazards, visits) = self.observing(|this| this.effects(&base.definitions, env, false, &mut effects))?;
        to.system.visits.extend(visits.into_iter().map(|visit| (Stage::State, visit)));
        let (updates, relation) = effects.resolve(false, &to.system.types);
        timeless(relation, self.place)?;
        to.system.hazards.extend(hazards);
        to.system.constraints.extend(relation.conjuncts());
        for update in updates {
            if let Some(value) = update.value {
                timeless(value, update.span.unwrap_or(self.place))?;
                to.system.declare(update.var, Role::Defined(value), update.span);
            }
        }

        let owner = &format!("{}{}", at.owner.name, at.owner.suffix);
        let init = self.options(Section { rules: &base.initialization, env, primed: false, owner }, &mut to.system)?;
        join(Action::one_of(init), &mut to.init);
        self.reads_new_state = false;
        self.options(Section { rules: &base.transition, env, primed: true, owner }, &mut to.system)
    }
}

impl Assembly {
    /// Only asynchronous modules may share a variable, and only as a GLOBAL. The checker can miss a renamed one.
    fn control(&mut self, var: Var, variable: &Variable) -> Fallible<()> {
        let controller =
            Controller { module: self.base_modules, is_global: variable.access == Access::Global, span: variable.span };
        let is_global = controller.is_global;
        let Some(earlier) = self.controllers.insert(var, controller) else { return Ok(()) };
        let joining = self.compositions.iter().rfind(|(_, first)| *first <= earlier.module).map(|(how, _)| *how);
        if is_global
            && earlier.is_global
            && earlier.module != self.base_modules
            && joining == Some(Composition::Asynchronous)
        {
            return Ok(());
        }
        let error = Diagnostic::error(variable.span, format!("two modules write `{}`", var.name()))
            .help("rename their variables to different places; only asynchronous modules can share one, as a GLOBAL");
        Err(if earlier.span == variable.span { error } else { error.label(earlier.span, "the other declares it here") }
            .into())
    }
}

fn compose(how: Composition, steps: Vec<Vec<Action>>) -> Vec<Action> {
    match how {
        Composition::Asynchronous => steps.into_iter().flatten().collect(),
        Composition::Synchronous => {
            let mut parts = Vec::new();
            steps.into_iter().for_each(|options| join(Action::one_of(options), &mut parts));
            vec![Action::All(parts)]
        }
    }
}

fn join(action: Action, parts: &mut Vec<Action>) {
    match action {
        Action::All(inner) => parts.extend(inner),
        single => parts.push(single),
    }
}
