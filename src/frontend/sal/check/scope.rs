//! The five name spaces of a context, and look-up from the inside out: its declarations, its parameters, what it
//! imports, and the prelude.

use std::rc::Rc;

use super::{Checker, Parsed};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::limits::MOST_HELPED_ERRORS;
use crate::frontend::sal::syntax::ast;
use crate::frontend::sal::tree::*;
use crate::ir::OrderedMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Type,
    Constant,
    Module,
    Assertion,
    Context,
}

impl Space {
    pub const ALL: [Space; 5] = [Space::Type, Space::Constant, Space::Module, Space::Assertion, Space::Context];

    fn noun(self) -> &'static str {
        ["type", "value", "module", "assertion", "context"][self as usize]
    }
}

/// `index` is into the table of the name's space.
#[derive(Clone, Copy)]
pub struct Entry {
    pub index: usize,
    pub span: Span,
}

type Names = [OrderedMap<Symbol, Entry>; 5];

/// One instance of a context.
pub struct Scope {
    pub source: Rc<Parsed>,
    declared: Names,
    parameters: Names,
    pub(super) imports: Vec<Import>,
    /// The instances that it names.
    pub uses: Vec<ScopeId>,
    pub uninterpreted: Vec<ConstantId>,
    /// How its name is written, with the actuals.
    pub written: String,
    pub open: bool,
    /// An import failed, so any unknown name may be from there.
    pub(super) lost_import: bool,
}

pub(super) struct Import {
    pub scope: ScopeId,
    /// Old name, new name.
    pub renamed: Vec<(Symbol, Symbol)>,
    pub span: Span,
}

impl Scope {
    pub(super) fn new(source: Rc<Parsed>, written: String) -> Self {
        Scope {
            source,
            declared: Names::default(),
            parameters: Names::default(),
            imports: Vec::new(),
            uses: Vec::new(),
            uninterpreted: Vec::new(),
            written,
            open: false,
            lost_import: false,
        }
    }

    pub fn declared(&self, space: Space) -> &OrderedMap<Symbol, Entry> {
        &self.declared[space as usize]
    }

    pub fn imports_before(&self, place: Span) -> usize {
        self.imports.iter().filter(|import| import.span.file != place.file || import.span < place).count()
    }

    /// Makes all that has been declared so far the parameters, which later declarations may hide.
    pub(super) fn close_parameters(&mut self) {
        self.parameters = std::mem::take(&mut self.declared);
    }
}

impl Checker {
    pub(super) fn scope(&self) -> &Scope {
        &self.scopes[self.frame.scope.0]
    }

    pub(super) fn scope_mut(&mut self) -> &mut Scope {
        &mut self.scopes[self.frame.scope.0]
    }

    pub(super) fn declare(&mut self, space: Space, name: &Ident, index: usize) {
        match self.scope().declared(space).get(&name.name) {
            Some(first) => self.redeclared(name, first.span),
            None => {
                self.scope_mut().declared[space as usize].insert(name.name.clone(), Entry { index, span: name.span });
            }
        }
    }

    /// The index of what `name` means in `space`. `None` has been reported.
    pub fn resolve(&mut self, space: Space, name: &ast::Name) -> Option<usize> {
        let ident = &name.ident;
        let (scope, entry) = match &name.instance {
            Some(instance) => {
                let scope = self.instance(instance)?;
                let Some(&entry) = self.scopes[scope.0].declared(space).get(&ident.name) else {
                    self.not_in_context(scope, &[space], ident);
                    return None;
                };
                (scope, entry)
            }
            None => self.find(space, ident).or_else(|| {
                self.unknown(space, ident);
                None
            })?,
        };
        if self.scopes[scope.0].open {
            self.frame.outermost_used = Some(0);
        }
        self.tables.references.push((ident.span, entry.span));
        Some(entry.index)
    }

    /// What must stand before `name`, a value that `owner` declares, to mean it at the end of `scope`.
    pub fn qualifier(&self, scope: ScopeId, owner: ScopeId, name: &str) -> String {
        let here = &self.scopes[scope.0];
        let offers = |import: &&Import| self.offer(import, Space::Constant, &name.into()).is_some();
        let is_imported = || here.imports.iter().filter(offers).map(|import| import.scope).eq([owner]);
        if owner == scope || !here.declared(Space::Constant).contains_key(name) && is_imported() {
            return String::new();
        }
        let alias = here.declared(Space::Context).iter().find(|(_, entry)| entry.index == owner.0);
        format!("{}!", alias.map_or(&*self.scopes[owner.0].written, |(alias, _)| alias))
    }

