//! Checked SAL files as a `Program`. A target from the command line is parsed and checked like any other SAL text, as
//! if it stood at the end of the context that has it.

use std::path::PathBuf;
use std::rc::Rc;

use super::check::{Checker, Setting, Space};
use super::cycles;
use super::lower::{Built, Cache, Lowerer};
use super::show::Printer;
use super::syntax::{ast, parse_expression, parse_module};
use super::tree::{AssertionId, Module, ModuleId, ModuleKind, ScopeId};
use crate::diagnostic::{Diagnostic, FileId, Sources, Span, has_errors};
use crate::frontend::{LoadOptions, Loaded, Lowered, Program, WrittenLemma};
use crate::ir::{Assertion, Map, Set, Shape, System, Term};

struct Sal {
    checker: Checker,
    /// The contexts of the files that were named.
    roots: Vec<ScopeId>,
    cache: Cache,
    /// The assertions that have been asked for, by target.
    targets: Map<String, (ScopeId, AssertionId)>,
}

pub const SEARCH_PATH: &str = "SALCONTEXTPATH";

/// Where contexts are looked for, after the folder of the file that names them.
pub fn search_path() -> Vec<PathBuf> {
    std::env::var_os(SEARCH_PATH).map(|list| std::env::split_paths(&list).collect()).unwrap_or_default()
}

pub fn load(sources: &mut Sources, files: &[FileId], options: &LoadOptions) -> Loaded {
    let mut diagnostics = Vec::new();
    let mut settings = Vec::new();
    for (name, text) in &options.settings {
        let file = sources.add(format!("<--set {name}>"), text.as_str());
        let value = parse_expression(file, text, &mut diagnostics);
        settings.extend(value.map(|value| Setting { name: name.clone(), value: Rc::new(value), used: false }));
    }
    let mut checker = Checker::new(sources.clone(), search_path(), settings);
    let roots = checker.check_files(files);
    if checker.diagnostics.is_empty() {
        checker.diagnostics = cycles::warnings(&checker.tables);
    }
    let mut program = Sal { checker, roots, cache: Cache::new(options.records_visits), targets: Map::default() };
    diagnostics.extend(program.diagnostics(sources));
    if !has_errors(&diagnostics) {
        diagnostics.extend(program.checker.unused_settings().map(|name| program.unknown_setting(name)));
    }
    let sound = !has_errors(&diagnostics);
    (sound.then(|| Box::new(program) as Box<dyn Program>), diagnostics)
}

impl Sal {
    /// Hands over the checker's files and findings. Each instance of a context repeats its errors: one is kept.
    fn diagnostics(&mut self, sources: &mut Sources) -> Vec<Diagnostic> {
        *sources = self.checker.sources.clone();
        let mut diagnostics = std::mem::take(&mut self.checker.diagnostics);
        let mut seen = Set::default();
        diagnostics.retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.message.clone())));
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics
    }

    fn unless_errors<T>(&mut self, sources: &mut Sources, checked: Option<T>) -> Lowered<T> {
        let diagnostics = self.diagnostics(sources);
        checked.filter(|_| !has_errors(&diagnostics)).ok_or(diagnostics)
    }

    fn unknown_setting(&self, name: &str) -> Diagnostic {
        let scopes = self.roots.iter().map(|root| &self.checker.scopes[root.0]);
        let known = scopes.flat_map(|scope| {
            let parameters = scope.source.context.parameters.iter().map(|parameter| &parameter.name.name);
            scope.declared(Space::Constant).keys().chain(parameters)
        });
        Diagnostic::cannot_set(name).suggest(name, known.map(|name| &**name))
    }

    /// Parses `target`, and runs `check` on it in the context that it names or that has it.
    fn resolve<T>(
        &mut self,
        sources: &mut Sources,
        target: &str,
        space: Space,
        check: impl FnOnce(&mut Checker, &ast::Module) -> Option<T>,
    ) -> Lowered<(ScopeId, T)> {
        let file = sources.add("<command line>", target);
        self.checker.sources = sources.clone();
        let found = parse_module(file, target, &mut self.checker.diagnostics).and_then(|mut written| {
            let scope = self.home(&mut written, space)?;
            Some((scope, self.checker.within(scope, |checker| check(checker, &written))?))
        });
        self.unless_errors(sources, found)
    }

    /// The context of a target, whose qualifier is taken off.
    fn home(&mut self, target: &mut ast::Module, space: Space) -> Option<ScopeId> {
        let mut roots = self.roots.iter().map(|root| (*root, &self.checker.scopes[root.0]));
        let first = *self.roots.first()?;
        let ast::ModuleKind::Instance(name, _) = &mut target.kind else { return Some(first) };
        let Some(instance) = name.instance.take() else {
            return Some(
                roots
                    .find(|(_, scope)| scope.declared(space).contains_key(&name.ident.name))
                    .map_or(first, |root| root.0),
            );
        };
        // With no actuals, the parameters come from `--set`.
        if let Some((root, _)) =
            roots.find(|(_, scope)| instance.actuals.is_empty() && *scope.written == *instance.context.name)
        {
            return Some(root);
        }
        let used = self.checker.scopes[first.0].uses.len();
        let scope = self.checker.within(first, |checker| checker.instance(&instance));
        self.checker.scopes[first.0].uses.truncate(used);
        scope
    }

    /// A system that a transformation made is known by its variables.
    fn built(&self, system: &System) -> Option<&Rc<Built>> {
        let first = system.variables.keys().find(|var| !var.is_rigid())?;
        self.cache.systems.values().find(|built| built.system.variables.contains_key(first))
    }

    fn decidable(&self, scope: ScopeId) -> impl Iterator<Item = AssertionId> {
        let declared = self.checker.scopes[scope.0].declared(Space::Assertion).values();
        declared.map(|entry| AssertionId(entry.index)).filter(|id| self.checker.tables[*id].formula.is_some())
    }

    /// The module of the last assertion, or else the last module that has no parameters.
    fn main_module(&self) -> Option<(ScopeId, Rc<Module>)> {
        let tables = &self.checker.tables;
        let asserted =
            self.roots.iter().find_map(|root| Some((*root, tables[self.decidable(*root).last()?].module.clone())));
        asserted.or_else(|| {
            self.roots.iter().find_map(|root| {
                let declared = self.checker.scopes[root.0].declared(Space::Module).values();
                let id = declared.map(|entry| ModuleId(entry.index)).rfind(|id| tables[*id].parameters.is_empty())?;
                let (interface, span) = (tables[id].body.interface.clone(), tables[id].name.span);
                Some((
                    *root,
                    Rc::new(Module { kind: ModuleKind::Instance(id, Vec::new()), interface, complete: true, span }),
                ))
            })
        })
    }
}

