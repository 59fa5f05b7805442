//! The declarations of a context. A function and a datatype are declared before their bodies, which may name them.

use std::rc::Rc;

use super::{Checker, Space, State};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::sal::syntax::ast;
use crate::frontend::sal::tree::*;
use crate::frontend::sal::types::{Type, TypeKind};

const MAX_PARTS: usize = 500_000;
const MAX_TYPE_DEPTH: usize = 10_000;

impl Checker {
    pub(super) fn declaration(&mut self, declaration: &ast::Declaration) {
        self.frame.logics = Logics::default();
        match declaration {
            ast::Declaration::Type(name, definition) => self.type_declaration(name, definition),
            ast::Declaration::Constant { name, parameters, ty, value } => {
                self.constant(name, parameters, ty, value.as_ref())
            }
            ast::Declaration::Module { name, parameters, body } => {
                let parameters = self.bind(parameters, false);
                let body = self.module(body);
                self.unbind(parameters.len());
                let open = self.scope().open;
                self.declare(Space::Module, name, self.tables.modules.len());
                self.tables.modules.push(ModuleDeclaration { name: name.clone(), parameters, body, open });
            }
            ast::Declaration::Context(name, instance) => {
                // No scope has this index, so the uses of a failed declaration fail in silence.
                let index = self.instance(instance).map_or(usize::MAX, |scope| scope.0);
                self.declare(Space::Context, name, index);
            }
            ast::Declaration::Assertion { name, module, claim } => self.assertion(name, module, claim),
            ast::Declaration::Import(instance, renamed) => self.import(instance, renamed),
        }
    }

    /// A few declarations can double a type sixty times, and every walk over it would take as long.
    pub(super) fn within_limits(&mut self, ty: Type, span: Span) -> Type {
        if ty.fits(&mut { MAX_PARTS }, MAX_TYPE_DEPTH) {
            return ty;
        }
        self.error(span, format!("a type here has more than {MAX_PARTS} parts, or more than {MAX_TYPE_DEPTH} levels"));
        self.basic.any.clone()
    }

    pub(super) fn declare_type(&mut self, name: &Ident, mut definition: TypeDefinition) -> TypeId {
        if let TypeDefinition::Alias(ty) = &mut definition
            && !matches!(*ty.0, TypeKind::Named { .. })
        {
            *ty = self.within_limits(ty.clone(), name.span);
        }
        let id = TypeId(self.tables.types.len());
        let alias = if let TypeDefinition::Alias(ty) = &definition { Some(ty.clone()) } else { None };
        let ty = TypeKind::Named { id, name: name.name.clone(), alias }.into();
        self.tables.types.push(TypeDeclaration {
            scope: self.frame.scope,
            name: name.clone(),
            ty,
            definition,
            open: self.scope().open,
        });
        self.declare(Space::Type, name, id.0);
        id
    }

    pub(super) fn declare_constant(&mut self, name: &Ident, ty: Type, definition: ConstantDefinition) -> ConstantId {
        let id = ConstantId(self.tables.constants.len());
        let open = self.scope().open;
        self.tables.constants.push(Constant {
            scope: self.frame.scope,
            name: name.clone(),
            ty,
            definition,
            open,
            logics: self.frame.logics,
        });
        self.declare(Space::Constant, name, id.0);
        id
    }

    fn type_declaration(&mut self, name: &Ident, definition: &ast::TypeDefinition) {
        let definition = match definition {
            ast::TypeDefinition::Uninterpreted => TypeDefinition::Uninterpreted,
            ast::TypeDefinition::Type(ast::Expr { kind: ast::ExprKind::SetOf(elements), .. }) => {
                return self.enumeration(name, elements);
            }
            ast::TypeDefinition::Type(ty) => TypeDefinition::Alias(self.ty(ty)),
            ast::TypeDefinition::Datatype(constructors) => return self.datatype(name, constructors),
            ast::TypeDefinition::Symmetric { size, ring } => {
                TypeDefinition::Symmetric { size: self.number(size), ring: *ring }
            }
        };
        self.declare_type(name, definition);
    }

    fn enumeration(&mut self, name: &Ident, elements: &[ast::Expr]) {
        let id = self.declare_type(name, TypeDefinition::Uninterpreted);
        let mut names = Vec::new();
        for element in elements {
            let ast::ExprKind::Name(ast::Name { instance: None, ident }) = &element.kind else {
                self.error(element.span, "an element of an enumeration must be a new name");
                continue;
            };
            self.declare_constant(ident, self.tables[id].ty.clone(), ConstantDefinition::Constructor(id, names.len()));
            names.push(ident.name.clone());
        }
        self.tables.types[id.0].definition = TypeDefinition::Enumeration(names);
    }

