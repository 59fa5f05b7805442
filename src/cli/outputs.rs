//! The files of `--trace` and `--report`. They are written when the run ends, for whatever reason, from what is settled.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::diagnostic::{Diagnostic, Severity};
use crate::report::{Report, TraceFormat, render_html, write_whole};

#[derive(Args, Clone, Default)]
pub struct Views {
    /// Show only these variables and expressions in traces; may be repeated
    #[arg(long, global = true, value_name = "EXPR,...", allow_hyphen_values = true)]
    pub watch: Vec<String>,
    /// Write the counterexample, or the simulated run, as .vcd, .csv or .json
    #[arg(long, global = true, value_name = "FILE", value_parser = trace_path)]
    pub trace: Option<PathBuf>,
    /// Write one self-contained page with the verdicts, the source and diagrams
    #[arg(long, global = true, value_name = "FILE.html", value_parser = report_path)]
    pub report: Option<PathBuf>,
}

fn trace_path(text: &str) -> Result<PathBuf, &'static str> {
    TraceFormat::of(Path::new(text)).map(|_| text.into()).ok_or("the name must end in .vcd, .csv or .json")
}

fn report_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_page = [".html", ".htm"].iter().any(|ending| text.to_ascii_lowercase().ends_with(ending));
    is_page.then(|| text.into()).ok_or("the name must end in .html")
}

fn warning(message: String) -> Diagnostic {
    Diagnostic { severity: Severity::Warning, ..Diagnostic::usage(message) }
}

impl Views {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.trace.iter().chain(&self.report)
    }

    /// The watched expressions, which commas outside brackets and quotes keep apart.
    pub fn watched(&self) -> Vec<&str> {
        self.watch.iter().flat_map(|list| crate::ir::split_list(list)).collect()
    }

    /// Returns errors, and warnings about what the files lack.
    pub fn write(&self, report: &Report) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        if let Some((path, format)) = self.trace.as_ref().and_then(|path| Some((path, TraceFormat::of(path)?))) {
            let mut traced = report.results.iter().filter_map(|result| Some((result, result.trace.as_ref()?)));
            match traced.next() {
                Some((result, trace)) => {
                    diagnostics.extend(write_whole(path, &format.render(trace)).err());
                    if traced.next().is_some() && result.kind != crate::report::Kind::Run {
                        let message =
                            format!("`{}` holds only the first trace, that of `{}`", path.display(), result.name);
                        diagnostics
                            .push(warning(message).help("name one assertion, or use --json or --report for all"));
                    }
                }
                None => {
                    diagnostics.push(warning(format!("`{}` was not written, since there is no trace", path.display())))
                }
            }
        }
        diagnostics.extend(self.report.as_ref().and_then(|path| write_whole(path, &render_html(report)).err()));
        diagnostics
    }
}
