//! Resolves names and types, and reports every error that it can find.
//!
//! Declarations stand in any order, so each is resolved when it is first needed. The standard blocks have a scope of
//! their own: a program may hide `TON` or `MIN` from itself, but not from them.

mod call;
mod coercion;
mod declaration;
mod expression;
mod initial;
mod location;
mod names;
mod operator;
mod place;
mod standard;
mod statement;
mod temporal;

use std::rc::Rc;

use petgraph::prelude::DiGraphMap;

use super::arithmetic::Arithmetic;
use super::syntax::ast::{self, Declaration, Name, Storage, UnitKind};
use super::tree::{Expr, Global, GlobalKind, Project, Requirement, Unit, Uses};
use super::types::{Record, Type};
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::ir::{Map, OrderedMap, Set, Term};

/// Declarations that may wait for each other, each needing the next.
const MAX_PENDING: usize = 200;

#[derive(Clone, Copy, Default)]
struct Scope {
    unit: Option<usize>,
    is_standard: bool,
    /// In a declaration, where only constants have values.
    wants_constant: bool,
}

#[derive(Clone, Copy)]
struct Variable<'a> {
    declaration: &'a Declaration,
    storage: Storage,
    is_constant: bool,
}

#[derive(Clone, Copy)]
enum TypeItem<'a> {
    Declared(&'a Declaration),
    Unit(usize),
}

