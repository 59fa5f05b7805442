//! The user's own tests. Each is followed as `simulate --replay` follows it, and then measured like a generated one.

use std::path::PathBuf;
use std::rc::Rc;

use super::Test;
use crate::cli::problem::Model;
use crate::cli::session::Session;
use crate::cli::simulate::{Followed, Subject, follow, read_scripts};
use crate::cli::{Failure, Halt, undecided};
use crate::diagnostic::Diagnostic;
use crate::evidence::Gauge;
use crate::ir::Point;
use crate::report::{Kind, Outcome, tables_in};

/// The files themselves, and the tables in the folders.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = crate::ir::OrderedSet::default();
    for path in paths {
        if !path.is_dir() {
            files.insert(path.clone());
            continue;
        }
        let refuse = |cause: String| Diagnostic::usage(format!("cannot measure `{}`: {cause}", path.display()));
        let tables = tables_in(path).map_err(|error| refuse(error.to_string()))?;
        if tables.is_empty() {
            return Err(refuse("it holds no .csv or .json file".into()));
        }
        files.extend(tables);
    }
    Ok(files.into_iter().collect())
}

/// The tests that the model passes, and how many it does not. Each of those gets a result of its own.
pub fn measure(
    session: &mut Session,
    model: &Rc<Model>,
    points: &[Point],
    files: &[PathBuf],
) -> Result<(Vec<Test>, usize), Failure> {
    let (leaves, mut tests, mut failed) = (model.system.leaves(), Vec::new(), 0);
    for path in files {
        for (name, script) in read_scripts(session, &leaves, path)? {
            let name = name.map_or(path.display().to_string(), |name| format!("{}#{name}", path.display()));
            let mut subject = Subject::unwatched(session, model.clone());
            let followed = follow(&mut subject, &leaves, &script, path).and_then(|Followed { difference, open }| {
                if difference.is_none() {
                    let trace = subject.simulation.trace()?.expect("a run that was followed is on record");
                    let measured = Gauge::new(&model.system, points, open).measure(trace)?;
                    tests.push(Test { name: name.clone(), measured, is_given: true });
                }
                Ok(difference)
            });
            let outcome = match followed {
                Ok(None) => continue,
                Ok(Some(found)) => Outcome { notes: found.notes, ..Outcome::of_run(true, found.step, None) },
                Err(Halt::Stopped(stop)) => undecided(stop),
                Err(Halt::Failed(failure)) => return Err(failure),
            };
            let slot = session.plan(&name, Kind::Run);
            session.settle(slot, outcome.by("simulation"));
            failed += 1;
        }
    }
    Ok((tests, failed))
}
