//! Resolves names and checks types, in one pass that yields the tree of `tree.rs`.
//!
//! After an error the checker goes on with the type `Any` or an `Invalid` node. Both satisfy every later check, so one
//! mistake is reported once.

mod base;
mod context;
mod declaration;
mod expression;
mod module;
mod prelude;
mod scope;
mod timing;
mod type_expression;

use std::path::PathBuf;
use std::rc::Rc;

use super::syntax::ast;
use super::tree::*;
use super::types::{Type, TypeKind};
use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::ir::Map;
pub use prelude::MODALITIES;
pub use scope::{Scope, Space};

pub struct Checker {
    pub sources: Sources,
    pub tables: Tables,
    pub diagnostics: Vec<Diagnostic>,
    pub scopes: Vec<Scope>,
    /// Where contexts are looked for, after the folder of the file that names them.
    search_path: Vec<PathBuf>,
    /// By the path that a search would try.
    files: Map<PathBuf, Rc<Parsed>>,
    /// The contexts that the user named, which are found under their own names wherever their files are.
    given: Vec<Rc<Parsed>>,
    /// By file and fingerprint of the actuals.
    instances: Map<(FileId, String), ScopeId>,
    /// The files being checked, each waiting for the next.
    importing: Vec<Rc<Parsed>>,
    /// Values from the command line, for parameters and constants of the given contexts.
    settings: Vec<Setting>,
    frame: Frame,
    basic: Basic,
}

pub struct Parsed {
    pub file: FileId,
    pub context: ast::Context,
}

pub struct Setting {
    pub name: String,
    pub value: Rc<ast::Expr>,
    pub used: bool,
}

struct Basic {
    any: Type,
    bool: Type,
    integer: Type,
    real: Type,
}

/// What is in force at the place being checked.
#[derive(Default)]
struct Frame {
    scope: ScopeId,
    /// Innermost last.
    bound: Vec<Bound>,
    state: Option<State>,
    /// The variables of the enclosing WITH modules.
    shared: Vec<LocalId>,
    /// Inside a type or an actual: how many names were bound outside it.
    constant_from: Option<usize>,
    in_type: bool,
    /// The outermost of `bound` that has been used. Using part of an open instance counts as using them all.
    outermost_used: Option<usize>,
    logics: Logics,
}

struct Bound {
    id: LocalId,
    is_function_parameter: bool,
}

/// The state variables in sight.
struct State {
    interface: Interface,
    complete: bool,
    /// How many names were bound outside the module; the variables hide those.
    outer_bound: usize,
    /// Where next values cannot be read, the name of that place.
    unprimed_in: Option<&'static str>,
}

impl Checker {
    pub fn new(sources: Sources, search_path: Vec<PathBuf>, settings: Vec<Setting>) -> Self {
        let mut checker = Checker {
            sources,
            tables: Tables::default(),
            diagnostics: Vec::new(),
            scopes: Vec::new(),
            search_path,
            files: Map::default(),
            given: Vec::new(),
            instances: Map::default(),
            importing: Vec::new(),
            settings,
            frame: Frame::default(),
            basic: Basic {
                any: TypeKind::Any.into(),
                bool: TypeKind::Bool.into(),
                integer: TypeKind::Integer { low: None, high: None }.into(),
                real: TypeKind::Real.into(),
            },
        };
        checker.load_prelude();
        checker
    }

    pub fn unused_settings(&self) -> impl Iterator<Item = &str> {
        self.settings.iter().filter(|setting| !setting.used).map(|setting| setting.name.as_str())
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn invalid(&self, span: Span) -> Expr {
        Expr { kind: ExprKind::Invalid.into(), ty: self.basic.any.clone(), span }
    }

    /// Reports unless `found` may stand where `expected` is wanted. `reason` is the place that wants it.
    fn require(&mut self, span: Span, found: &Type, expected: &Type, reason: Option<(Span, &str)>) {
        if self.tables.compatible(found, expected) {
            return;
        }
        let (found, expected) = (self.tables.show(found).to_string(), self.tables.show(expected).to_string());
        let mut error = Diagnostic::error(span, format!("expected `{expected}`, found `{found}`"));
        if found == expected {
            error = error.help("the two types have one name, but come from different contexts or instances");
        }
        self.report(match reason {
            Some((place, remark)) => error.label(place, remark),
            None => error,
        });
    }

    fn new_local(&mut self, name: &Ident, ty: Type) -> LocalId {
        self.tables.locals.push(Local { name: name.clone(), ty });
        LocalId(self.tables.locals.len() - 1)
    }

    /// Declares the names one group after another, so that a type may mention the groups before it.
    fn bind(&mut self, groups: &[ast::Typed], is_function_parameter: bool) -> Vec<LocalId> {
        let mut ids: Vec<LocalId> = Vec::new();
        for group in groups {
            let ty = self.ty(&group.ty);
            for name in &group.names {
                if let Some(&first) = ids.iter().find(|id| self.tables[**id].name.name == name.name) {
                    self.redeclared(name, self.tables[first].name.span);
                }
                let id = self.new_local(name, ty.clone());
                self.frame.bound.push(Bound { id, is_function_parameter });
                ids.push(id);
            }
        }
        ids
    }

    fn unbind(&mut self, count: usize) {
        self.frame.bound.truncate(self.frame.bound.len() - count);
    }

    fn domain_of(&self, parameters: &[LocalId]) -> Type {
        Type::product(parameters.iter().map(|id| self.tables[*id].ty.clone()).collect())
    }

    fn redeclared(&mut self, name: &Ident, first: Span) {
        self.report(Diagnostic::declared_twice(&name.name, name.span, first));
    }
}
