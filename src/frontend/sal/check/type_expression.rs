//! Types as written. They may mention constants and bound names, but no state variable and no function parameter.

use std::rc::Rc;

use super::{Checker, Space};
use crate::diagnostic::Diagnostic;
use crate::frontend::sal::syntax::ast;
use crate::frontend::sal::tree::*;
use crate::frontend::sal::types::{Type, TypeKind};

impl Checker {
    pub(super) fn ty(&mut self, written: &ast::Expr) -> Type {
        let constant_from = self.frame.constant_from.replace(self.frame.bound.len());
        let in_type = std::mem::replace(&mut self.frame.in_type, true);
        let ty = self.type_form(written);
        (self.frame.constant_from, self.frame.in_type) = (constant_from, in_type);
        ty
    }

    fn type_form(&mut self, written: &ast::Expr) -> Type {
        use ast::ExprKind as Written;
        let kind = match &written.kind {
            Written::Name(name) => match self.resolve(Space::Type, name) {
                Some(index) => return self.tables.types[index].ty.clone(),
                None => TypeKind::Any,
            },
            Written::RangeType(low, high) => {
                TypeKind::Integer { low: Some(self.number(low)), high: Some(self.number(high)) }
            }
            Written::Comprehension(variable, predicate) => {
                let predicate = self.predicate(std::slice::from_ref(variable), predicate);
                TypeKind::Subtype { of: self.domain_of(&predicate.parameters), predicate }
            }
            Written::FunctionType(domain, range) => return Type::function(self.ty(domain), self.ty(range)),
            Written::TupleType(parts) => return Type::product(parts.iter().map(|part| self.ty(part)).collect()),
            Written::RecordType(fields) => TypeKind::Record(self.fields(fields, Self::ty)),
            Written::StateType(module) => return self.state_type(module),
            Written::SetOf(_) => {
                let error = Diagnostic::error(written.span, "an enumeration is written only in a type declaration");
                self.report(error.help("declare `Name : TYPE = {...};` first, and use that name here"));
                TypeKind::Any
            }
            Written::Invalid => TypeKind::Any,
            _ => {
                self.error(written.span, "expected a type, found a value");
                TypeKind::Any
            }
        };
        kind.into()
    }

    pub(super) fn predicate(&mut self, variables: &[ast::Typed], body: &ast::Expr) -> Rc<Function> {
        let parameters = self.bind(variables, false);
        let body = self.condition(body);
        self.unbind(parameters.len());
        Rc::new(Function { parameters, body })
    }

    /// The fields of a record or its type, sorted by name.
    pub(super) fn fields<T>(
        &mut self,
        written: &[(Ident, ast::Expr)],
        check: fn(&mut Self, &ast::Expr) -> T,
    ) -> Vec<(Symbol, T)> {
        let mut fields: Vec<(&Ident, T)> = written.iter().map(|(name, part)| (name, check(self, part))).collect();
        fields.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        fields.dedup_by(|second, first| {
            let repeated = second.0.name == first.0.name;
            if repeated {
                self.redeclared(second.0, first.0.span);
            }
            repeated
        });
        fields.into_iter().map(|(name, part)| (name.name.clone(), part)).collect()
    }

    pub(super) fn state_type(&mut self, module: &ast::Module) -> Type {
        let outer = (self.frame.state.take(), self.frame.constant_from.take(), self.frame.in_type);
        self.frame.in_type = false;
        let module = self.module(module);
        (self.frame.state, self.frame.constant_from, self.frame.in_type) = outer;
        let mut fields: Vec<_> = module.interface.iter().map(|(name, v)| (name.clone(), v.ty.clone())).collect();
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        if module.complete { TypeKind::Record(fields).into() } else { self.basic.any.clone() }
    }
}
