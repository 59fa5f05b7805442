//! The command line: arguments, the wiring of the layers, and exit statuses.

mod args;
mod assertions;
mod batch;
mod blame;
mod bounded;
mod deadlock;
mod discovery;
mod examples;
mod explain;
mod export;
mod faults;
mod liveness;
mod lowering;
mod manual;
mod outputs;
mod path;
mod plain;
mod premise;
mod problem;
mod proofs;
mod sal_tools;
mod session;
mod simulate;
mod supervisor;
mod symbolic;
mod synth;
mod testgen;
#[cfg(test)]
mod tests;
mod timeouts;
mod together;
mod usage;
mod watchdog;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::ErrorKind;

use crate::diagnostic::{Diagnostic, Sources};
use crate::evidence::Rejection;
use crate::report::Outcome;
use crate::solver::Stop;
use args::{Arguments, Chore, Command, Common, Task};
use assertions::Method;
use session::Session;
use supervisor::Event;

/// Why a command ended without all of its results.
#[derive(Debug)]
enum Failure {
    Input(Vec<Diagnostic>),
    /// A bug in saltus. It never becomes a verdict.
    Internal(String),
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Failure {
        Failure::Input(diagnostics)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Input(vec![diagnostic])
    }
}

/// Why a search or a run could not be carried on.
enum Halt {
    Stopped(Stop),
    Failed(Failure),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Halt {
        Halt::Stopped(stop)
    }
}

impl<T: Into<Failure>> From<T> for Halt {
    fn from(failure: T) -> Halt {
        Halt::Failed(failure.into())
    }
}

impl From<Rejection> for Halt {
    fn from(rejection: Rejection) -> Halt {
        match rejection {
            Rejection::Undecided(stop) => stop.into(),
            other => rejected(other)
                .map_or_else(Halt::Failed, |outcome| Stop::GaveUp(outcome.reason.unwrap_or_default()).into()),
        }
    }
}

/// The outcome that `check` leads to, or `unknown` if the check could not be finished.
fn confirmed<T>(check: Result<T, Rejection>, outcome: impl FnOnce(T) -> Outcome) -> Result<Outcome, Failure> {
    check.map_or_else(rejected, |evidence| Ok(outcome(evidence)))
}

fn rejected(rejection: Rejection) -> Result<Outcome, Failure> {
    match rejection {
        Rejection::Undecided(stop) => Ok(undecided(stop)),
        Rejection::Guessed(guess) => {
            let reason = format!("the counterexample that was found depends on {}", guess.reason);
            Ok(Outcome { culprit: Some(guess.span), ..Outcome::unknown(reason) })
        }
        Rejection::Wrong(complaint) => Err(Failure::Internal(format!("an engine's evidence is wrong: {complaint}"))),
    }
}

fn undecided(stop: Stop) -> Outcome {
    Outcome::unknown(match stop {
        Stop::OutOfTime => "out of time".into(),
        Stop::GaveUp(reason) => reason,
    })
}

pub fn main() -> ExitCode {
    crate::solver::tune_allocator();
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let translated = sal_tools::translate(&words);
    let as_sal = translated.is_some();
    match translated {
        Some(Ok(translated)) => words = translated.into_iter().map(OsString::from).collect(),
        Some(Err(message)) => clap::Error::raw(ErrorKind::InvalidValue, message + "\n").exit(),
        None => {}
    }
    let mut parser = Arguments::command();
    let mut arguments = Arguments::read(&mut parser, &words).unwrap_or_else(|error| match error.kind() {
        ErrorKind::DisplayHelp => usage::for_help().try_get_matches_from(&words).err().unwrap_or(error).exit(),
        _ => error.exit(),
    });
    arguments.common.as_sal = as_sal;
    if let Task::Job { list, number } = &arguments.command {
        let mut sources = Sources::default();
        match batch::job(&mut sources, &mut parser, list, *number, &arguments.common.words) {
            Ok(job) => arguments = job,
            Err(error) => {
                return supervisor::supervise(arguments.common, true, move |events| {
                    _ = events.send(Event::Sources(sources));
                    Err(error.into())
                });
            }
        }
    }
    let Arguments { command, mut common, template, idle } = arguments;
    supervisor::supervise(common.clone(), !matches!(command, Task::Chore(_)), move |events| {
        idle.into_iter().for_each(|complaint| _ = events.send(Event::Warning(Diagnostic::notice(complaint))));
        match command {
            Task::OnModel(command) => match common.batch.list_jobs.clone() {
                Some(folder) => batch::list_jobs(&command, &template, &folder, common, events),
                None => {
                    if let Command::Testgen(options) = &*command {
                        options.make_folder()?;
                        common.records_visits = true;
                    }
                    run(&mut Session::load(command.inputs(), common, events)?, &command)
                }
            },
            Task::Job { .. } => unreachable!("a job is a command on a model"),
            Task::Merge { list } => batch::merge(&list, &common, &events),
            Task::Chore(chore) => do_chore(chore, &common).map(|text| _ = events.send(Event::Say(text))),
        }
    })
}

/// Returns what to print.
fn do_chore(chore: Chore, common: &Common) -> Result<String, Failure> {
    match chore {
        Chore::Lsp => {
            let limits = crate::lsp::Limits { megabytes: common.memory, isolate: crate::solver::Worker::answer };
            crate::lsp::serve(limits)
                .map(|()| String::new())
                .map_err(|error| Diagnostic::usage(error.to_string()).into())
        }
        Chore::Completions { shell } => Ok(manual::completions(shell)),
        Chore::Man => manual::page().map_err(|error| Failure::Internal(error.to_string())),
        Chore::Examples { folder } => {
            folder.map_or_else(|| Ok(examples::list()), |folder| examples::write_out(&folder))
        }
        Chore::SalLinks { folder } => sal_tools::install_links(folder.as_deref()),
    }
}

fn run(session: &mut Session, command: &Command) -> Result<(), Failure> {
    match command {
        Command::Check(_) => session.confirm_well_formed(),
        Command::Export { format, output, .. } => export::export(session, *format, output.as_deref()),
        Command::Prove(checking) => assertions::check(session, checking, Method::Prove),
        Command::Smc { checking, exact_depth } => {
            assertions::check(session, checking, Method::Smc { exact_depth: *exact_depth })
        }
        Command::Deadlock(options) => deadlock::deadlock(session, &options.checking()),
        Command::Simulate(options) => simulate::simulate(session, options),
        Command::Testgen(options) => testgen::testgen(session, options),
        Command::Synth(options) => synth::synth(session, options.checking().no_faults),
        Command::Path { depth, .. } => path::show_path(session, *depth),
        Command::Timeouts(options) => timeouts::check(session, options),
        Command::Bmc { checking, depth } => assertions::check(session, checking, Method::Bmc { depth: *depth }),
        Command::Induct { checking, depth, plain, acyclic, explain } => assertions::check(
            session,
            checking,
            Method::Induct { depth: *depth, plain: *plain, acyclic: *acyclic, explain: *explain },
        ),
    }
}
