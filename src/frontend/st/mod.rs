//! IEC 61131-3 Structured Text and Siemens SCL. `docs/structured-text.md` gives the meaning of each construct.

mod arithmetic;
mod check;
mod index;
mod lower;
mod show;
mod syntax;
mod tree;
mod types;

use std::rc::Rc;

use super::{LoadOptions, Loaded, Lowered, Program, WrittenLemma};
use crate::diagnostic::{Diagnostic, FileId, Sources, Span, has_errors};
use crate::ir::{Assertion, OrderedMap, Set, Shape, System, Term};
use check::Checker;
pub use index::index;
use lower::{Module, Settings};
use tree::{Project, Requirement};
use types::Integer;

const LIBRARY: [(&str, &str); 2] = [
    ("lang/timers.st", include_str!("../../../lang/timers.st")),
    ("lang/logic.st", include_str!("../../../lang/logic.st")),
];

struct Plc {
    project: Project,
    /// The error is shown only when something is lowered, so that `check` accepts a library.
    entry: Result<usize, Diagnostic>,
    requirements: Vec<Requirement>,
    settings: Settings,
    /// By entry.
    modules: OrderedMap<usize, Module>,
}

pub fn load(sources: &mut Sources, files: &[FileId], options: &LoadOptions) -> Loaded {
    let mut diagnostics = Vec::new();
    let trees: Vec<_> =
        files.iter().map(|file| syntax::parse_file(*file, &sources.file(*file).text, &mut diagnostics)).collect();
    let library = LIBRARY.map(|(path, text)| syntax::parse_file(sources.add(path, text), text, &mut diagnostics));
    let mut argument =
        |option: &str, text: &str| syntax::parse_expression(sources.add(option, text), text, &mut diagnostics);
    let constants: Vec<_> =
        options.settings.iter().filter_map(|(name, value)| Some((name.clone(), argument("--set", value)?))).collect();
    let formulas: Vec<_> = options.plc.assertions.iter().filter_map(|text| argument("--assert", text)).collect();

    let is_scl =
        |file: &FileId| sources.file(*file).path.extension().is_some_and(|end| end.eq_ignore_ascii_case("scl"));
    let scl_files: Vec<FileId> = files.iter().copied().filter(is_scl).collect();
    let mut checker = Checker::run(&trees, &library, &constants, &scl_files);
    let entry = find_entry(&checker.project, options.plc.entry.as_deref());
    let mut requirements = Vec::new();
    match &entry {
        Ok(entry) => requirements
            .extend((1..).zip(&formulas).map(|(number, formula)| checker.requirement(*entry, number, formula))),
        Err(error) if !has_errors(&diagnostics) && (options.plc.entry.is_some() || !formulas.is_empty()) => {
            diagnostics.push(error.clone())
        }
        Err(_) => {}
    }
    let cycle_time = cycle_time(options.plc.cycle_time.as_deref()).map_err(|error| diagnostics.push(error));
    diagnostics.extend(checker.diagnostics);
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.dedup();
    let Some(cycle_time) = cycle_time.ok().filter(|_| !has_errors(&diagnostics)) else {
        return (None, diagnostics);
    };
    let settings = Settings {
        cycle_time,
        checks_overflow: options.plc.checks_overflow,
        unroll: options.plc.unroll,
        records_visits: options.records_visits,
    };
    let program = Plc { project: checker.project, entry, requirements, settings, modules: OrderedMap::default() };
    (Some(Box::new(program)), diagnostics)
}

/// The unit of this name, or else the only one that no other uses.
fn find_entry(project: &Project, name: Option<&str>) -> Result<usize, Diagnostic> {
    let name_of = |index: usize| &*project.units[index].name.text;
    if let Some(name) = name {
        let key = name.trim_matches('"').to_uppercase();
        let found = project.units.iter().position(|unit| unit.name.key() == key);
        let error = || Diagnostic::usage(format!("there is no program, function block or function `{name}`"));
        return found.ok_or_else(|| error().suggest(name, (0..project.units.len()).map(name_of)));
    }
    let used: Set<usize> = project.units.iter().flat_map(|unit| unit.uses.units.iter().copied()).collect();
    let free: Vec<usize> =
        (0..project.units.len()).filter(|index| !project.units[*index].is_standard && !used.contains(index)).collect();
    match free[..] {
        [only] => Ok(only),
        [] => Err(Diagnostic::usage("there is no program, function block or function to run")),
        _ => {
            let names: Vec<&str> = free.into_iter().map(name_of).collect();
            Err(Diagnostic::usage("several units could be the one that each scan calls")
                .help(format!("name one with `--entry`: {}", names.join(", "))))
        }
    }
}

