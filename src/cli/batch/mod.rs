//! Jobs for a batch scheduler: `--list-jobs` writes one command a line, `job` runs a line, and `merge` joins the results.
//!
//! The list is the only record of what should have run, so `merge` goes by it and never by the files that it finds.

mod listing;
mod merging;
mod sweep;

use std::path::{Path, PathBuf};

use clap::Args;

use super::args::{Arguments, Task};
use crate::diagnostic::{Diagnostic, Sources, Span};
pub use listing::{Template, list_jobs};
pub use merging::merge;

#[derive(Args, Clone)]
#[command(next_help_heading = "Batch jobs")]
pub struct BatchOptions {
    /// Only print one command for each job; their results go in FOLDER
    #[arg(long, global = true, value_name = "FOLDER", conflicts_with = "json")]
    pub list_jobs: Option<PathBuf>,
    /// List a job for each value, as in N=2..5, D=10..90:20 or MODE=slow,fast; may be repeated
    #[arg(long, global = true, value_name = "NAME=VALUES", requires = "list_jobs", value_parser = sweep::parse)]
    sweep: Vec<sweep::Sweep>,
    /// Save the results for `saltus merge`
    #[arg(long, global = true, value_name = "FILE")]
    pub result: Option<PathBuf>,
    /// Written into a list that names no assertion, so that `merge` reports those that have no job.
    #[arg(long, global = true, hide = true, requires = "result")]
    pub one_of_all: bool,
}

/// A line of a list.
struct Job {
    span: Span,
    /// Without the program.
    words: Vec<String>,
}

/// Every line is a job, so that the numbers are those of `sed` and of GNU parallel.
fn read_list(sources: &mut Sources, path: &Path) -> Result<Vec<Job>, Diagnostic> {
    let file = sources.read(path)?;
    let mut start = 0;
    let job = |line: &str| {
        let span = Span::new(file, start..start + line.trim_end().len());
        start += line.len();
        let words = shlex::split(line.trim_end()).and_then(|words| Some(words.get(1..)?.to_vec()));
        words.map(|words| Job { span, words }).ok_or_else(|| no_job(span))
    };
    let jobs = sources.file(file).text.split_inclusive('\n').map(job).collect::<Result<Vec<_>, _>>()?;
    if jobs.is_empty() { Err(Diagnostic::usage(format!("`{}` lists no job", path.display()))) } else { Ok(jobs) }
}

fn no_job(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this line is not a job").help("write the list with `--list-jobs`")
}

impl Job {
    fn arguments(&self, parser: &mut clap::Command) -> Result<Arguments, Diagnostic> {
        let words = ["saltus"].into_iter().chain(self.words.iter().map(String::as_str));
        let is_job = |arguments: &Arguments| {
            matches!(arguments.command, Task::OnModel(_)) && arguments.common.batch.result.is_some()
        };
        let words = Vec::from_iter(words.map(Into::into));
        Arguments::read(parser, &words).ok().filter(is_job).ok_or_else(|| no_job(self.span))
    }
}

/// The arguments on line `number`, counted from 1. `typed` is the command line of `job` itself.
pub fn job(
    sources: &mut Sources,
    parser: &mut clap::Command,
    list: &Path,
    number: usize,
    typed: &[String],
) -> Result<Arguments, Diagnostic> {
    if let Some(option) = typed.iter().take_while(|word| *word != "--").find(|word| word.starts_with('-')) {
        return Err(Diagnostic::usage(format!("a job runs as it is listed, so `{option}` belongs with `--list-jobs`")));
    }
    let jobs = read_list(sources, list)?;
    let absent =
        || Diagnostic::usage(format!("there is no job {number}: `{}` has 1 to {}", list.display(), jobs.len()));
    number.checked_sub(1).and_then(|position| jobs.get(position)).ok_or_else(absent)?.arguments(parser)
}
