//! Finds the file of a context, and checks it once for each different list of actuals.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::scope::{Import, Scope, Space};
use super::{Checker, Frame, Parsed};
use crate::diagnostic::{Diagnostic, FileId, counted};
use crate::frontend::sal::syntax::{ast, parse_context};
use crate::frontend::sal::tree::*;
use crate::frontend::sal::types::Type;

/// The contexts that need no file.
const LIBRARY: [(&str, &str); 4] = [
    ("calendar", include_str!("../../../../lang/calendar.sal")),
    ("ltllib", include_str!("../../../../lang/ltllib.sal")),
    ("timeouts", include_str!("../../../../lang/timeouts.sal")),
    ("timers", include_str!("../../../../lang/timers.sal")),
];

/// Contexts that each name two instances of the next would need exponentially many.
const MAX_INSTANCES: usize = 10_000;

impl Checker {
    pub(super) fn parse(&mut self, file: FileId) -> Rc<Parsed> {
        let text = self.sources.file(file).text.clone();
        Rc::new(Parsed { file, context: parse_context(file, &text, &mut self.diagnostics) })
    }

    /// Checks the files that the user named. A parameter with no setting is an unknown type or constant.
    pub fn check_files(&mut self, files: &[FileId]) -> Vec<ScopeId> {
        self.given = files.iter().map(|file| self.parse(*file)).collect();
        for source in &self.given {
            self.files.insert(self.sources.file(source.file).path.clone(), source.clone());
        }
        let given = self.given.clone();
        let check = |source: Rc<Parsed>| {
            if let Some(known) = self.instances.get(&(source.file, String::new())) {
                return *known;
            }
            let written = source.context.name.as_ref().map_or(String::new(), |name| name.name.to_string());
            let scope = self.new_scope(&source, written);
            self.within(scope, |checker| source.context.parameters.iter().for_each(|p| checker.free_parameter(p)));
            self.finish_instance(scope, String::new())
        };
        given.into_iter().map(check).collect()
    }

