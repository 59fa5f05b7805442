//! The files of a run, and places in them. Offsets count bytes of the decoded text, not of the file.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Diagnostic;

/// Larger files are refused, which also keeps every offset within `u32`.
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        let offset = |at: usize| u32::try_from(at).unwrap_or(u32::MAX);
        Self { file, start: offset(range.start), end: offset(range.end) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.start), ..self }
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
}

/// Cheap to clone: the texts are shared.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    read: Vec<FileId>,
}

impl Sources {
    /// Adds text that is not read from disk: a built-in library, an editor's buffer or an argument.
    pub fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<Arc<str>>) -> FileId {
        self.files.push(SourceFile { path: path.into(), text: text.into() });
        FileId(self.files.len() - 1)
    }

    /// Reads UTF-8, or what a byte order mark names. Other bytes, as in old comments, become U+FFFD.
    pub fn read(&mut self, path: &Path) -> Result<FileId, Diagnostic> {
        use std::io::Read;
        let refuse = |cause: String| Diagnostic::usage(format!("cannot read `{}`: {cause}", path.display()));
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| refuse(error.to_string()))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(refuse(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20)));
        }
        let file = self.add(path, encoding_rs::UTF_8.decode(&bytes).0);
        self.read.push(file);
        Ok(file)
    }

    /// The files that came from disk.
    pub fn read_files(&self) -> Vec<&SourceFile> {
        self.read.iter().map(|file| self.file(*file)).collect()
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0]
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// Refuses an output file that is one of these, or has no folder to go in.
    pub fn check_output(&self, path: &Path) -> Result<(), Diagnostic> {
        let refuse = |cause: &str| Err(Diagnostic::usage(format!("cannot write `{}`: {cause}", path.display())));
        if path
            .canonicalize()
            .is_ok_and(|target| self.paths().flat_map(Path::canonicalize).any(|input| input == target))
        {
            return refuse("it is an input of this run");
        }
        match path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
            Some(folder) if !folder.is_dir() => refuse("its folder does not exist"),
            _ => Ok(()),
        }
    }

    pub fn snippet(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or("")
    }

    pub fn position(&self, span: Span) -> Position {
        let text = &self.file(span.file).text;
        let before = text.get(..span.range().start).unwrap_or(text);
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        Position { line: before.matches('\n').count() + 1, column: before[line_start..].chars().count() + 1 }
    }
}
