//! The file of `--result`: the document of `--json`, and under `job` what else it takes to show the results again.
//!
//! Reading one is the only way to a `proved` or `violated` without evidence at hand; the run that wrote it had that.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::json::Document;
use super::{FiredCommand, Outcome, Report, StepView, StretchView, TimeAxis, TraceView};
use crate::diagnostic::{Diagnostic, FileId, Severity, Sources, Span};
use crate::ir::{Map, SignalKind};

pub struct SavedRun {
    /// Without the program.
    pub command: Vec<String>,
    pub status: u8,
    /// Those that the job's list is meant to cover.
    pub assertions: Vec<String>,
    pub results: Vec<Outcome>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize, Deserialize)]
struct Job {
    command: Vec<String>,
    status: u8,
    #[serde(default)]
    assertions: Vec<String>,
    /// Each file that was read, with a digest of its text.
    sources: Vec<(PathBuf, String)>,
    /// One for each result.
    looks: Vec<Look>,
    /// One for each diagnostic.
    places: Vec<Option<Place>>,
}

/// A position in `sources`, and bytes of that text.
type Place = (usize, Range<usize>);

/// The signals of a trace in their order, and its time axis.
type Frame = (Vec<(String, SignalKind)>, Option<TimeAxis>);

#[derive(Serialize, Deserialize)]
struct Look {
    culprit: Option<Place>,
    frames: [Option<Frame>; 2],
}

#[derive(Deserialize)]
struct File {
    results: Vec<Saved>,
    diagnostics: Vec<Message>,
    job: Job,
}

#[derive(Deserialize)]
struct Saved {
    engine: Option<String>,
    trace: Option<Trace>,
    counterexample_to_induction: Option<Trace>,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Deserialize)]
struct Message {
    severity: Severity,
    message: String,
    help: Option<String>,
}

#[derive(Deserialize)]
struct Trace {
    states: Vec<Step>,
    loop_start: Option<usize>,
}

#[derive(Deserialize)]
struct Step {
    step: usize,
    commands: Vec<FiredCommand>,
    values: Map<String, String>,
    stretch: Option<StretchView>,
    #[serde(default)]
    irrelevant: Vec<String>,
}

/// It tells an edit, and is no defence against a forger.
fn digest(text: &str) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(text))
}

pub fn render_saved_run(report: &Report, command: &[String], status: u8) -> String {
    #[derive(Serialize)]
    struct Whole<'a> {
        #[serde(flatten)]
        document: Document<'a>,
        job: Job,
    }
    let files = report.sources.read_files();
    let place = |span: Option<Span>| {
        let own = &report.sources.file(span?.file).path;
        Some((files.iter().position(|(_, file)| file.path == *own)?, span?.range()))
    };
    let look = |result: &Outcome| {
        let frame = |trace: &Option<TraceView>| trace.as_ref().map(|trace| (trace.signals.clone(), trace.time.clone()));
        Look { culprit: place(result.culprit), frames: [&result.trace, &result.counterexample_to_induction].map(frame) }
    };
    let job = Job {
        command: command.to_vec(),
        status,
        assertions: report.assertions.clone(),
        sources: files.iter().map(|(_, file)| (file.path.display().to_string().into(), digest(&file.text))).collect(),
        looks: report.results.iter().map(look).collect(),
        places: report.diagnostics.iter().map(|diagnostic| place(diagnostic.span)).collect(),
    };
    serde_json::to_string(&Whole { document: Document::new(report), job }).expect("a report has only string keys")
        + "\n"
}

impl SavedRun {
    /// Adds the run's files to `sources`. The error completes "the result ...".
    pub fn read(bytes: &[u8], sources: &mut Sources) -> Result<SavedRun, String> {
        const DAMAGED: &str = "is damaged, or was not written by `--result`";
        let File { results, diagnostics, job } =
            serde_json::from_slice(bytes).map_err(|error| if error.is_eof() { "is cut short" } else { DAMAGED })?;
        if (results.len(), diagnostics.len()) != (job.looks.len(), job.places.len()) {
            return Err(DAMAGED.into());
        }
        let files = job.sources.iter().map(|(path, digest)| unchanged(sources, path, digest));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        let span = |place: Option<Place>| place.and_then(|(file, range)| Some(Span::new(*files.get(file)?, range)));
        let result = |(saved, Look { culprit, frames: [first, second] }): (Saved, Look)| {
            let view = |trace: Option<Trace>, frame: Option<Frame>| {
                trace.map_or(Some(None), |trace| trace.view(frame?).map(Some))
            };
            Some(Outcome {
                engine: saved.engine.map(|name| &*name.leak()),
                trace: view(saved.trace, first)?,
                counterexample_to_induction: view(saved.counterexample_to_induction, second)?,
                culprit: span(culprit),
                ..saved.outcome
            })
        };
        let diagnostic = |(Message { severity, message, help }, place)| Diagnostic {
            severity,
            span: span(place),
            help,
            ..Diagnostic::usage(message)
        };
        Ok(SavedRun {
            results: results.into_iter().zip(job.looks).map(result).collect::<Option<_>>().ok_or(DAMAGED)?,
            diagnostics: diagnostics.into_iter().zip(job.places).map(diagnostic).collect(),
            command: job.command,
            status: job.status,
            assertions: job.assertions,
        })
    }
}

fn unchanged(sources: &mut Sources, path: &Path, expected: &str) -> Result<FileId, String> {
    let file = sources.find(path).map_or_else(|| sources.read(path), Ok);
    let file = file.map_err(|error| format!("cannot be matched with its model: {}", error.message))?;
    match digest(&sources.file(file).text) == expected {
        true => Ok(file),
        false => Err(format!("is out of date, since `{}` has changed", path.display())),
    }
}

impl Trace {
    fn view(self, (signals, time): Frame) -> Option<TraceView> {
        let view = |Step { step, commands, values, stretch, irrelevant }| {
            let values = signals.iter().map(|(name, _)| values.get(name).cloned()).collect::<Option<_>>()?;
            let free: crate::ir::Set<String> = Vec::into_iter(irrelevant).collect();
            let irrelevant = (0..signals.len()).filter(|signal| free.contains(&signals[*signal].0)).collect();
            Some(StepView { step, stretch, commands, values, irrelevant })
        };
        let states: Vec<StepView> = self.states.into_iter().map(view).collect::<Option<_>>()?;
        (self.loop_start.unwrap_or(0) < states.len()).then_some(TraceView {
            signals,
            states,
            loop_start: self.loop_start,
            time,
        })
    }
}
