//! Expressions. All number types are compatible; the checker tells integers from reals only for DIV and MOD.

use std::rc::Rc;

use super::{Bound, Checker, Space};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::frontend::sal::syntax::ast;
use crate::frontend::sal::tree::*;
use crate::frontend::sal::types::{Type, TypeKind};

type Typed = (ExprKind, Type);

impl Checker {
    pub(super) fn expect(&mut self, written: &ast::Expr, ty: &Type, reason: Option<(Span, &str)>) -> Expr {
        let expr = self.expr(written);
        self.require(expr.span, &expr.ty, ty, reason);
        expr
    }

    pub(super) fn condition(&mut self, written: &ast::Expr) -> Expr {
        self.expect(written, &self.basic.bool.clone(), None)
    }

    pub(super) fn number(&mut self, written: &ast::Expr) -> Expr {
        let expr = self.expr(written);
        if !self.tables.compatible(&expr.ty, &self.basic.real) {
            self.error(expr.span, format!("expected a number, found `{}`", self.tables.show(&expr.ty)));
        }
        expr
    }

    pub fn expr(&mut self, written: &ast::Expr) -> Expr {
        match self.typed(written) {
            Some((kind, ty)) => Expr { kind: Rc::new(kind), ty, span: written.span },
            None => self.invalid(written.span),
        }
    }

    /// `None` has been reported.
    fn typed(&mut self, written: &ast::Expr) -> Option<Typed> {
        use ast::ExprKind as Written;
        Some(match &written.kind {
            Written::Name(name) => self.name(name)?,
            Written::Next(name) => self.next_value(name)?,
            Written::Numeral(number) => (ExprKind::Number(number.clone()), self.basic.integer.clone()),
            Written::Decimal(number) => (ExprKind::Number(number.clone()), self.basic.real.clone()),
            Written::String => (
                ExprKind::Opaque,
                self.tables.types[self.scopes[0].declared(Space::Type).get("STRING")?.index].ty.clone(),
            ),
            Written::Tuple(parts) => tuple(parts.iter().map(|part| self.expr(part)).collect()),
            Written::Record(fields) => {
                let fields = self.fields(fields, Self::expr);
                let ty = TypeKind::Record(fields.iter().map(|(name, part)| (name.clone(), part.ty.clone())).collect());
                (ExprKind::Record(fields.into_iter().map(|field| field.1).collect()), ty.into())
            }
            Written::Comprehension(variable, body) => {
                let predicate = self.predicate(std::slice::from_ref(variable), body);
                self.function(ExprKind::Lambda, predicate)
            }
            Written::SetOf(members) => {
                let members: Vec<_> = members.iter().map(|member| self.expr(member)).collect();
                let domain = TypeKind::Members(self.common_type(members.iter(), "the first member")).into();
                (ExprKind::SetOf(members), Type::function(domain, self.basic.bool.clone()))
            }
            Written::If(arms, otherwise) => {
                let arms: Vec<_> = arms.iter().map(|(test, then)| (self.condition(test), self.expr(then))).collect();
                let otherwise = self.expr(otherwise);
                let ty = self.common_type(arms.iter().map(|arm| &arm.1).chain([&otherwise]), "the first branch");
                (ExprKind::If(arms, otherwise), ty)
            }
            Written::Bind(binding @ (ast::Binding::Lambda | ast::Binding::Array), variables, body) => {
                let parameters = self.bind(variables, false);
                let body = self.expr(body);
                self.unbind(parameters.len());
                let make = if *binding == ast::Binding::Array { ExprKind::Array } else { ExprKind::Lambda };
                self.function(make, Rc::new(Function { parameters, body }))
            }
            Written::Bind(binding, variables, body) => {
                let (universal, over) = (*binding == ast::Binding::Forall, self.predicate(variables, body));
                (ExprKind::Quantified { universal, over }, self.basic.bool.clone())
            }
            Written::Let(bindings, body) => self.let_in(bindings, body),
            Written::Access(base, step) => self.access(base, step)?,
            Written::Update(base, path, value) => {
                let base = self.expr(base);
                let (path, ty) = self.path(&base.ty, base.span, path);
                let (value, ty) = (self.expect(value, &ty, None), base.ty.clone());
                (ExprKind::Update(base, path, value), ty)
            }
            Written::Not(operand) => (ExprKind::Not(self.condition(operand)), self.basic.bool.clone()),
            Written::Negate(operand) => {
                let operand = self.number(operand);
                let ty = self.number_type(operand.ty.is_real());
                (ExprKind::Negate(operand), ty)
            }
            Written::Binary(operator, left, right) => self.binary(*operator, left, right),
            Written::ModulePredicate { states, module } => {
                let domain = Type::product(vec![self.state_type(module); *states]);
                (ExprKind::Opaque, Type::function(domain, self.basic.bool.clone()))
            }
            Written::Invalid => return None,
            Written::RangeType(..)
            | Written::FunctionType(..)
            | Written::TupleType(_)
            | Written::RecordType(_)
            | Written::StateType(_) => {
                self.error(written.span, "expected a value, found a type");
                return None;
            }
        })
    }