impl Program for Sal {
    fn assertions(&self) -> Vec<String> {
        let mut seen = Set::default();
        let all = self.roots.iter().flat_map(|root| self.decidable(*root).map(move |id| (root, id)));
        let name = |(root, id): (&ScopeId, AssertionId)| match &self.checker.tables[id].name.name {
            name if seen.insert(name) => name.to_string(),
            name => format!("{}!{name}", self.checker.scopes[root.0].written),
        };
        all.map(name).collect()
    }

    fn has_entry(&self) -> bool {
        false
    }

    fn sibling(&self, target: &str, name: &str) -> String {
        match target.rsplit_once('!') {
            Some((instance, _)) if !name.contains('!') => format!("{instance}!{name}"),
            _ => name.to_string(),
        }
    }

    fn assertion(&mut self, sources: &mut Sources, target: &str) -> Lowered<Assertion> {
        let (scope, id) = self.resolve(sources, target, Space::Assertion, |checker, written| {
            if let ast::ModuleKind::Instance(name, arguments) = &written.kind
                && arguments.is_empty()
            {
                return checker.resolve(Space::Assertion, name).map(AssertionId);
            }
            checker.diagnostics.push(Diagnostic::error(written.span, "expected the name of an assertion"));
            None
        })?;
        self.targets.insert(target.to_string(), (scope, id));
        let assertion = &self.checker.tables[id];
        Lowerer::new(&self.checker, &mut self.cache, assertion.name.span)
            .assertion(assertion, scope)
            .map_err(|error| vec![*error])
    }

    fn module(&mut self, sources: &mut Sources, target: Option<&str>) -> Lowered<Rc<System>> {
        let (scope, module) = match target {
            Some(target) => {
                self.resolve(sources, target, Space::Module, |checker, written| Some(checker.module(written)))?
            }
            None => self.main_module().ok_or_else(|| {
                vec![
                    Diagnostic::usage("the model has no module without parameters")
                        .help("name one, as in 'process[1]'"),
                ]
            })?,
        };
        let built = Lowerer::new(&self.checker, &mut self.cache, module.span).system(&module, scope);
        built.map(|built| built.system.clone()).map_err(|error| vec![*error])
    }

    fn expression(&mut self, sources: &mut Sources, system: &System, text: &str) -> Lowered<Shape> {
        let file = sources.add("<command line>", text);
        self.checker.sources = sources.clone();
        let built = self.built(system).ok_or_else(|| vec![Diagnostic::usage("this module has no variables")])?.clone();
        let written = parse_expression(file, text, &mut self.checker.diagnostics);
        let checked = written
            .map(|written| self.checker.within(built.scope, |checker| checker.observation(&built.interface, &written)));
        let checked = self.unless_errors(sources, checked)?;
        Lowerer::new(&self.checker, &mut self.cache, checked.span)
            .observation(&built, &checked)
            .map_err(|error| vec![*error])
    }

    fn premise(&mut self, target: &str) -> Option<(Term, Span)> {
        let (scope, id) = *self.targets.get(target)?;
        let assertion = &self.checker.tables[id];
        Lowerer::new(&self.checker, &mut self.cache, assertion.name.span).premise(assertion, scope)
    }

    fn show(&self, system: &System, formula: Term) -> String {
        let scope = self.built(system).map(|built| built.scope).or(self.roots.first().copied()).unwrap_or_default();
        Printer::show(&self.checker, &self.cache, scope, formula)
    }

    fn with_lemmas(&self, sources: &Sources, lemmas: &[WrittenLemma]) -> String {
        let asked = lemmas.first().and_then(|lemma| self.targets.get(&lemma.target)).copied();
        let source = &self.checker.scopes[asked.map_or(self.roots[0], |(scope, _)| scope).0].source;
        let Some(end) = source.context.end else { return sources.file(source.file).text.to_string() };
        let module = |target| sources.snippet(self.checker.tables[self.targets[target].1].module.span);
        let lines = lemmas.iter().flat_map(|WrittenLemma { target, name, formula }| {
            [String::new(), format!("  {name} : LEMMA {} |- G({formula});", module(target))]
        });
        sources.with_lines_before(end, lines)
    }
}
