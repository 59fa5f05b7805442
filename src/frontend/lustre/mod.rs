//! Lustre, as JKind and Kind 2 read it. `docs/lustre.md` gives the meaning.

mod check;
mod expansion;
mod index;
mod retiming;
mod show;
mod syntax;
mod template;
mod types;

use std::cell::OnceCell;
use std::rc::Rc;

use super::{LoadOptions, Loaded, Lowered, Program, WrittenLemma};
use crate::diagnostic::{Diagnostic, FileId, Sources, Span, has_errors};
use crate::ir::{Assertion, Map, Property, Set, System, Term, Var};
use expansion::{Expansion, expand};
pub use index::index;
use show::Printer;
use template::Model;

struct Lustre {
    model: Model,
    /// The nodes whose calls have been written out, by position. The main one always has been.
    expanded: Map<usize, (Expansion, OnceCell<[Printer; 2]>)>,
}

pub fn load(sources: &mut Sources, files: &[FileId], options: &LoadOptions) -> Loaded {
    let (mut declarations, mut diagnostics) = Default::default();
    for file in files {
        syntax::parse_file(*file, &sources.file(*file).text, &mut declarations, &mut diagnostics);
    }
    let mut settings = Vec::new();
    for (name, value) in &options.settings {
        let file = sources.add(format!("--set {name}"), value.as_str());
        settings.extend(syntax::parse_expression(file, value, &mut diagnostics).map(|value| (name.as_str(), value)));
    }
    let model = check::check(&declarations, &settings, options.records_visits, &mut diagnostics);
    let top = model.main.filter(|_| !has_errors(&diagnostics));
    let main = top.and_then(|top| expand(&model, top).map_err(|error| diagnostics.push(error)).ok());
    diagnostics.extend(main.as_ref().and_then(|main| cycle_warning(&main.cycle)));
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    let valid = !has_errors(&diagnostics);
    let expanded = top.zip(main).map(|(top, main)| (top, (main, OnceCell::new()))).into_iter().collect();
    (valid.then(|| Box::new(Lustre { model, expanded }) as _), diagnostics)
}

fn cycle_warning(cycle: &[(Var, Span)]) -> Option<Diagnostic> {
    const MOST_SHOWN: usize = 8;
    let (stream, span) = cycle.first()?;
    let mut warning =
        Diagnostic::warning(*span, format!("`{}` depends on itself with no `pre` between", stream.name()));
    let mut shown = Set::default();
    for ((reader, span), (read, _)) in cycle.iter().zip(cycle.iter().cycle().skip(1)).take(MOST_SHOWN) {
        if shown.insert(*span) {
            warning = warning.label(*span, format!("`{}` reads `{}` in the same step", reader.name(), read.name()));
        }
    }
    Some(warning.help("it takes any value that solves the equations; a step with none does not exist"))
}

impl Lustre {
    /// One for reading, and one that names the state.
    fn printers(&self, system: &System) -> &[Printer; 2] {
        let node = self.model.nodes.get_index_of(system.name.as_str()).expect("a system has the name of its node");
        let (expansion, printers) = &self.expanded[&node];
        printers.get_or_init(|| [false, true].map(|names_state| Printer::new(expansion, names_state)))
    }

    fn main(&self) -> Lowered<&Expansion> {
        let main = self.model.main.ok_or_else(|| vec![Diagnostic::usage("the program has no node with a body")])?;
        Ok(&self.expanded[&main].0)
    }
}

impl Program for Lustre {
    fn assertions(&self) -> Vec<String> {
        self.main().into_iter().flat_map(|main| main.properties.keys().cloned()).collect()
    }

    fn assertion(&mut self, _: &mut Sources, target: &str) -> Lowered<Assertion> {
        let Expansion { system, properties, .. } = self.main()?;
        let (holds, span) = properties.get(target).ok_or_else(|| {
            let error = Diagnostic::usage(format!("`{}` has no property `{target}`", system.name));
            vec![error.suggest(target, properties.keys().map(String::as_str))]
        })?;
        let formula = holds.invariantly();
        let property = Property { name: target.to_owned(), span: Some(*span), formula, observer: System::default() };
        Ok(Assertion { system: system.clone(), property })
    }

    fn module(&mut self, _: &mut Sources, target: Option<&str>) -> Lowered<Rc<System>> {
        let Some(name) = target else { return Ok(self.main()?.system.clone()) };
        let node = self.model.nodes.get_index_of(name).ok_or_else(|| {
            let error = Diagnostic::usage(format!("the program has no node `{name}`"));
            vec![error.suggest(name, self.model.nodes.keys().map(|name| &**name))]
        })?;
        if !self.expanded.contains_key(&node) {
            self.expanded.insert(node, (expand(&self.model, node).map_err(|error| vec![error])?, OnceCell::new()));
        }
        Ok(self.expanded[&node].0.system.clone())
    }

    fn premise(&mut self, target: &str) -> Option<(Term, Span)> {
        self.main().ok()?.premises.get(target).copied()
    }

    fn show(&self, system: &System, formula: Term) -> String {
        self.printers(system)[0].show(formula)
    }

    fn write(&self, system: &System, formula: Term) -> Option<String> {
        Some(self.printers(system)[1].show(formula))
    }

    fn main_file(&self) -> Option<FileId> {
        Some(self.model.nodes[self.model.main?].end?.file)
    }

    fn with_lemmas(&self, sources: &Sources, lemmas: &[WrittenLemma]) -> String {
        let Some(tel) = self.model.main.and_then(|main| self.model.nodes[main].end) else { return String::new() };
        let line = |WrittenLemma { name, formula, .. }: &_| format!("  --%PROPERTY \"{name}\" {formula};");
        sources.with_lines_before(tel, lemmas.iter().map(line))
    }
}