#[derive(Clone, Copy)]
enum GlobalItem<'a> {
    Variable(Variable<'a>),
    DataBlock(&'a ast::DataBlock),
    Program(usize),
}

/// A type with the value that its cells start with.
#[derive(Clone)]
struct Declared {
    ty: Type,
    initial: Rc<[Term]>,
}

/// What has been resolved, by the address of its syntax. `None` is under way.
type Resolved = Map<*const (), Option<Declared>>;

pub struct Checker<'a> {
    units: Vec<(&'a ast::Unit, bool)>,
    locals: Vec<OrderedMap<String, Variable<'a>>>,
    /// The program's own, then the standard ones.
    types: [OrderedMap<String, TypeItem<'a>>; 2],
    globals: OrderedMap<String, GlobalItem<'a>>,
    /// The declarations of the enumerations that have a value of each name.
    enumerators: Map<String, Vec<(&'a ast::Type, &'a Declaration, Scope)>>,
    /// `--set`, by key, and whether each has been used.
    settings: OrderedMap<String, (&'a ast::Expr, bool)>,
    skipped: Set<&'a str>,
    /// Where conversions have Siemens' meaning.
    scl_files: &'a [FileId],
    declarations: Resolved,
    type_expressions: Resolved,
    records: Resolved,
    pending: usize,
    /// The index of each global that has been made, by key or address.
    allocated: Map<String, usize>,
    locations: Vec<location::Location>,
    scope: Scope,
    loop_depth: usize,
    uses: Uses,
    arithmetic: Arithmetic,
    pub project: Project,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    pub fn run(
        files: &'a [ast::File],
        library: &'a [ast::File],
        settings: &'a [(String, ast::Expr)],
        scl_files: &'a [FileId],
    ) -> Checker<'a> {
        let mut checker = Checker {
            units: Vec::new(),
            locals: Vec::new(),
            types: Default::default(),
            globals: OrderedMap::default(),
            enumerators: Map::default(),
            settings: settings.iter().map(|(name, value)| (name.to_uppercase(), (value, false))).collect(),
            skipped: files.iter().flat_map(|file| &file.skipped).map(String::as_str).collect(),
            scl_files,
            declarations: Resolved::default(),
            type_expressions: Resolved::default(),
            records: Resolved::default(),
            pending: 0,
            allocated: Map::default(),
            locations: Vec::new(),
            scope: Scope::default(),
            loop_depth: 0,
            uses: Uses::default(),
            arithmetic: Arithmetic::new(true),
            project: Project::default(),
            diagnostics: Vec::new(),
        };
        files.iter().for_each(|file| checker.collect(file, false));
        library.iter().for_each(|file| checker.collect(file, true));
        for declaration in files.iter().flat_map(|file| &file.types) {
            checker.declaration(declaration, Scope::default(), false);
        }
        for position in 0..checker.globals.len() {
            checker.global(checker.globals[position]);
        }
        (0..checker.units.len()).for_each(|index| checker.unit(index));
        checker.refuse_recursion();
        for (name, _) in settings.iter().filter(|(name, _)| !checker.settings[&name.to_uppercase()].1) {
            checker.diagnostics.push(Diagnostic::cannot_set(name));
        }
        checker
    }

    /// A property of the variables of `entry`.
    pub fn requirement(&mut self, entry: usize, number: usize, formula: &ast::Expr) -> Requirement {
        self.scope = Scope { unit: Some(entry), ..Scope::default() };
        let formula = self.formula(formula);
        let mut name = format!("assert_{number}");
        while self.project.assertions.iter().any(|other| other.name.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        Requirement { name, formula, uses: std::mem::take(&mut self.uses) }
    }

    fn allocate(&mut self, key: String, name: &Name, declared: Declared, kind: GlobalKind) -> usize {
        *self.allocated.entry(key).or_insert_with(|| {
            self.project.globals.push(Global { name: name.clone(), ty: declared.ty, initial: declared.initial, kind });
            self.project.globals.len() - 1
        })
    }

    fn unit(&mut self, index: usize) {
        let (unit, is_standard) = self.units[index];
        let variables = self.variables_of(index, unit.name.span).unwrap_or_default();
        self.scope = Scope { unit: Some(index), is_standard, wants_constant: false };
        self.uses = Uses::default();
        for position in 0..self.locals[index].len() {
            self.local(index, self.locals[index][position]);
        }
        let body = self.statements(&unit.body);
        let mut uses = std::mem::take(&mut self.uses);
        variables.fields.values().for_each(|field| note_instances(&field.ty, &mut uses, &mut Set::default()));
        let instance = self.allocated.get(&unit.name.key()).copied().filter(|_| unit.kind == UnitKind::Program);
        let (kind, name, end) = (unit.kind, unit.name.clone(), unit.end);
        self.project.units.push(Unit { kind, name, variables, body, uses, instance, is_standard, end });
    }

    fn refuse_recursion(&mut self) {
        let units = &self.project.units;
        let edges =
            units.iter().enumerate().flat_map(|(user, unit)| unit.uses.units.iter().map(move |used| (user, *used)));
        let graph = DiGraphMap::<usize, (), rustc_hash::FxBuildHasher>::from_edges(edges);
        for mut cycle in petgraph::algo::kosaraju_scc(&graph) {
            cycle.sort_unstable();
            if cycle.len() > 1 || graph.contains_edge(cycle[0], cycle[0]) {
                let first = &units[cycle[0]].name;
                let error = Diagnostic::error(
                    first.span,
                    format!("`{}` calls itself, and recursion is not supported", first.text),
                );
                let through =
                    |error: Diagnostic, other: &usize| error.label(units[*other].name.span, "through this unit");
                self.diagnostics.push(cycle[1..].iter().fold(error, through));
            }
        }
    }

    /// Resolves `syntax` once, in its own scope.
    fn once<T>(
        &mut self,
        table: fn(&mut Self) -> &mut Resolved,
        syntax: &T,
        (scope, span): (Scope, Span),
        resolve: impl FnOnce(&mut Self) -> Option<Declared>,
    ) -> Declared {
        let key = std::ptr::from_ref(syntax).cast();
        let complaint = match table(self).get(&key).cloned() {
            Some(Some(known)) => return known,
            Some(None) => Some("this is defined in terms of itself".to_owned()),
            None => (self.pending >= MAX_PENDING)
                .then(|| format!("declarations are nested more than {MAX_PENDING} levels deep")),
        };
        if let Some(complaint) = complaint {
            self.error(span, complaint);
            return Declared::invalid();
        }
        table(self).insert(key, None);
        let outer = std::mem::replace(&mut self.scope, Scope { wants_constant: true, ..scope });
        self.pending += 1;
        let declared = resolve(self).unwrap_or_else(Declared::invalid);
        self.pending -= 1;
        self.scope = outer;
        table(self).insert(key, Some(declared.clone()));
        declared
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Expr {
        self.report(Diagnostic::error(span, message), span)
    }

    fn report(&mut self, error: Diagnostic, span: Span) -> Expr {
        self.diagnostics.push(error);
        Expr::invalid(span)
    }

    /// Reports a failure, for the functions that give up with `None`.
    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.error(span, message);
        None
    }

    fn unknown<'n>(&mut self, what: &str, name: &Name, known: impl IntoIterator<Item = &'n str>) -> Expr {
        if self.skipped.contains(&*name.key()) {
            return Expr::invalid(name.span);
        }
        self.report(Diagnostic::unknown(what, &name.text, name.span).suggest(&name.text, known), name.span)
    }
}

impl Declared {
    fn invalid() -> Declared {
        Declared { ty: Type::Invalid, initial: Rc::new([Term::bool(false)]) }
    }

    fn of_record(record: Record) -> Declared {
        Declared { initial: record.initial.as_slice().into(), ty: Type::Record(Rc::new(record)) }
    }
}

fn note_instances(ty: &Type, uses: &mut Uses, seen: &mut Set<*const Record>) {
    match ty {
        Type::Array(array) => note_instances(&array.element, uses, seen),
        Type::Record(record) if seen.insert(Rc::as_ptr(record)) => match record.unit {
            Some(unit) => _ = uses.units.insert(unit),
            None => record.fields.values().for_each(|field| note_instances(&field.ty, uses, seen)),
        },
        _ => {}
    }
}
