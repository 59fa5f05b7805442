//! The folder that a suite is written to, with one file for each test. A test that was measured is never written over.

use std::path::{Path, PathBuf};

use super::{Suite, TraceFormat, write_whole};
use crate::diagnostic::{Diagnostic, Severity};

#[derive(Clone, Debug)]
pub struct TestFiles {
    folder: PathBuf,
    format: TraceFormat,
    /// The measured tests, by their canonical paths.
    taken: Vec<PathBuf>,
    /// Measured tests lie in the folder, so it is being added to and nothing in it is replaced.
    is_growing: bool,
}

fn refuse(folder: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::usage(format!("cannot write tests to `{}`: {cause}", folder.display()))
}

impl TestFiles {
    pub fn new(folder: &Path, format: TraceFormat, measured: &[PathBuf]) -> Result<TestFiles, Diagnostic> {
        if folder.ancestors().find(|part| part.exists()).is_some_and(|part| !part.is_dir()) {
            return Err(refuse(folder, "it is not a folder"));
        }
        let taken: Vec<PathBuf> = measured.iter().flat_map(|path| path.canonicalize()).collect();
        let whole = folder.canonicalize().ok();
        let is_growing = taken.iter().any(|path| path.parent() == whole.as_deref());
        Ok(TestFiles { folder: folder.into(), format, taken, is_growing })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name).with_extension(if self.format == TraceFormat::Json { "json" } else { "csv" })
    }

    pub fn is_free(&self, name: &str) -> bool {
        let paths = ["csv", "json"].map(|extension| self.path(name).with_extension(extension));
        paths.iter().flat_map(|path| path.canonicalize()).all(|path| !self.is_growing && !self.taken.contains(&path))
    }

    /// Returns errors, and a warning if a longer suite has left tests behind.
    pub fn write(&self, suite: &Suite) -> Vec<Diagnostic> {
        if let Err(error) = std::fs::create_dir_all(&self.folder) {
            return vec![refuse(&self.folder, error)];
        }
        let write =
            |(test, table): (&super::TestView, _)| write_whole(&self.path(&test.name), &self.format.render(table));
        let mut complaints = Vec::from_iter(suite.new_tests().try_for_each(write).err());
        let stale = self.path(&format!("test{}", suite.new_tests().count() + 1));
        if !self.is_growing && stale.exists() {
            let message = format!("`{}` and any later tests there are not part of this suite", stale.display());
            complaints.push(Diagnostic { severity: Severity::Warning, ..Diagnostic::usage(message) });
        }
        complaints
    }
}
