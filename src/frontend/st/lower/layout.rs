//! The cells that last from scan to scan: the entry's variables, and the globals that it can reach.

use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::st::syntax::ast::{Name, Storage, UnitKind};
use crate::frontend::st::syntax::quoted_if_needed;
use crate::frontend::st::tree::{GlobalKind, Project, Requirement};
use crate::frontend::st::types::{Field, MAX_CELLS, Scalar, Type};
use crate::ir::{Map, OrderedSet, SignalKind, Term};

pub struct Cell {
    /// As a property of the entry would write it.
    pub name: String,
    pub ty: Type,
    pub scalar: Scalar,
    pub initial: Term,
    pub source: Source,
    /// Absent if traces do not show it.
    pub signal: Option<SignalKind>,
    pub span: Span,
}

/// What a cell holds when a scan starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// What it held at the end of the last scan.
    Kept,
    Input,
    /// Its initial value.
    Cleared,
    /// What it held plus the cycle time, up to the greatest `TIME`.
    Stopwatch,
    /// What it held plus the cycle time, wrapped.
    Clock,
}

#[derive(Default)]
pub struct Layout {
    pub cells: Vec<Cell>,
    /// The address of the entry's record, and of each of its in-outs.
    pub own: usize,
    pub references: Vec<usize>,
    pub globals: Map<usize, usize>,
    pub longest_array: usize,
}

/// What the cells of a variable inherit from it.
#[derive(Clone, Copy)]
struct Usage {
    source: Source,
    signal: Option<SignalKind>,
    span: Span,
}

/// The units that `entry` and its requirements run, and the globals that those name.
pub fn reachable(
    project: &Project,
    entry: usize,
    requirements: &[Requirement],
) -> (OrderedSet<usize>, OrderedSet<usize>) {
    let uses = || requirements.iter().map(|requirement| &requirement.uses);
    let mut units: OrderedSet<usize> =
        [entry].into_iter().chain(uses().flat_map(|uses| uses.units.iter().copied())).collect();
    let mut globals: OrderedSet<usize> = uses().flat_map(|uses| uses.globals.iter().copied()).collect();
    let mut position = 0;
    while let Some(unit) = units.get_index(position).map(|index| &project.units[*index]) {
        units.extend(&unit.uses.units);
        globals.extend(&unit.uses.globals);
        position += 1;
    }
    globals.sort_unstable();
    (units, globals)
}

impl Layout {
    pub fn new(project: &Project, entry: usize, requirements: &[Requirement]) -> Result<Layout, Diagnostic> {
        let (unit, (_, globals)) = (&project.units[entry], reachable(project, entry, requirements));
        let in_outs = || unit.variables.stored(Storage::InOut);
        let sizes = globals
            .iter()
            .map(|index| &project.globals[*index].ty)
            .chain(in_outs().map(|field| &field.ty))
            .map(Type::size);
        if sizes.sum::<usize>() + unit.variables.initial.len() > MAX_CELLS {
            return Err(Diagnostic::error(
                unit.name.span,
                format!("this and its globals hold more than {MAX_CELLS} values"),
            ));
        }
        let mut layout = Layout::default();
        for field in unit.variables.fields.values().filter(|field| field.storage != Storage::InOut) {
            let usage = usage_in_entry(field, unit.kind);
            layout.add(project, &written(&field.name), &field.ty, &unit.variables.initial[field.cells()], usage);
        }
        for field in in_outs() {
            layout.references.push(layout.cells.len());
            layout.add(project, &written(&field.name), &field.ty, &[], usage_in_entry(field, unit.kind));
        }
        for (index, global) in globals.iter().map(|index| (*index, &project.globals[*index])) {
            if unit.instance == Some(index) {
                layout.globals.insert(index, layout.own);
                continue;
            }
            let (source, signal) = match global.kind {
                GlobalKind::Memory => (Source::Kept, SignalKind::Global),
                GlobalKind::Input => (Source::Input, SignalKind::Input),
                GlobalKind::Output => (Source::Kept, SignalKind::Output),
                GlobalKind::Clock => (Source::Clock, SignalKind::Global),
            };
            let name = if source == Source::Clock { global.name.text.to_string() } else { written(&global.name) };
            layout.globals.insert(index, layout.cells.len());
            layout.add(
                project,
                &name,
                &global.ty,
                &global.initial,
                Usage { source, signal: Some(signal), span: global.name.span },
            );
        }
        Ok(layout)
    }

    /// `initial` is empty for what has no initial value.
    fn add(&mut self, project: &Project, name: &str, ty: &Type, initial: &[Term], usage: Usage) {
        let from = |offset: usize| initial.get(offset..).unwrap_or_default();
        match ty {
            Type::Array(array) => {
                self.longest_array = self.longest_array.max(array.length);
                for position in 0..array.length {
                    let name = format!("{name}[{}]", array.low + position as i128);
                    self.add(project, &name, &array.element, from(position * array.element.size()), usage);
                }
            }
            Type::Record(record) => {
                let is_standard = record.unit.is_some_and(|unit| project.units[unit].is_standard);
                for field in record.fields.values().filter(|field| field.storage != Storage::InOut) {
                    let is_hidden = field.is_implicit
                        || field.storage == Storage::Temporary
                        || (is_standard && field.storage == Storage::Static);
                    let usage = match field.storage {
                        _ if field.is_process_input => {
                            Usage { source: Source::Input, signal: Some(SignalKind::Input), ..usage }
                        }
                        Storage::Temporary => Usage { source: Source::Cleared, signal: None, ..usage },
                        _ => Usage {
                            signal: usage.signal.filter(|_| !is_hidden || usage.source == Source::Input),
                            ..usage
                        },
                    };
                    let initial = if initial.is_empty() { &record.initial[field.offset..] } else { from(field.offset) };
                    self.add(project, &format!("{name}.{}", written(&field.name)), &field.ty, initial, usage);
                }
            }
            _ => {
                let scalar = ty.scalar().expect("a checked variable has a type");
                let is_stopwatch = matches!(ty, Type::Stopwatch) && usage.source == Source::Kept;
                let source = if is_stopwatch { Source::Stopwatch } else { usage.source };
                let initial = initial.first().copied().unwrap_or(scalar.zero());
                self.cells.push(Cell {
                    name: name.into(),
                    ty: ty.clone(),
                    scalar,
                    initial,
                    source,
                    signal: usage.signal,
                    span: usage.span,
                });
            }
        }
    }
}

fn written(name: &Name) -> String {
    quoted_if_needed(&name.text)
}

/// The caller may change an in-out between calls, so it is an input.
fn usage_in_entry(field: &Field, kind: UnitKind) -> Usage {
    let is_input = field.is_process_input || matches!(field.storage, Storage::Input | Storage::InOut);
    let (source, signal) = match field.storage {
        _ if is_input => (Source::Input, SignalKind::Input),
        Storage::Output => (Source::Kept, SignalKind::Output),
        Storage::Temporary => (Source::Cleared, SignalKind::Local),
        _ => (Source::Kept, SignalKind::Local),
    };
    let source = if kind == UnitKind::Function && !is_input { Source::Cleared } else { source };
    Usage { source, signal: Some(signal).filter(|_| !field.is_implicit), span: field.name.span }
}
