//! The document that `--json` prints.

use serde::Serialize;

use super::{Location, Outcome, Report, Suite};
use crate::diagnostic::Severity;

#[derive(Serialize)]
pub(super) struct Document<'a> {
    version: u32,
    results: &'a [Outcome],
    #[serde(flatten)]
    suite: &'a Option<Suite>,
    diagnostics: Vec<Message<'a>>,
}

#[derive(Serialize)]
struct Message<'a> {
    severity: Severity,
    message: &'a str,
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
}

pub fn render_json(report: &Report) -> String {
    serde_json::to_string(&Document::new(report)).expect("a report has only string keys") + "\n"
}

impl Document<'_> {
    pub(super) fn new(report: &Report) -> Document<'_> {
        let diagnostics = report.diagnostics.iter().map(|diagnostic| {
            let location = diagnostic.span.map(|span| Location::of(&report.sources, span));
            Message {
                severity: diagnostic.severity,
                message: &diagnostic.message,
                line: location.as_ref().map(|at| at.line),
                column: location.as_ref().map(|at| at.column),
                file: location.map(|at| at.file),
                help: diagnostic.help.as_deref(),
            }
        });
        Document { version: 1, results: &report.results, suite: &report.suite, diagnostics: diagnostics.collect() }
    }
}
