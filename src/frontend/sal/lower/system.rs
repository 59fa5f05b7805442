//! Whole systems and assertions. A module is lowered once, under whatever names it is asked for.

use std::rc::Rc;

use super::command::timeless;
use super::module::{Assembly, Owner, Placement};
use super::value::{Env, Value};
use super::variable::Free;
use super::{Fallible, Lowerer};
use crate::diagnostic::Span;
use crate::frontend::limits::inline_definitions;
use crate::frontend::sal::tree::{
    self, Access, ConstantDefinition, ConstantId, Expr, ExprKind, Module, ModuleKind, ScopeId, Step, Symbol,
};
use crate::ir::{
    Action, Assertion, Logic, Modality, Op, OrderedSet, Path, Property, Role, Set, Shape, Signal, SignalKind, System,
    Term,
};

pub struct Built {
    pub system: Rc<System>,
    /// The instance of a context in which it was first asked for.
    pub scope: ScopeId,
    pub interface: tree::Interface,
    /// Of the variables of the module's interface.
    places: Vec<Value>,
}

impl Built {
    /// For a formula about the module.
    fn env(&self) -> Env {
        Env::default().with_state(self.places.iter().cloned())
    }
}

impl Lowerer<'_> {
    pub fn system(&mut self, module: &Module, scope: ScopeId) -> Fallible<Rc<Built>> {
        let mut fingerprint = String::new();
        self.fingerprint(module, scope, &mut fingerprint);
        if let Some(known) = self.cache.systems.get(&fingerprint) {
            return Ok(known.clone());
        }
        let built = Rc::new(self.with_exact_fractions(|this| this.build(module, scope))?);
        self.cache.systems.insert(fingerprint, built.clone());
        Ok(built)
    }

    fn build(&mut self, module: &Module, scope: ScopeId) -> Fallible<Built> {
        let written = self.checker.sources.snippet(module.span).split_whitespace().collect::<Vec<_>>().join(" ");
        let name = if written.len() <= 60 && !written.contains('%') { written } else { "module".to_string() };
        let mut system = System { name, ..System::default() };
        for id in self.constants_of(scope) {
            self.declare_constant(id, &mut system)?;
        }
        let mut places = Vec::new();
        for (name, variable) in &module.interface {
            places.push(self.declare_variable(name, variable, &mut system)?);
        }
        let owner = Owner { name: system.name.as_str().into(), suffix: "".into() };
        let mut assembly = Assembly::new(system);
        let outermost = Placement { places: &places, env: &Env::default(), owner: &owner };
        let step = Action::one_of(self.module(module, outermost, &mut assembly)?);
        let mut system = System { init: Action::All(assembly.init), step, ..assembly.system };
        if !self.cache.unspecified.is_empty() {
            self.declare_hidden(terms_of(&system), &System::default(), &mut system);
        }
        let system = system.finish();
        inline_definitions(&system, module.span)?;
        Ok(Built { system: Rc::new(system), scope, interface: module.interface.clone(), places })
    }

    pub fn assertion(&mut self, assertion: &tree::Assertion, scope: ScopeId) -> Fallible<Assertion> {
        let Some(formula) = &assertion.formula else {
            return self.refuse("IMPLEMENTS is checked for types only, and cannot be decided");
        };
        let built = self.system(&assertion.module, scope)?;
        let mut observer = System::default();
        if built.scope != scope {
            let known = self.constants_of(built.scope);
            for id in self.constants_of(scope).difference(&known) {
                self.declare_constant(*id, &mut observer)?;
            }
        }
        self.place = formula.span;
        let env = built.env();
        self.trusts_known = !self.has_inner_operator(formula, true);
        self.history = Some(Default::default());
        let (formula, hazards) = self.collecting(|this| this.term(formula, &env))?;
        self.keep_history(&built.system, &mut observer)?;
        let name = assertion.name.name.to_string();
        let mut property = Property { name, span: Some(assertion.name.span), formula, observer };
        if !hazards.is_empty() && matches!(property.logic(), Logic::Invariant(_)) {
            property.observer.hazards = hazards.into_iter().filter(|hazard| !hazard.condition.is_temporal()).collect();
        }
        if !self.cache.unspecified.is_empty() {
            let roots = [terms_of(&property.observer), vec![formula]].concat();
            self.declare_hidden(roots, &built.system, &mut property.observer);
        }
        Ok(Assertion { system: built.system.clone(), property })
    }

    pub fn observation(&mut self, built: &Built, expr: &Expr) -> Fallible<Shape> {
        let env = built.env();
        match self.value(expr, &env)? {
            Value::Scalar(term) => Ok(Shape::Scalar(term)),
            value => self.domain(&expr.ty, &env).and_then(|domain| self.shape(&value, &domain)),
        }
    }

    pub fn premise(&mut self, assertion: &tree::Assertion, scope: ScopeId) -> Option<(Term, Span)> {
        let ExprKind::Access(operator, Step::Apply(body)) = &*assertion.formula.as_ref()?.kind else { return None };
        let (ExprKind::Constant(id), ExprKind::Binary(tree::Binary::Implies, premise, _)) =
            (&*operator.kind, &*body.kind)
        else {
            return None;
        };
        let always = |path| tree::Builtin::Temporal(path, Modality::Always);
        let ConstantDefinition::Builtin(builtin) = self.tables[*id].definition else { return None };
        let built = self
            .system(&assertion.module, scope)
            .ok()
            .filter(|_| [Path::This, Path::All].map(always).contains(&builtin))?;
        let term = self.term(premise, &built.env()).ok()?;
        (!term.is_temporal()).then_some((term, premise.span))
    }

    /// Whether a temporal operator may stand anywhere but at the very top of a formula.
    fn has_inner_operator(&self, expr: &Expr, is_top: bool) -> bool {
        let is_builtin = |id: &ConstantId| matches!(self.tables[*id].definition, ConstantDefinition::Builtin(_));
        match &*expr.kind {
            ExprKind::Constant(id) => self.tables[*id].logics.linear || self.tables[*id].logics.branching,
            ExprKind::Timed { .. } => true,
            ExprKind::Access(function, Step::Apply(argument))
                if is_top && matches!(&*function.kind, ExprKind::Constant(id) if is_builtin(id)) =>
            {
                self.has_inner_operator(argument, false)
            }
            _ => expr.any_child(|child| self.has_inner_operator(child, false)),
        }
    }

    /// Text that is the same for two modules only if they are the same.
    fn fingerprint(&self, module: &Module, scope: ScopeId, out: &mut String) {
        match &module.kind {
            ModuleKind::Instance(id, arguments) => match &self.tables[*id].body {
                body if arguments.is_empty() && matches!(body.kind, ModuleKind::Instance(..)) => {
                    self.fingerprint(body, scope, out)
                }
                _ => {
                    out.push_str(&format!("{id:?}"));
                    arguments.iter().for_each(|argument| self.tables.fingerprint(argument, out));
                }
            },
            ModuleKind::Compose(how, parts) => {
                out.push_str(&format!("{how:?}("));
                for part in parts {
                    self.fingerprint(part, scope, out);
                    out.push(',');
                }
                out.push(')');
            }
            _ => {
                // The same text means the same, unless a declaration or an import in between hides one of its names.
                let within =
                    |used: &Span| used.file == module.span.file && module.span.range().contains(&used.range().start);
                let outside =
                    self.tables.references.iter().filter(|(used, declared)| within(used) && !within(declared));
                let declarations: OrderedSet<Span> = outside.map(|(_, declared)| *declared).collect();
                let words: Vec<_> =
                    self.checker.sources.snippet(module.span).split([' ', '\t']).filter(|w| !w.is_empty()).collect();
                let imports = self.checker.scopes[scope.0].imports_before(module.span);
                out.push_str(&format!("{scope:?}{imports}{declarations:?}{words:?}"));
            }
        }
    }

    /// The uninterpreted constants of an instance, and of all those that it uses.
    fn constants_of(&self, scope: ScopeId) -> OrderedSet<ConstantId> {
        let mut scopes = OrderedSet::from_iter([scope]);
        let mut constants = OrderedSet::default();
        let mut next = 0;
        while let Some(scope) = scopes.get_index(next).map(|id| &self.checker.scopes[id.0]) {
            constants.extend(scope.uninterpreted.iter().filter(|_| !scope.open));
            scopes.extend(&scope.uses);
            next += 1;
        }
        constants.sort();
        constants
    }

    fn declare_constant(&mut self, id: ConstantId, system: &mut System) -> Fallible<()> {
        self.constant(id, &Env::default())?;
        let (name, free) = (&self.tables[id].name, self.cache.uninterpreted[&id].clone());
        system.constraints.extend(free.typed.conjuncts());
        self.declare(&free, &name.name, name.span, SignalKind::Constant, system)
    }

    fn declare_variable(&mut self, name: &Symbol, variable: &tree::Variable, system: &mut System) -> Fallible<Value> {
        self.place = variable.span;
        let domain = self.domain(&variable.ty, &Env::default())?;
        self.place = variable.span;
        let free = self.free(&domain, name, false, None)?;
        let free = self.widen(free);
        system.types.extend(free.typed.conjuncts());
        let kind = match variable.access {
            Access::Input => SignalKind::Input,
            Access::Output => SignalKind::Output,
            Access::Global => SignalKind::Global,
            Access::Local => SignalKind::Local,
        };
        self.declare(&free, name, variable.span, kind, system)?;
        Ok(free.value)
    }

    /// Variables start as inputs, and become more as the modules that control them are met.
    fn declare(&mut self, free: &Free, name: &str, span: Span, kind: SignalKind, system: &mut System) -> Fallible<()> {
        timeless(free.typed, span)?;
        let role = if kind == SignalKind::Constant { Role::Constant } else { Role::Input };
        free.vars().into_iter().for_each(|var| system.declare(var, role, Some(span)));
        system.signals.push(Signal { name: name.to_string(), kind, shape: self.shape(&free.value, &free.domain)? });
        Ok(())
    }

    /// Declares in `system` the unspecified values that `roots` mention and `known` lacks.
    fn declare_hidden(&self, mut roots: Vec<Term>, known: &System, system: &mut System) {
        while !roots.is_empty() {
            let mut used = Set::default();
            Term::walk(std::mem::take(&mut roots), |term| {
                if let Op::Var(var) | Op::Next(var) = term.op() {
                    used.insert(*var);
                }
                true
            });
            used.retain(|var| !known.variables.contains_key(var) && !system.variables.contains_key(var));
            for (free, _) in self.cache.unspecified.values() {
                let vars = free.vars();
                if vars.iter().any(|var| used.contains(var)) {
                    let role = if vars[0].is_rigid() { Role::Constant } else { Role::Input };
                    // A type that depends on a constant may be empty, and would then exclude that constant's value.
                    let mut typed = free.typed.conjuncts();
                    typed.retain(|part| part.current_vars().iter().all(|var| vars.contains(var)));
                    system.guesses.extend(vars.iter().filter_map(|var| self.guess(*var)));
                    vars.into_iter().for_each(|var| system.declare(var, role, None));
                    system.types.extend(&typed);
                    roots.extend(typed);
                }
            }
        }
    }
}

fn terms_of(system: &System) -> Vec<Term> {
    let mut terms = [&system.types[..], &system.constraints].concat();
    terms.extend(system.definitions().map(|(_, value)| value));
    terms.extend(system.hazards.iter().map(|hazard| hazard.condition));
    terms.extend(system.visits.iter().flat_map(|(_, visit)| visit.terms()));
    for (_, command) in system.init.commands().into_iter().chain(system.step.commands()) {
        terms.extend(command.visits.iter().flat_map(|visit| visit.terms()));
        terms.extend(command.terms());
        terms.extend(command.guard_hazards.iter().chain(&command.hazards).map(|hazard| hazard.condition));
    }
    terms
}
