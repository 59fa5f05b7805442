//! The folder that a suite is written to, with one file for each test.
//!
//! People edit tests, and did not choose these names. So none is written over unless that is asked for.

use std::path::{Path, PathBuf};

use super::{Suite, TraceFormat};
use crate::diagnostic::Diagnostic;

#[derive(Clone, Debug)]
pub struct TestFiles {
    folder: PathBuf,
    format: TraceFormat,
    /// The files there that are named like generated tests: those that stay, and those that the new suite replaces.
    kept: Vec<PathBuf>,
    replaced: Vec<PathBuf>,
}

fn refuse(folder: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::usage(format!("cannot write tests to `{}`: {cause}", folder.display()))
}

fn is_named_like_a_test(path: &Path) -> bool {
    path.file_stem().and_then(|stem| stem.to_str()?.strip_prefix("test")?.parse::<usize>().ok()).is_some()
}

/// The files that may be tests, with `test2` before `test10`.
pub fn tables_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut tables = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    tables.retain(|table| matches!(TraceFormat::of(table), Some(TraceFormat::Csv | TraceFormat::Json)));
    tables.sort_by_key(|table| (table.as_os_str().len(), table.clone()));
    Ok(tables)
}

impl TestFiles {
    pub fn make_folder(folder: &Path) -> Result<(), Diagnostic> {
        if folder.ancestors().find(|part| part.exists()).is_some_and(|part| !part.is_dir()) {
            return Err(refuse(folder, "it is not a folder"));
        }
        std::fs::create_dir_all(folder).map_err(|error| refuse(folder, error))
    }

    /// The `measured` tests always stay.
    pub fn new(
        folder: &Path,
        format: TraceFormat,
        measured: &[PathBuf],
        may_replace: bool,
    ) -> Result<Self, Diagnostic> {
        let entries = tables_in(folder).map_err(|error| refuse(folder, error))?;
        let measured: Vec<PathBuf> = measured.iter().flat_map(|path| path.canonicalize()).collect();
        let is_measured = |path: &PathBuf| path.canonicalize().is_ok_and(|path| measured.contains(&path));
        let (kept, replaced): (Vec<_>, Vec<_>) =
            entries.into_iter().filter(|path| is_named_like_a_test(path)).partition(is_measured);
        match replaced.first().filter(|_| !may_replace) {
            Some(old) => Err(refuse(folder, format!("it already holds `{}`", old.display()))
                .help("keep the tests there with `--measure`, or delete them with `--replace`")),
            None => Ok(TestFiles { folder: folder.into(), format, kept, replaced }),
        }
    }

    /// For a suite that is not whole. It goes beside the old tests.
    pub fn replacing_none(mut self) -> TestFiles {
        self.kept.append(&mut self.replaced);
        self
    }

    pub fn replaces_any(&self) -> bool {
        !self.replaced.is_empty()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name).with_extension(if self.format == TraceFormat::Json { "json" } else { "csv" })
    }

    pub fn is_free(&self, name: &str) -> bool {
        self.kept.iter().all(|path| path.file_stem().is_none_or(|stem| stem != name))
    }

    /// The old tests go only once all the new ones stand.
    pub fn write(
        &self,
        suite: &Suite,
        mut write: impl FnMut(&Path, &str) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        suite.new_tests().try_for_each(|(test, table)| write(&self.path(&test.name), &self.format.render(table)))?;
        let mut stale =
            self.replaced.iter().filter(|old| suite.new_tests().all(|(test, _)| self.path(&test.name) != **old));
        stale.try_for_each(|old| std::fs::remove_file(old).map_err(|error| refuse(&self.folder, error)))
    }
}
