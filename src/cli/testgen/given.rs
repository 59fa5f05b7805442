//! The user's own tests. Each is followed as `simulate --replay` follows it, and then measured like a generated one.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Test;
use crate::cli::problem::Model;
use crate::cli::session::Session;
use crate::cli::simulate::{Subject, find_leaf, follow};
use crate::cli::{Failure, Halt, undecided};
use crate::diagnostic::Diagnostic;
use crate::evidence::Gauge;
use crate::ir::{Leaf, Point, SignalKind, System, Var};
use crate::report::{Kind, Outcome, Script, TraceFormat};

/// The files themselves, and the tables in the folders.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = crate::ir::OrderedSet::default();
    for path in paths {
        if !path.is_dir() {
            files.insert(path.clone());
            continue;
        }
        let refuse = |cause: String| Diagnostic::usage(format!("cannot measure `{}`: {cause}", path.display()));
        let entries = std::fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut tables: Vec<PathBuf> = entries.map_err(|error| refuse(error.to_string()))?;
        tables.retain(|table| matches!(TraceFormat::of(table), Some(TraceFormat::Csv | TraceFormat::Json)));
        if tables.is_empty() {
            return Err(refuse("it holds no .csv or .json file".into()));
        }
        tables.sort_by_key(|table| (table.as_os_str().len(), table.clone()));
        files.extend(tables);
    }
    Ok(files.into_iter().collect())
}

/// A test that the model does not pass gets a result of its own, and is `None` here.
pub fn measure(
    session: &mut Session,
    model: &Rc<Model>,
    points: &[Point],
    path: &Path,
) -> Result<Vec<Option<Test>>, Failure> {
    let (leaves, mut tests) = (model.system.leaves(), Vec::new());
    let first_step = session.program.first_input_step();
    for (name, script) in Script::read_suite(path, first_step, |name| find_leaf(&leaves, name).is_some())? {
        let name = name.map_or(path.display().to_string(), |name| format!("{}#{name}", path.display()));
        let mut subject = Subject::unwatched(session, model.clone());
        let measured = follow(&mut subject, &script, path).and_then(|difference| {
            if let Some(difference) = difference {
                return Ok(Err(Outcome { notes: difference.notes, ..Outcome::of_run(true, difference.step, None) }));
            }
            let trace = subject.simulation.trace()?.expect("a run that was followed is on record");
            Ok(
                Ok(Gauge::new(&model.system, points, unset(&model.system, &leaves, &script, first_step))
                    .measure(trace)?),
            )
        });
        let failure = match measured {
            Ok(Ok(measured)) => {
                tests.push(Some(Test { name, measured, is_given: true }));
                continue;
            }
            Ok(Err(difference)) => difference,
            Err(Halt::Stopped(stop)) => undecided(stop),
            Err(Halt::Failed(failure)) => return Err(failure),
        };
        let slot = session.plan(&name, Kind::Run);
        session.settle(slot, failure.by("simulation"));
        tests.push(None);
    }
    Ok(tests)
}

/// The inputs that the table does not give at every step.
fn unset(system: &System, leaves: &[Leaf], script: &Script, first_step: usize) -> Vec<Var> {
    let rows = || script.rows.iter().filter(|row| row.step >= first_step);
    let starts_late = rows().next().is_some_and(|row| row.step > first_step);
    let is_set = |leaf: &Leaf| {
        let column =
            script.columns.iter().position(|name| find_leaf(leaves, name).is_some_and(|it| it.name == leaf.name));
        column.is_some_and(|column| match leaf.kind {
            SignalKind::Constant => script.rows.iter().any(|row| !row.cells[column].is_empty()),
            _ => !starts_late && rows().all(|row| !row.cells[column].is_empty()),
        })
    };
    let inputs = leaves.iter().filter(|leaf| matches!(leaf.kind, SignalKind::Input | SignalKind::Constant));
    inputs.filter(|leaf| !is_set(leaf)).flat_map(Leaf::vars).filter(|var| system.variables.contains_key(var)).collect()
}