    /// Whether the model, and not the prelude, gives `ident` a value, here.
    pub(super) fn is_model_name(&mut self, ident: &Ident) -> bool {
        self.frame.bound.iter().any(|bound| self.tables[bound.id].name.name == ident.name)
            || self.frame.state.as_ref().is_some_and(|state| state.interface.contains_key(&ident.name))
            || self.find(Space::Constant, ident).is_some_and(|(scope, _)| scope != ScopeId::default())
    }

    fn find(&mut self, space: Space, ident: &Ident) -> Option<(ScopeId, Entry)> {
        let scope = self.scope();
        let own = scope.declared(space).get(&ident.name).or_else(|| scope.parameters[space as usize].get(&ident.name));
        if let Some(&entry) = own {
            return Some((self.frame.scope, entry));
        }
        let mut offers =
            scope.imports.iter().rev().filter_map(|import| Some((import, self.offer(import, space, &ident.name)?)));
        let Some((import, entry)) = offers.next() else {
            return Some((ScopeId(0), *self.scopes[0].declared(space).get(&ident.name)?));
        };
        let file = |import: &Import| self.scopes[import.scope.0].source.file;
        let found = (import.scope, entry);
        if let Some((other, _)) = offers.find(|(other, _)| file(other) != file(import)) {
            let error = Diagnostic::error(ident.span, format!("two imported contexts declare `{}`", ident.name))
                .label(other.span, "this one does")
                .label(import.span, "and so does this one")
                .help(format!("write `{}!{}`", self.sources.snippet(import.span), ident.name));
            self.report(error);
        }
        Some(found)
    }

    fn offer(&self, import: &Import, space: Space, name: &Symbol) -> Option<Entry> {
        let original = match import.renamed.iter().find(|(_, new)| new == name) {
            Some((old, _)) => old,
            None if import.renamed.iter().any(|(old, _)| old == name) => return None,
            None => name,
        };
        self.scopes[import.scope.0].declared(space).get(original).copied()
    }

    pub(super) fn not_in_context(&mut self, scope: ScopeId, spaces: &[Space], ident: &Ident) {
        let scope = &self.scopes[scope.0];
        if !scope.source.context.skipped.contains(&ident.name) {
            let noun = if let [space] = spaces { space.noun() } else { "name" };
            let error = Diagnostic::error(ident.span, format!("`{}` has no {noun} `{}`", scope.written, ident.name));
            let known = spaces.iter().flat_map(|space| scope.declared(*space).keys());
            self.report(error.suggest(&ident.name, known.map(|name| &**name)));
        }
    }

    fn unknown(&mut self, space: Space, ident: &Ident) {
        let (scope, name) = (self.scope(), &ident.name);
        let state = self.frame.state.as_ref().filter(|_| space == Space::Constant);
        if scope.lost_import
            || scope.source.context.skipped.contains(name)
            || state.is_some_and(|state| !state.complete)
        {
            return;
        }
        let noun = if space == Space::Constant { "name" } else { space.noun() };
        let error = Diagnostic::unknown(noun, name, ident.span);
        let elsewhere = |other: &Space| {
            scope.declared(*other).contains_key(name) || self.scopes[0].declared(*other).contains_key(name)
        };
        let error = if self.diagnostics.len() >= MOST_HELPED_ERRORS {
            error
        } else if let Some(later) = declared_later(&scope.source.context, space, ident) {
            error.label(later, "it is declared here").help("a name must be declared before it is used")
        } else if let Some(other) = Space::ALL.into_iter().find(elsewhere) {
            error.help(format!("that name is declared among the {}s, not the {}s", other.noun(), space.noun()))
        } else {
            let scopes = scope.imports.iter().map(|import| import.scope).chain([self.frame.scope, ScopeId(0)]);
            let bound = self.frame.bound.iter().filter(|_| space == Space::Constant);
            let known = (scopes.flat_map(|id| self.scopes[id.0].declared(space).keys()))
                .chain(scope.parameters[space as usize].keys())
                .chain(bound.map(|bound| &self.tables[bound.id].name.name))
                .chain(state.into_iter().flat_map(|state| state.interface.keys()));
            error.suggest(name, known.map(|name| &**name))
        };
        self.report(error);
    }
}

fn declared_later(context: &ast::Context, space: Space, used: &Ident) -> Option<Span> {
    let names = context.declarations.iter().filter_map(|declaration| match (declaration, space) {
        (ast::Declaration::Type(name, _), Space::Type)
        | (ast::Declaration::Constant { name, .. }, Space::Constant)
        | (ast::Declaration::Module { name, .. }, Space::Module) => Some(name),
        _ => None,
    });
    names
        .filter(|name| name.name == used.name)
        .map(|name| name.span)
        .find(|span| span.file == used.span.file && *span > used.span)
}