    fn datatype(&mut self, name: &Ident, written: &[(Ident, Vec<ast::Typed>)]) {
        let id = self.declare_type(name, TypeDefinition::Uninterpreted);
        let ty = self.tables[id].ty.clone();
        let mut constructors = Vec::new();
        for (constructor, (name, groups)) in written.iter().enumerate() {
            let mut fields = Vec::new();
            for group in groups {
                let field_ty = self.ty(&group.ty);
                for name in &group.names {
                    let accessor = ConstantDefinition::Accessor { constructor, field: fields.len() };
                    self.declare_constant(name, Type::function(ty.clone(), field_ty.clone()), accessor);
                    fields.push((name.name.clone(), field_ty.clone()));
                }
            }
            let domain = Type::product(fields.iter().map(|field| field.1.clone()).collect());
            let own_ty = if fields.is_empty() { ty.clone() } else { Type::function(domain, ty.clone()) };
            let is_new = !self.scope().declared(Space::Constant).contains_key(&name.name);
            self.declare_constant(name, own_ty, ConstantDefinition::Constructor(id, constructor));
            if is_new {
                let recognizer = Ident { name: format!("{}?", name.name).into(), span: name.span };
                let recognizer_ty = Type::function(ty.clone(), self.basic.bool.clone());
                self.declare_constant(&recognizer, recognizer_ty, ConstantDefinition::Recognizer(constructor));
            }
            constructors.push(Constructor { name: name.name.clone(), fields });
        }
        self.tables.types[id.0].definition = TypeDefinition::Datatype(constructors);
    }

    fn constant(&mut self, name: &Ident, parameters: &[ast::Typed], written: &ast::Expr, value: Option<&ast::Expr>) {
        let setting = self.setting(name);
        let parameters = self.bind(parameters, true);
        let result = self.ty(written);
        let ty = match parameters.is_empty() {
            true => result.clone(),
            false => Type::function(self.domain_of(&parameters), result.clone()),
        };
        let declare =
            |checker: &mut Self| checker.declare_constant(name, ty.clone(), ConstantDefinition::Uninterpreted);
        let recursive = matches!(ty.base(), TypeKind::Function { .. }).then(|| declare(self));
        let reason = Some((written.span, "the declared type"));
        let body = value.map(|value| self.expect(value, &result, reason));
        self.unbind(parameters.len());
        let value = match (setting, body) {
            (Some(setting), _) => Some(self.expect(&setting, &ty, reason)),
            (None, Some(body)) if !parameters.is_empty() => {
                let (span, function) = (body.span, Rc::new(Function { parameters, body }));
                Some(Expr { kind: ExprKind::Lambda(function).into(), ty: ty.clone(), span })
            }
            (None, body) => body,
        };
        let id = recursive.unwrap_or_else(|| declare(self));
        self.tables.constants[id.0].logics = self.frame.logics;
        match value {
            Some(value) => self.tables.constants[id.0].definition = ConstantDefinition::Value(value),
            None => self.scope_mut().uninterpreted.push(id),
        }
    }

    fn assertion(&mut self, name: &Ident, module: &ast::Module, claim: &ast::Claim) {
        let module = self.module(module);
        let formula = match claim {
            ast::Claim::Formula(formula) => Some(self.formula(&module, formula)),
            ast::Claim::Implements(specification) => {
                self.module(specification);
                None
            }
        };
        self.declare(Space::Assertion, name, self.tables.assertions.len());
        self.tables.assertions.push(Assertion { name: name.clone(), module, formula });
    }

    /// Checks an expression of any type that reads one state.
    pub fn observation(&mut self, interface: &Interface, written: &ast::Expr) -> Expr {
        let unprimed_in = Some("an expression about one state");
        self.frame.state = Some(State { interface: interface.clone(), complete: true, outer_bound: 0, unprimed_in });
        self.frame.logics = Logics::default();
        let expr = self.expr(written);
        if self.frame.logics.linear || self.frame.logics.branching {
            self.error(expr.span, "a temporal formula has no value in one state");
        }
        expr
    }

    /// Checks a formula over the variables of `module`.
    pub fn formula(&mut self, module: &Module, formula: &ast::Expr) -> Expr {
        let (interface, complete) = (module.interface.clone(), module.complete);
        self.frame.state = Some(State { interface, complete, outer_bound: 0, unprimed_in: Some("an assertion") });
        self.frame.logics = Logics::default();
        let formula = self.condition(formula);
        self.frame.state = None;
        if self.frame.logics.linear && self.frame.logics.branching {
            let error = Diagnostic::error(formula.span, "one assertion cannot mix LTL and CTL operators");
            self.report(error.help("use X, G, F, U, W, R and M, or only operators that begin with A and E"));
        }
        formula
    }
}
