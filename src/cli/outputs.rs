//! Which files a run may write, and those of `--trace` and `--report`.
//!
//! Files of results are written when the run ends, for whatever reason, from what is settled. Their paths are checked
//! before the work, to fail early, and again then, since the work may have read further files or may never have started.

use std::path::{Path, PathBuf};

use clap::Args;

use super::args::Common;
use crate::diagnostic::{Diagnostic, Sources};
use crate::report::{Report, TraceFormat, render_html, write_whole};

pub struct OutputPaths {
    inputs: Vec<PathBuf>,
    claimed: Vec<PathBuf>,
}

/// The same for every way to name a file, which need not exist yet. `None` if its folder does not.
fn identity(path: &Path) -> Option<PathBuf> {
    let beside = |whole: PathBuf| Some(whole.parent()?.canonicalize().ok()?.join(whole.file_name()?));
    path.canonicalize().ok().or_else(|| beside(std::path::absolute(path).ok()?))
}

impl OutputPaths {
    pub fn new(common: &Common) -> OutputPaths {
        OutputPaths { inputs: common.read.clone(), claimed: Vec::new() }
    }

    /// With the files of results claimed.
    pub fn for_results(common: &Common, sources: &Sources) -> Result<OutputPaths, Diagnostic> {
        let mut paths = OutputPaths::new(common);
        common.result_files().try_for_each(|path| paths.claim(path, sources))?;
        Ok(paths)
    }

    /// Refuses a file that is an input, that another option writes, or that has no folder to go in.
    pub fn claim(&mut self, path: &Path, sources: &Sources) -> Result<(), Diagnostic> {
        let refuse = |cause: &str| Err(Diagnostic::usage(format!("cannot write `{}`: {cause}", path.display())));
        let Some(target) = identity(path) else { return refuse("its folder does not exist") };
        let named = self.inputs.iter().map(PathBuf::as_path).filter(|word| word.extension().is_some());
        if named.chain(sources.paths()).flat_map(Path::canonicalize).any(|input| input == target) {
            return refuse("it is an input of this run");
        } else if target.is_dir() {
            return refuse("it is a folder");
        } else if self.claimed.contains(&target) && (target.is_file() || !target.exists()) {
            return Err(Diagnostic::usage(format!("two options would write `{}`", path.display())));
        }
        self.claimed.push(target);
        Ok(())
    }

    pub fn write(&mut self, path: &Path, sources: &Sources, contents: &str) -> Result<(), Diagnostic> {
        self.claim(path, sources).and_then(|()| write_whole(path, contents))
    }
}

impl Common {
    pub fn result_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.views.paths().chain(&self.junit).chain(&self.batch.result)
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct Views {
    /// Show only these variables and expressions in traces; may be repeated
    #[arg(long, global = true, value_name = "EXPR,...", allow_hyphen_values = true)]
    pub watch: Vec<String>,
    /// Write the first trace as .vcd, .csv or .json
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

impl Views {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.trace.iter().chain(&self.report)
    }

    /// The watched expressions, which commas outside brackets and quotes keep apart.
    pub fn watched(&self) -> Vec<&str> {
        self.watch.iter().flat_map(|list| crate::ir::split_list(list)).collect()
    }

    /// Returns errors, and warnings about what the files lack.
    pub fn write(&self, report: &Report, paths: &mut OutputPaths) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        if let Some((path, format)) = self.trace.as_ref().and_then(|path| Some((path, TraceFormat::of(path)?))) {
            let mut traced = report.results.iter().filter_map(|result| Some((result, result.trace.as_ref()?)));
            match traced.next() {
                Some((result, trace)) => {
                    diagnostics.extend(paths.write(path, &report.sources, &format.render(trace)).err());
                    if traced.next().is_some() && result.kind != crate::report::Kind::Run {
                        let message =
                            format!("`{}` holds only the first trace, that of `{}`", path.display(), result.name);
                        diagnostics.push(
                            Diagnostic::notice(message).help("name one assertion, or use --json or --report for all"),
                        );
                    }
                }
                None => diagnostics
                    .push(Diagnostic::notice(format!("`{}` was not written, since there is no trace", path.display()))),
            }
        }
        if let Some((suite, files)) = report.suite.as_ref().and_then(|suite| Some((suite, suite.files.as_ref()?))) {
            diagnostics.extend(files.write(suite, |path, table| paths.write(path, &report.sources, table)).err());
        }
        diagnostics.extend(
            self.report.as_ref().and_then(|path| paths.write(path, &report.sources, &render_html(report)).err()),
        );
        diagnostics
    }
}