/// The least and the most, in milliseconds.
fn cycle_time(text: Option<&str>) -> Result<(i128, i128), Diagnostic> {
    let Some(text) = text else { return Ok((1, Integer::TIME.greatest())) };
    let refuse = |cause: &str| {
        Diagnostic::usage(format!("`{text}` is no cycle time: {cause}"))
            .help("give a duration or a range, as in `10ms` or `5ms..20ms`")
    };
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    match (syntax::duration(least.trim()).map_err(refuse)?, syntax::duration(most.trim()).map_err(refuse)?) {
        (least, _) if least <= 0 => Err(refuse("it must be positive")),
        (least, most) if least > most => Err(refuse("the range is empty")),
        range => Ok(range),
    }
}

impl Plc {
    fn module_of(&self, system: &System) -> Option<&Module> {
        self.modules.values().find(|module| system.variables.contains_key(&module.started))
    }

    fn lowered(&mut self, entry: Result<usize, Diagnostic>) -> Lowered<&Module> {
        let entry = entry.map_err(|error| vec![error])?;
        if !self.modules.contains_key(&entry) {
            let requirements = if self.entry == Ok(entry) { &self.requirements[..] } else { &[] };
            let module =
                lower::lower(&self.project, entry, requirements, &self.settings).map_err(|error| vec![error])?;
            self.modules.insert(entry, module);
        }
        Ok(&self.modules[&entry])
    }
}

impl Program for Plc {
    fn expression(&mut self, sources: &mut Sources, system: &System, text: &str) -> Lowered<Shape> {
        super::watch::expression(sources, system, text, arithmetic::exact)
    }

    fn assertions(&self) -> Vec<String> {
        let units = self.entry.as_ref().ok().map(|entry| lower::reachable(&self.project, *entry, &[]).0);
        let run =
            self.project.assertions.iter().filter(|one| units.as_ref().is_none_or(|units| units.contains(&one.unit)));
        self.requirements.iter().map(|one| &one.name).chain(run.map(|one| &one.name)).cloned().collect()
    }

    fn assertion(&mut self, _: &mut Sources, target: &str) -> Lowered<Assertion> {
        let module = self.lowered(self.entry.clone())?;
        let Some(property) = module.properties.iter().find(|property| property.name.eq_ignore_ascii_case(target))
        else {
            let error = Diagnostic::usage(format!("`{}` runs no assertion `{target}`", module.system.name));
            return Err(vec![error.suggest(target, module.properties.iter().map(|property| &*property.name))]);
        };
        Ok(Assertion { system: module.system.clone(), property: property.clone() })
    }

    fn module(&mut self, _: &mut Sources, target: Option<&str>) -> Lowered<Rc<System>> {
        let entry = target.map_or(self.entry.clone(), |name| find_entry(&self.project, Some(name)));
        Ok(self.lowered(entry)?.system.clone())
    }

    /// Step 0 is the state before the first scan.
    fn first_input_step(&self) -> usize {
        1
    }

    fn premise(&mut self, target: &str) -> Option<(Term, Span)> {
        let module = self.lowered(self.entry.clone()).ok()?;
        let (_, premise, span) = module.premises.iter().find(|(name, ..)| name.eq_ignore_ascii_case(target))?;
        (!premise.is_temporal()).then(|| (Term::var(module.started) & *premise, *span))
    }

    fn main_file(&self) -> Option<FileId> {
        Some(self.project.units[*self.entry.as_ref().ok()?].end.file)
    }

    fn show(&self, system: &System, formula: Term) -> String {
        // What is about the time before the first scan keeps its mention of that.
        let as_it_is = || self.module_of(system).map(|module| show::show(module, formula));
        self.write(system, formula).or_else(as_it_is).unwrap_or_else(|| format!("{formula:?}"))
    }

    fn write(&self, system: &System, formula: Term) -> Option<String> {
        let module = self.module_of(system)?;
        let after_scan = formula.replace(Term::var(module.started), Term::bool(true));
        (!after_scan.is_true()).then(|| show::show(module, after_scan))
    }

    fn can_state(&self, system: &System, text: &str) -> bool {
        self.module_of(system).is_some_and(|module| show::is_writable(module, text))
    }

    /// They close the entry's body, in the file that holds it. What `--assert` gave is written there too.
    fn with_lemmas(&self, sources: &Sources, lemmas: &[WrittenLemma]) -> String {
        let Ok(entry) = self.entry else { return String::new() };
        let mark = if lower::can_return(&self.project.units[entry].body) { "//#ASSERT_AT_END" } else { "//#ASSERT" };
        let required = self.requirements.iter().map(|one| (&one.name, &*sources.file(one.formula.span.file).text));
        let lines = lemmas.iter().map(|lemma| (&lemma.name, &*lemma.formula)).chain(required).map(|(name, formula)| {
            format!("{mark} {} : {}", formula.replace(['\r', '\n'], " "), syntax::quoted_if_needed(name))
        });
        sources.with_lines_before(self.project.units[entry].end, lines)
    }
}
