//! The files of a run, and places in them. Offsets count bytes of the decoded text, not of the file.

use std::char::REPLACEMENT_CHARACTER;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Diagnostic;

/// Larger files are refused, which also keeps every offset within `u32`.
const MAX_FILE_BYTES: u64 = 64 << 20;
const ENCODING_ADVICE: &str = "a file is not in UTF-8, or in UTF-16 with a byte order mark: save it as one of those";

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
    line_starts: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }
}

/// Cheap to clone: the texts are shared.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<SourceFile>>,
    read: Vec<FileId>,
    /// Some bytes of a file were no text.
    has_lost_letters: bool,
}

impl Sources {
    /// Adds text that is not read from disk: a built-in library, an editor's buffer or an argument.
    pub fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<Arc<str>>) -> FileId {
        self.files.push(Arc::new(SourceFile { path: path.into(), text: text.into(), line_starts: OnceLock::new() }));
        FileId(self.files.len() - 1)
    }

    /// Reads UTF-8, or what a byte order mark names. Other bytes, as in old comments, become U+FFFD.
    pub fn read(&mut self, path: &Path) -> Result<FileId, Diagnostic> {
        let refuse = |cause: String| Diagnostic::usage(format!("cannot read `{}`: {cause}", path.display()));
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| refuse(error.to_string()))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(refuse(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20)));
        }
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
        // A NUL further on may be in a comment, where it does no harm.
        if text.bytes().take(2).any(|byte| byte == 0) {
            let cause = "it is not text in UTF-8: it has NUL characters, as UTF-16 with no byte order mark does";
            return Err(refuse(cause.into()).help(ENCODING_ADVICE));
        }
        self.has_lost_letters |= is_lossy;
        let file = self.add(path, without_lone_returns(&text));
        self.read.push(file);
        Ok(file)
    }

    /// Advises on the encoding where that is the likely cause: the place has letters that were lost in reading.
    pub fn with_encoding_advice(&self, diagnostic: Diagnostic) -> Diagnostic {
        let place = diagnostic.span.map_or("", |span| self.snippet(span));
        if diagnostic.message.contains(['\0', REPLACEMENT_CHARACTER]) || !place.is_ascii() && self.has_lost_letters {
            return diagnostic.help(ENCODING_ADVICE);
        }
        diagnostic
    }

    /// The files that came from disk.
    pub fn read_files(&self) -> Vec<(FileId, &SourceFile)> {
        self.read.iter().map(|file| (*file, self.file(*file))).collect()
    }

    pub fn is_read(&self, file: FileId) -> bool {
        self.read.contains(&file)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0]
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// The file that was read from this path.
    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.read.iter().copied().find(|file| self.file(*file).path == path)
    }

    pub fn snippet(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or("")
    }

    /// The text of a file with whole lines put in before `place`. They end as its own lines do.
    pub fn with_lines_before(&self, place: Span, lines: impl IntoIterator<Item = String>) -> String {
        let text = &self.file(place.file).text;
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let (before, after) = text.split_at(place.range().start);
        let before = before.trim_end_matches([' ', '\t']);
        let added: String = lines.into_iter().map(|line| line + newline).collect();
        format!("{before}{}{added}{after}", if before.ends_with('\n') { "" } else { newline })
    }

    pub fn position(&self, span: Span) -> Position {
        let file = self.file(span.file);
        let (before, starts) = (file.text.get(..span.range().start).unwrap_or(&file.text), file.line_starts());
        let line = starts.partition_point(|start| *start <= before.len());
        Position { line, column: before[starts[line - 1]..].chars().count() + 1 }
    }
}

/// A carriage return by itself ends a line too. CRLF stays, so that a copy of the file keeps it.
fn without_lone_returns(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}