    fn function(&self, make: fn(Rc<Function>) -> ExprKind, function: Rc<Function>) -> Typed {
        let ty = Type::function(self.domain_of(&function.parameters), function.body.ty.clone());
        (make(function), ty)
    }

    fn number_type(&self, real: bool) -> Type {
        if real { self.basic.real.clone() } else { self.basic.integer.clone() }
    }

    fn common_type<'a>(&mut self, parts: impl Iterator<Item = &'a Expr>, first_is: &str) -> Type {
        let mut parts = parts.filter(|part| !part.ty.is_any());
        let Some(first) = parts.next() else { return self.basic.any.clone() };
        let mut ty = &first.ty;
        for part in parts {
            self.require(part.span, &part.ty, &first.ty, Some((first.span, first_is)));
            if part.ty.is_real() && matches!(ty.base(), TypeKind::Integer { .. }) {
                ty = &part.ty;
            }
        }
        ty.clone()
    }

    fn name(&mut self, name: &ast::Name) -> Option<Typed> {
        if name.instance.is_none() {
            let ident = &name.ident;
            let bound = self.frame.bound.iter().rposition(|bound| self.tables[bound.id].name.name == ident.name);
            let state = self.frame.state.as_ref().filter(|state| bound.is_none_or(|at| at < state.outer_bound));
            if let Some(slot) = state.and_then(|state| state.interface.get_index_of(&ident.name)) {
                return self.state_variable(ident, slot, false);
            }
            if let Some(at) = bound {
                return self.bound_name(ident, at);
            }
        }
        let id = ConstantId(self.resolve(Space::Constant, name)?);
        let constant = &self.tables[id];
        self.frame.logics.linear |= constant.logics.linear;
        self.frame.logics.branching |= constant.logics.branching;
        Some((ExprKind::Constant(id), constant.ty.clone()))
    }

    fn bound_name(&mut self, ident: &Ident, at: usize) -> Option<Typed> {
        let Bound { id, is_function_parameter } = self.frame.bound[at];
        let declared = self.tables[id].name.span;
        if is_function_parameter && self.frame.in_type {
            let error = Diagnostic::error(ident.span, format!("a type cannot mention the parameter `{}`", ident.name));
            self.report(error.label(declared, "a parameter of the function being declared"));
            return None;
        }
        self.frame.outermost_used = Some(self.frame.outermost_used.map_or(at, |used| used.min(at)));
        self.tables.references.push((ident.span, declared));
        Some((ExprKind::Local(id), self.tables[id].ty.clone()))
    }

    fn state_variable(&mut self, ident: &Ident, slot: usize, primed: bool) -> Option<Typed> {
        let Variable { ty, span, .. } = self.frame.state.as_ref()?.interface[slot].clone();
        if self.frame.constant_from.is_some() {
            let place = if self.frame.in_type { "a type" } else { "a parameter of a context" };
            let message = format!("{place} cannot mention the state variable `{}`", ident.name);
            self.report(Diagnostic::error(ident.span, message).label(span, "declared here"));
            return None;
        }
        self.tables.references.push((ident.span, span));
        Some((ExprKind::State { slot, primed }, ty))
    }

    /// The slot of the state variable `ident`. `None` has been reported.
    pub(super) fn slot(&mut self, ident: &Ident) -> Option<usize> {
        let Some(state) = &self.frame.state else {
            self.error(ident.span, "only a state variable of a module has a next value");
            return None;
        };
        let slot = state.interface.get_index_of(&ident.name);
        if slot.is_none() && state.complete && !self.scope().source.context.skipped.contains(&ident.name) {
            let error = Diagnostic::error(ident.span, format!("this module has no variable `{}`", ident.name));
            self.report(error.suggest(&ident.name, state.interface.keys().map(|name| &**name)));
        }
        slot
    }

    fn next_value(&mut self, ident: &Ident) -> Option<Typed> {
        let slot = self.slot(ident)?;
        if let Some(place) = self.frame.state.as_ref()?.unprimed_in {
            let error = Diagnostic::error(ident.span, format!("{place} cannot read the next value `{}'`", ident.name));
            self.report(error.help("next values belong in a TRANSITION section"));
            return None;
        }
        self.state_variable(ident, slot, true)
    }

    fn let_in(&mut self, written: &[(ast::Typed, ast::Expr)], body: &ast::Expr) -> Typed {
        let mut bindings = Vec::new();
        for (variable, value) in written {
            let ty = self.ty(&variable.ty);
            let value = self.expect(value, &ty, Some((variable.ty.span, "the declared type")));
            bindings.push((self.new_local(&variable.names[0], ty), value));
        }
        self.frame.bound.extend(bindings.iter().map(|(id, _)| Bound { id: *id, is_function_parameter: false }));
        let body = self.expr(body);
        self.unbind(bindings.len());
        let ty = body.ty.clone();
        (ExprKind::Let(bindings, body), ty)
    }

    fn binary(&mut self, operator: Binary, left: &ast::Expr, right: &ast::Expr) -> Typed {
        use Binary::*;
        let (left, right) = match operator {
            Iff | Implies | Xor | Or | And => (self.condition(left), self.condition(right)),
            Equal | Unequal => {
                let left = self.expr(left);
                let right = self.expect(right, &left.ty, Some((left.span, "it is compared with this")));
                (left, right)
            }
            _ => {
                let errors = self.diagnostics.len();
                let left = self.number(left);
                let unordered = self.diagnostics.len() > errors && !self.tables.compatible(&left.ty, &self.basic.real);
                (left, if unordered { self.expr(right) } else { self.number(right) })
            }
        };
        let real = [&left, &right].into_iter().find(|operand| operand.ty.is_real());
        let ty = match operator {
            Add | Subtract | Multiply => self.number_type(real.is_some()),
            Divide => self.number_type(true),
            Div | Mod => {
                if let Some(real) = real {
                    let name = if operator == Div { "DIV" } else { "MOD" };
                    self.error(
                        real.span,
                        format!("{name} takes integers, but this is `{}`", self.tables.show(&real.ty)),
                    );
                }
                self.number_type(false)
            }
            _ => self.basic.bool.clone(),
        };
        (ExprKind::Binary(operator, left, right), ty)
    }

    fn access(&mut self, base: &ast::Expr, step: &ast::Step) -> Option<Typed> {
        if let Some(timed) = self.timed(base, step) {
            return Some((timed, self.basic.bool.clone()));
        }
        let base = self.expr(base);
        let builtin = match *base.kind {
            ExprKind::Constant(id) => match self.tables[id].definition {
                ConstantDefinition::Builtin(builtin) => Some(builtin),
                _ => None,
            },
            _ => None,
        };
        if matches!(builtin, Some(Builtin::Fired)) {
            return self.fired(step);
        }
        let (step, mut ty) = self.step(&base.ty, base.span, step)?;
        match (builtin, step.argument()) {
            (Some(Builtin::Ring(direction)), Some(argument)) => return self.rotation(argument, direction),
            (Some(Builtin::Debug), Some(argument)) => {
                let last = if let ExprKind::Tuple(parts) = &*argument.kind { parts.last()? } else { argument };
                return Some((ExprKind::Let(Vec::new(), last.clone()), last.ty.clone()));
            }
            (Some(Builtin::Min | Builtin::Max | Builtin::Exp), Some(argument)) => {
                if let TypeKind::Tuple(parts) = argument.ty.base() {
                    ty = self.number_type(parts.iter().any(Type::is_real));
                }
            }
            _ => {}
        }
        Some((ExprKind::Access(base, step), ty))
    }

    fn fired(&mut self, step: &ast::Step) -> Option<Typed> {
        if let ast::StepKind::Apply(arguments) = &step.kind
            && let [ast::Expr { kind: ast::ExprKind::Name(ast::Name { instance: None, ident }), .. }] = &arguments[..]
            && self.frame.state.is_some()
            && self.frame.constant_from.is_none()
        {
            return Some((ExprKind::Fired(ident.name.clone()), self.basic.bool.clone()));
        }
        self.error(
            step.span,
            "`fired` takes the label of a command, and stands in the formula of an assertion".to_string(),
        );
        None
    }

    fn rotation(&mut self, argument: &Expr, direction: i8) -> Option<Typed> {
        match argument.ty.base() {
            TypeKind::Named { id, .. }
                if matches!(self.tables[*id].definition, TypeDefinition::Symmetric { ring: true, .. }) =>
            {
                return Some((ExprKind::Rotate(argument.clone(), direction), self.tables[*id].ty.clone()));
            }
            TypeKind::Any => {}
            _ => self.error(argument.span, format!("expected a RINGSET, found `{}`", self.tables.show(&argument.ty))),
        }
        None
    }

    /// The steps from a value of type `ty`, and the type that they reach.
    pub(super) fn path(&mut self, ty: &Type, span: Span, written: &[ast::Step]) -> (Vec<Step>, Type) {
        let (mut steps, mut ty, mut span) = (Vec::new(), ty.clone(), span);
        for step in written {
            let unknown = (Step::Apply(self.invalid(step.span)), self.basic.any.clone());
            let (checked, reached) = self.step(&ty, span, step).unwrap_or(unknown);
            steps.push(checked);
            (ty, span) = (reached, span.to(step.span));
        }
        (steps, ty)
    }

    pub(super) fn step(&mut self, ty: &Type, base: Span, step: &ast::Step) -> Option<(Step, Type)> {
        let shown = |checker: &Self| checker.tables.show(ty).to_string();
        let error = match (&step.kind, ty.base()) {
            (ast::StepKind::Apply(arguments), kind) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.expr(argument)).collect();
                match kind {
                    TypeKind::Function { domain, range, .. } => {
                        return Some((Step::Apply(self.argument(arguments, domain, base, step.span)), range.clone()));
                    }
                    TypeKind::Any => return None,
                    _ => Diagnostic::error(base, format!("expected a function or an array, found `{}`", shown(self))),
                }
            }
            (_, TypeKind::Any) => return None,
            (ast::StepKind::Bounds(_), _) => Diagnostic::error(step.span, "expected one index")
                .help("write `a[i][j]`; only X, G, F, U, O, H and S take bounds, unless the model hides them"),
            (ast::StepKind::Field(name), TypeKind::Record(fields)) => match fields.iter().position(|f| f.0 == *name) {
                Some(at) => return Some((Step::Part(at), fields[at].1.clone())),
                None => Diagnostic::error(step.span, format!("`{}` has no field `{name}`", shown(self)))
                    .suggest(name, fields.iter().map(|field| &*field.0)),
            },
            (ast::StepKind::Position(position), TypeKind::Tuple(parts)) => match parts.get(position.wrapping_sub(1)) {
                Some(part) => return Some((Step::Part(position - 1), part.clone())),
                None => Diagnostic::error(step.span, format!("the parts of this tuple are 1 to {}", parts.len())),
            },
            (ast::StepKind::Field(_), _) => {
                Diagnostic::error(base, format!("expected a record, found `{}`", shown(self)))
            }
            (ast::StepKind::Position(_), _) => {
                Diagnostic::error(base, format!("expected a tuple, found `{}`", shown(self)))
            }
        };
        self.report(error);
        None
    }

    /// Joins `arguments` into the one that a function takes.
    fn argument(&mut self, mut arguments: Vec<Expr>, domain: &Type, function: Span, span: Span) -> Expr {
        let wanted = if let TypeKind::Tuple(parts) = domain.base() { &parts[..] } else { std::slice::from_ref(domain) };
        if wanted.len() == arguments.len() {
            arguments.iter().zip(wanted).for_each(|(argument, ty)| self.require(argument.span, &argument.ty, ty, None));
        } else if arguments.len() == 1 && matches!(arguments[0].ty.base(), TypeKind::Tuple(_) | TypeKind::Any) {
            self.require(arguments[0].span, &arguments[0].ty, domain, None);
        } else if !domain.is_any() {
            let message = format!("expected {}, found {}", counted(wanted.len(), "argument"), arguments.len());
            let takes = format!("this takes `{}`", self.tables.show(domain));
            self.report(Diagnostic::error(span, message).label(function, takes));
        }
        if arguments.len() == 1 {
            return arguments.remove(0);
        }
        let (kind, ty) = tuple(arguments);
        Expr { kind: Rc::new(kind), ty, span }
    }
}

fn tuple(parts: Vec<Expr>) -> Typed {
    let ty = TypeKind::Tuple(parts.iter().map(|part| part.ty.clone()).collect());
    (ExprKind::Tuple(parts), ty.into())
}
