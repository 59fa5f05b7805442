//! One version of an open file, and the protocol's positions in it: lines, and columns in UTF-16 units.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::companions::companions;
use super::proving::Proof;
use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::frontend::{self, Declaration, DeclarationKind, Index, LoadOptions, Loaded};
use crate::ir::{Map, OrderedMap};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub struct Document {
    pub uri: String,
    pub path: PathBuf,
    pub text: Text,
    pub file: FileId,
    /// By assertion.
    pub proofs: Map<String, Proof>,
    /// Made when first asked for, since most edits need only the diagnostics.
    analysis: OnceCell<(Sources, Index)>,
    /// With the files that complete it.
    project: OnceCell<(Sources, Vec<FileId>)>,
}

pub struct Text {
    pub whole: Arc<str>,
    line_starts: Vec<usize>,
}

impl Text {
    fn new(whole: Arc<str>) -> Text {
        Text { line_starts: [0].into_iter().chain(whole.match_indices('\n').map(|(at, _)| at + 1)).collect(), whole }
    }

    pub fn offset(&self, position: &Value) -> Option<usize> {
        let start = *self.line_starts.get(usize::try_from(position["line"].as_u64()?).ok()?)?;
        let mut units = position["character"].as_u64()?;
        let is_before =
            |c: &char| *c != '\n' && units.checked_sub(c.len_utf16() as u64).inspect(|left| units = *left).is_some();
        Some(start + self.whole[start..].chars().take_while(is_before).map(char::len_utf8).sum::<usize>())
    }

    pub fn range(&self, range: Range<usize>) -> Value {
        let position = |offset: usize| {
            let line = self.line_starts.partition_point(|start| *start <= offset) - 1;
            let before = self.whole.get(self.line_starts[line]..offset).unwrap_or_default();
            json!({ "line": line, "character": before.encode_utf16().count() })
        };
        json!({ "start": position(range.start), "end": position(range.end) })
    }
}

impl Document {
    pub fn new(uri: &str, text: &str) -> Document {
        let path = PathBuf::from(&*percent_decode_str(uri.trim_start_matches("file://")).decode_utf8_lossy());
        let file = Sources::default().add(&path, "");
        Document {
            uri: uri.into(),
            path,
            text: Text::new(text.into()),
            file,
            proofs: Map::default(),
            analysis: OnceCell::new(),
            project: OnceCell::new(),
        }
    }

    /// With the document as the first file.
    fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        sources.add(&self.path, self.text.whole.clone());
        sources
    }

    pub fn check(&self) -> (Sources, Vec<Diagnostic>) {
        let (sources, (_, diagnostics)) = self.load();
        (sources, diagnostics)
    }

    fn load(&self) -> (Sources, Loaded) {
        let mut sources = self.sources();
        let alone = frontend::load_buffers(&mut sources, &[self.file], &LoadOptions::default());
        if alone.0.is_some() || self.project().1.is_empty() {
            return (sources, alone);
        }
        let (mut sources, companions) = self.project().clone();
        let mut options = LoadOptions::default();
        options.plc.entry = self.entry();
        let loaded = frontend::load_buffers(&mut sources, &[companions, vec![self.file]].concat(), &options);
        (sources, loaded)
    }

    fn project(&self) -> &(Sources, Vec<FileId>) {
        self.project.get_or_init(|| {
            let mut sources = self.sources();
            let joins_others = frontend::can_join(&self.path, &self.path);
            let files = if joins_others { companions(&mut sources, self.file) } else { Vec::new() };
            (sources, files)
        })
    }

    /// With companions, whose unused blocks would make the choice ambiguous: the document's last unit.
    fn entry(&self) -> Option<String> {
        let last = self.analysis().1.declarations.iter().rfind(|one| one.kind == DeclarationKind::Module);
        last.filter(|_| !self.project().1.is_empty()).map(|unit| unit.name.clone())
    }

    /// What a command line must name before the document. The last node of a Lustre program is its main one.
    pub fn companion_arguments(&self) -> Vec<OsString> {
        let (sources, files) = self.project();
        let paths = files.iter().map(|file| sources.file(*file).path.clone().into());
        self.entry().map(|entry| format!("--entry={entry}").into()).into_iter().chain(paths).collect()
    }

    pub fn analysis(&self) -> &(Sources, Index) {
        self.analysis.get_or_init(|| {
            let mut sources = self.sources();
            let index = frontend::index(&mut sources, self.file);
            (sources, index)
        })
    }

    /// The declaration of the name at a request's position.
    pub fn declaration_at(&self, params: &Value) -> Option<&Declaration> {
        let (offset, index) = (self.text.offset(&params["position"])?, &self.analysis().1);
        let is_here = |span: Span| span.file == self.file && (span.range().start..=span.range().end).contains(&offset);
        let meant = index.references.iter().find(|(used, _)| is_here(*used)).map(|(_, declared)| *declared);
        index
            .declarations
            .iter()
            .find(|declaration| meant.map_or(is_here(declaration.span), |span| span == declaration.span))
    }

    /// Where each assertion stands. A language whose assertions are no declarations has them lowered to find out.
    pub fn assertions(&self) -> OrderedMap<String, Span> {
        let own = self.analysis().1.declarations.iter().filter(|declaration| declaration.span.file == self.file);
        let declared = own.filter(|declaration| declaration.kind == DeclarationKind::Assertion);
        let mut assertions: OrderedMap<_, _> =
            declared.map(|declaration| (declaration.name.clone(), declaration.span)).collect();
        if assertions.is_empty()
            && let (mut sources, (Some(mut program), _)) = self.load()
        {
            for name in program.assertions() {
                let span = program.assertion(&mut sources, &name).ok().and_then(|assertion| assertion.property.span);
                assertions.extend(span.filter(|span| span.file == self.file).map(|span| (name, span)));
            }
        }
        assertions
    }

    /// `None` in a library that is built in.
    pub fn location(&self, sources: &Sources, span: Span) -> Option<Value> {
        if span.file == self.file {
            return Some(json!({ "uri": self.uri, "range": self.text.range(span.range()) }));
        }
        let file = sources.file(span.file);
        let path = Some(&file.path).filter(|path| Path::is_absolute(path))?.to_str()?;
        let range = Text::new(file.text.clone()).range(span.range());
        Some(json!({ "uri": format!("file://{}", utf8_percent_encode(path, ESCAPED)), "range": range }))
    }
}
