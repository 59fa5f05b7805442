//! What `--trace` writes. The files hold every variable, whatever `--watch` chooses, so that they can be replayed.

use std::path::Path;

use super::{TraceView, csv_file, vcd_file};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceFormat {
    Vcd,
    Csv,
    Json,
}

impl TraceFormat {
    /// By the extension, in any letter case.
    pub fn of(path: &Path) -> Option<TraceFormat> {
        let formats = [("vcd", TraceFormat::Vcd), ("csv", TraceFormat::Csv), ("json", TraceFormat::Json)];
        let extension = path.extension()?;
        formats.into_iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, format)| format)
    }

    pub fn render(self, trace: &TraceView) -> String {
        let bytes = match self {
            TraceFormat::Vcd => vcd_file::render(trace).ok(),
            TraceFormat::Csv => csv_file::render(trace).ok(),
            TraceFormat::Json => serde_json::to_vec_pretty(trace).ok().map(|json| [json, b"\n".into()].concat()),
        };
        bytes.and_then(|bytes| String::from_utf8(bytes).ok()).expect("writing text to memory does not fail")
    }
}
