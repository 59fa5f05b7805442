//! `merge`: the results of a list's jobs, published as those of one run.
//!
//! A saved verdict is taken on trust, but only from a whole file that this very command wrote about the model as it is
//! now. Anything else gives `unknown`.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use clap::CommandFactory;

use super::{Job, read_list};
use crate::cli::Failure;
use crate::cli::args::{Arguments, Common};
use crate::cli::outputs::OutputPaths;
use crate::cli::session::names_file;
use crate::cli::supervisor::Event;
use crate::diagnostic::{Diagnostic, Sources};
use crate::ir::{Map, OrderedMap, Set};
use crate::report::{Kind, Outcome, SavedRun};

#[derive(Default)]
struct Merger {
    /// The models, each read once.
    sources: Sources,
    results: Vec<Outcome>,
    diagnostics: Vec<Diagnostic>,
    /// The job that has each command, apart from its file.
    commands: Map<Vec<String>, usize>,
    /// The job that has each file.
    files: Map<PathBuf, usize>,
    /// Jobs on one model repeat its lemmas and faults.
    repeated: Set<String>,
    crashed: Vec<String>,
    /// The assertions that should have a job, each with the name that its result would have.
    expected: OrderedMap<Subject, String>,
    listed: Set<Subject>,
}

/// A model with its values, and an assertion.
type Subject = (String, PathBuf);

pub fn merge(list: &Path, common: &Common, events: &Sender<Event>) -> Result<(), Failure> {
    let (mut merger, mut parser) = (Merger::default(), Arguments::command());
    let gathered = read_list(&mut merger.sources, list).and_then(|jobs| {
        (1..)
            .zip(&jobs)
            .try_for_each(|(number, job)| job.arguments(&mut parser).map(|own| merger.add(number, job, own)))
    });
    _ = events.send(Event::Sources(merger.sources.clone()));
    gathered?;
    merger.add_unlisted();
    OutputPaths::for_results(common, &merger.sources)?;
    merger.diagnostics.into_iter().for_each(|diagnostic| _ = events.send(Event::Warning(diagnostic)));
    // In one event, so that an interruption cannot leave some jobs out.
    _ = events.send(Event::AllSettled(merger.results));
    match merger.crashed.is_empty() {
        true => Ok(()),
        false => Err(Failure::Internal(format!("in job {}", merger.crashed.join(", ")))),
    }
}

impl Merger {
    fn add_unlisted(&mut self) {
        for (_, name) in self.expected.iter().filter(|(subject, _)| !self.listed.contains(*subject)) {
            let outcome =
                Outcome::unknown("the list has no job for it").advising("write the list again with `--list-jobs`");
            self.results.push(Outcome { name: name.clone(), ..outcome });
        }
    }

    fn add(&mut self, number: usize, job: &Job, Arguments { common, .. }: Arguments) {
        let path = common.batch.result.clone().unwrap_or_default();
        let run = self.read(number, job, &path);
        let values: Vec<String> = common.settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let label = if values.is_empty() { String::new() } else { format!(" [{}]", values.join(", ")) };
        let model: Vec<_> = common.read.iter().filter(|word| names_file(word)).collect();
        let subject = |name: PathBuf| (format!("{model:?}{label}"), name);
        self.listed.extend(common.read.iter().cloned().map(subject));
        let lost = |reason: String| {
            let name = common.read.iter().skip(1).rfind(|word| !names_file(word));
            let name = name.map_or(format!("job {number}"), |name| name.display().to_string());
            let advice = format!("see line {number} of the list, which `saltus job LIST {number}` runs");
            vec![Outcome { name, ..Outcome::unknown(reason).advising(advice) }]
        };
        let results = match run {
            Ok(SavedRun { mut results, diagnostics, status, assertions, .. }) => {
                self.expected.extend(assertions.into_iter().map(|name| (subject((&name).into()), name + &label)));
                self.diagnostics.extend(diagnostics);
                self.crashed.extend((status == 4).then(|| number.to_string()));
                if results.is_empty() || matches!(status, 2 | 4) {
                    results.splice(..0, lost(format!("job {number} ended with status {status}")));
                }
                results
            }
            Err(cause) => lost(format!("job {number}: {cause}")),
        };
        for (position, mut result) in results.into_iter().enumerate() {
            result.name += &label;
            let identity = format!("{model:?} {} {:?} {:?}", result.name, result.verdict, result.culprit);
            if self.repeated.insert(identity) || position == 0 && result.kind != Kind::Fault {
                let settings = common.settings.iter().map(|(name, value)| (name.clone(), value.clone()));
                result.extra.extend([("job".into(), number.into()), ("settings".into(), settings.collect())]);
                self.results.push(result);
            }
        }
    }

    fn read(&mut self, number: usize, job: &Job, path: &Path) -> Result<SavedRun, String> {
        let command = job.words.iter().filter(|word| Path::new(word) != path).cloned().collect();
        let firsts = [self.commands.entry(command).or_insert(number), self.files.entry(path.into()).or_insert(number)];
        if let Some(first) = firsts.into_iter().find(|first| **first != number) {
            return Err(format!("it duplicates job {first}"));
        }
        let shown = path.display();
        let bytes = std::fs::read(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => format!("its result `{shown}` is missing"),
            _ => format!("its result `{shown}` cannot be read: {error}"),
        })?;
        let run = SavedRun::read(&bytes, &mut self.sources).map_err(|cause| format!("its result `{shown}` {cause}"))?;
        match run.command == job.words {
            true => Ok(run),
            false => Err(format!("its result `{shown}` is a duplicate of another job's, or is left from another list")),
        }
    }
}
