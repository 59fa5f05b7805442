//! One version of an open file, with what has been worked out about it. An edit makes a new one.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::companions::companions;
use super::positions;
use super::proving::Proof;
use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::frontend::{self, Declaration, DeclarationKind, Index, LoadOptions, Loaded};
use crate::ir::{Map, OrderedMap};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub struct Document {
    pub uri: String,
    pub path: PathBuf,
    pub file: FileId,
    /// With no other file.
    alone: Sources,
    /// By assertion.
    pub proofs: Map<String, Proof>,
    /// Made when first asked for, since most edits need only the diagnostics.
    analysis: OnceCell<(Sources, Index)>,
    /// With the files that complete it.
    project: OnceCell<(Sources, Vec<FileId>)>,
}

impl Document {
    pub fn new(uri: &str, text: &str) -> Document {
        let path = PathBuf::from(&*percent_decode_str(uri.trim_start_matches("file://")).decode_utf8_lossy());
        let mut alone = Sources::default();
        let file = alone.add(&path, text);
        let (proofs, analysis, project) = Default::default();
        Document { uri: uri.into(), path, file, alone, proofs, analysis, project }
    }

    pub fn text(&self) -> &str {
        &self.alone.file(self.file).text
    }

    /// Of a request's position.
    pub fn offset(&self, params: &Value) -> Option<usize> {
        positions::offset(self.alone.file(self.file), &params["position"])
    }

    pub fn range(&self, range: Range<usize>) -> Value {
        positions::range(self.alone.file(self.file), range)
    }

    pub fn check(&self) -> (Sources, Vec<Diagnostic>) {
        let (sources, (_, diagnostics)) = self.load();
        (sources, diagnostics)
    }

    fn load(&self) -> (Sources, Loaded) {
        let mut sources = self.alone.clone();
        let by_itself = frontend::load_buffers(&mut sources, &[self.file], &LoadOptions::default());
        if by_itself.0.is_some() || self.project().1.is_empty() {
            return (sources, by_itself);
        }
        let (mut sources, companions) = self.project().clone();
        let mut options = LoadOptions::default();
        options.plc.entry = self.entry();
        let loaded = frontend::load_buffers(&mut sources, &[companions, vec![self.file]].concat(), &options);
        (sources, loaded)
    }

    fn project(&self) -> &(Sources, Vec<FileId>) {
        self.project.get_or_init(|| {
            let mut sources = self.alone.clone();
            let joins_others = frontend::can_join(&self.path, &self.path);
            let files = if joins_others { companions(&mut sources, self.file) } else { Vec::new() };
            (sources, files)
        })
    }

    /// With companions, whose unused blocks would make the choice ambiguous: the document's last unit.
    fn entry(&self) -> Option<String> {
        let last = self.analysis().1.declarations.iter().rfind(|one| one.kind == DeclarationKind::Module);
        last.filter(|_| frontend::has_scan_cycle(&self.path) && !self.project().1.is_empty())
            .map(|unit| unit.name.clone())
    }

    /// What a command line must name before the document. The last node of a Lustre program is its main one.
    pub fn companion_arguments(&self) -> Vec<OsString> {
        let (sources, files) = self.project();
        let paths = files.iter().map(|file| sources.file(*file).path.clone().into());
        self.entry().map(|entry| format!("--entry={entry}").into()).into_iter().chain(paths).collect()
    }

    pub fn analysis(&self) -> &(Sources, Index) {
        self.analysis.get_or_init(|| {
            let mut sources = self.alone.clone();
            let index = frontend::index(&mut sources, self.file);
            (sources, index)
        })
    }

    /// The declaration of the name at a request's position.
    pub fn declaration_at(&self, params: &Value) -> Option<&Declaration> {
        let (offset, index) = (self.offset(params)?, &self.analysis().1);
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
            return Some(json!({ "uri": self.uri, "range": self.range(span.range()) }));
        }
        let file = sources.file(span.file);
        let path = Some(&file.path).filter(|path| Path::is_absolute(path))?.to_str()?;
        let range = positions::range(file, span.range());
        Some(json!({ "uri": format!("file://{}", utf8_percent_encode(path, ESCAPED)), "range": range }))
    }
}