    /// Runs `check` as at the end of the context `scope`.
    pub fn within<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        // An actual may be a temporal operator, or use one.
        let inner = Frame { scope, logics: self.frame.logics, ..Frame::default() };
        let outer = std::mem::replace(&mut self.frame, inner);
        let result = check(self);
        self.frame = outer;
        result
    }

    pub(super) fn new_scope(&mut self, source: &Rc<Parsed>, written: String) -> ScopeId {
        self.scopes.push(Scope::new(source.clone(), written));
        ScopeId(self.scopes.len() - 1)
    }

    fn free_parameter(&mut self, parameter: &ast::Parameter) {
        let setting = self.setting(&parameter.name);
        let Some(ty) = &parameter.ty else {
            let definition = setting.map_or(TypeDefinition::Parameter, |value| TypeDefinition::Alias(self.ty(&value)));
            self.declare_type(&parameter.name, definition);
            return;
        };
        let ty = self.ty(ty);
        let value = setting.map(|value| self.expect(&value, &ty, Some((parameter.name.span, "the parameter"))));
        self.declare_constant(
            &parameter.name,
            ty,
            value.map_or(ConstantDefinition::Parameter, ConstantDefinition::Value),
        );
    }

    /// The value that the command line gives `name`, if this is one of the user's own contexts.
    pub(super) fn setting(&mut self, name: &Ident) -> Option<Rc<ast::Expr>> {
        let given = &self.given;
        let setting = self.settings.iter_mut().rfind(|setting| *setting.name == *name.name)?;
        given.iter().find(|source| source.file == name.span.file)?;
        setting.used = true;
        Some(setting.value.clone())
    }

    /// Checks the declarations of a scope whose parameters have been declared.
    fn finish_instance(&mut self, scope: ScopeId, key: String) -> ScopeId {
        let source = self.scopes[scope.0].source.clone();
        self.scopes[scope.0].close_parameters();
        self.importing.push(source.clone());
        self.within(scope, |checker| source.context.declarations.iter().for_each(|d| checker.declaration(d)));
        self.importing.pop();
        self.instances.insert((source.file, key), scope);
        scope
    }

    /// `None` has been reported.
    pub fn instance(&mut self, instance: &ast::Instance) -> Option<ScopeId> {
        let name = &instance.context;
        let scope = match self.scope().declared(Space::Context).get(&name.name) {
            Some(entry) if instance.actuals.is_empty() => self.scopes.get(entry.index).map(|_| ScopeId(entry.index))?,
            _ => {
                let source = self.find_context(name)?;
                self.instantiate(&source, instance)?
            }
        };
        if !self.scope().uses.contains(&scope) {
            self.scope_mut().uses.push(scope);
        }
        Some(scope)
    }

    fn instantiate(&mut self, source: &Rc<Parsed>, instance: &ast::Instance) -> Option<ScopeId> {
        let declared = source.context.name.as_ref()?;
        if let Some(at) = self.importing.iter().position(|waiting| waiting.file == source.file) {
            let names = self.importing[at..].iter().filter_map(|source| source.context.name.as_ref()).chain([declared]);
            let ring: Vec<_> = names.map(|name| format!("`{}`", name.name)).collect();
            self.error(instance.span, format!("a context cannot depend on itself: {}", ring.join(" uses ")));
            return None;
        }
        let parameters = &source.context.parameters;
        if parameters.len() != instance.actuals.len() {
            let (wanted, given) = (counted(parameters.len(), "parameter"), instance.actuals.len());
            let error = Diagnostic::error(instance.span, format!("`{}` takes {wanted}, not {given}", declared.name));
            self.report(error.label(declared.span, "declared here"));
            return None;
        }
        let (actuals, key, open) = self.actuals(parameters, &instance.actuals);
        if let Some(known) = self.instances.get(&(source.file, key.clone())) {
            return Some(*known);
        }
        if self.scopes.len() > MAX_INSTANCES {
            self.error(instance.span, format!("the model needs more than {MAX_INSTANCES} instances of contexts"));
            return None;
        }
        let scope = self.new_scope(source, self.sources.snippet(instance.span).to_string());
        self.scopes[scope.0].open = open;
        self.importing.push(source.clone());
        self.within(scope, |checker| parameters.iter().zip(actuals).for_each(|(p, actual)| checker.pass(p, actual)));
        self.importing.pop();
        Some(self.finish_instance(scope, key))
    }

    /// The actuals, their fingerprint, and whether they mention a bound name.
    fn actuals(&mut self, parameters: &[ast::Parameter], actuals: &[ast::Expr]) -> (Vec<Actual>, String, bool) {
        let outer_bound = self.frame.bound.len();
        let constant_from = self.frame.constant_from.replace(outer_bound);
        let used_before = self.frame.outermost_used.take();
        let mut key = String::new();
        let check = |(parameter, actual): (&ast::Parameter, &ast::Expr)| {
            key.push(',');
            if parameter.ty.is_some() {
                let value = self.expr(actual);
                self.tables.fingerprint(&value, &mut key);
                Actual::Value(value)
            } else {
                let ty = self.ty(actual);
                self.tables.type_fingerprint(&ty, &mut key);
                Actual::Type(ty)
            }
        };
        let actuals: Vec<_> = parameters.iter().zip(actuals).map(check).collect();
        let used = self.frame.outermost_used;
        let open = !actuals.is_empty() && used.is_some_and(|used| used < outer_bound || self.scope().open);
        self.frame.outermost_used = used.into_iter().chain(used_before).min();
        self.frame.constant_from = constant_from;
        (actuals, key, open)
    }

    fn pass(&mut self, parameter: &ast::Parameter, actual: Actual) {
        match (actual, &parameter.ty) {
            (Actual::Value(value), Some(ty)) => {
                let ty = self.ty(ty);
                self.require(value.span, &value.ty, &ty, Some((parameter.name.span, "the parameter")));
                self.declare_constant(&parameter.name, ty, ConstantDefinition::Value(value));
            }
            (Actual::Type(ty), _) => drop(self.declare_type(&parameter.name, TypeDefinition::Alias(ty))),
            (Actual::Value(_), None) => {}
        }
    }

    fn find_context(&mut self, name: &Ident) -> Option<Rc<Parsed>> {
        let is_named = |source: &&Rc<Parsed>| source.context.name.as_ref().is_some_and(|own| own.name == name.name);
        if let Some(source) = self.given.iter().find(is_named) {
            return Some(source.clone());
        }
        let file_name = format!("{}.sal", name.name);
        let beside = self.sources.file(self.scope().source.file).path.parent().map(Path::to_path_buf);
        let folders: Vec<PathBuf> = beside.into_iter().chain(self.search_path.iter().cloned()).collect();
        let on_disk = folders
            .iter()
            .map(|folder| folder.join(&file_name))
            .find(|path| self.files.contains_key(path) || path.is_file());
        let built_in = LIBRARY.iter().find(|(library, _)| **library == *name.name).filter(|_| on_disk.is_none());
        let Some(path) = on_disk.or_else(|| built_in.map(|_| Path::new("<library>").join(&file_name))) else {
            self.unknown_context(name);
            return None;
        };
        if let Some(known) = self.files.get(&path) {
            return Some(known.clone());
        }
        let file = match built_in {
            Some((_, text)) => self.sources.add(&path, *text),
            None => self.sources.read(&path).map_err(|error| self.error(name.span, error.message)).ok()?,
        };
        let source = self.parse(file);
        self.files.insert(path, source.clone());
        Some(source)
    }

    fn unknown_context(&mut self, name: &Ident) {
        if self.scope().source.context.skipped.contains(&name.name) {
            return;
        }
        let given = self.given.iter().filter_map(|source| Some(&*source.context.name.as_ref()?.name));
        let known = self.scope().declared(Space::Context).keys().map(|name| &**name);
        let error = Diagnostic::unknown("context", &name.name, name.span)
            .help(format!("there is no `{}.sal` beside this file or in SALCONTEXTPATH", name.name))
            .suggest(&name.name, known.chain(given).chain(LIBRARY.map(|(name, _)| name)));
        self.report(error);
    }

    pub(super) fn import(&mut self, instance: &ast::Instance, renamed: &[(Ident, Ident)]) {
        let Some(scope) = self.instance(instance) else {
            self.scope_mut().lost_import = true;
            return;
        };
        let spaces = [Space::Type, Space::Constant, Space::Module];
        for (old, _) in renamed {
            if !spaces.iter().any(|space| self.scopes[scope.0].declared(*space).contains_key(&old.name)) {
                self.not_in_context(scope, &spaces, old);
            }
        }
        let renamed = renamed.iter().map(|(old, new)| (old.name.clone(), new.name.clone())).collect();
        self.scope_mut().lost_import |= !self.scopes[scope.0].source.context.skipped.is_empty();
        self.scope_mut().imports.push(Import { scope, renamed, span: instance.span });
    }
}

enum Actual {
    Type(Type),
    Value(Expr),
}
