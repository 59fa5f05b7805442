//! `--list-jobs`. A line is made from the parsed arguments, so an option is passed on wherever and however it was typed.

use std::path::Path;
use std::sync::mpsc::Sender;

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::sweep::{MOST_JOBS, choice};
use crate::cli::Failure;
use crate::cli::args::{Command, Common};
use crate::cli::session::Session;
use crate::cli::supervisor::Event;
use crate::diagnostic::Diagnostic;

/// The options that name a file to write, or that need a person.
const NOT_FOR_JOBS: [&str; 7] = ["trace", "report", "junit", "certificate", "emit-lemmas", "result", "interactive"];

/// The options of a command line, in its order, each by its long name and with its value.
#[derive(Default)]
pub struct Template {
    command: String,
    options: Vec<(String, Option<String>)>,
}

impl Template {
    pub fn new(parser: &clap::Command, matches: &ArgMatches) -> Template {
        let Some((command, matches)) = matches.subcommand() else { return Template::default() };
        let mut placed = Vec::new();
        for argument in parser.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments) {
            let id = argument.get_id().as_str();
            let Some(long) = argument.get_long().filter(|long| !["help", "list-jobs", "sweep"].contains(long)) else {
                continue;
            };
            if matches.value_source(id) == Some(ValueSource::CommandLine) {
                let values = matches.get_raw(id).into_iter().flatten();
                let values = values.map(|raw| argument.get_action().takes_values().then(|| raw.display().to_string()));
                placed.extend(matches.indices_of(id).into_iter().flatten().zip(values.map(|one| (long.into(), one))));
            }
        }
        placed.sort_by_key(|(position, _)| *position);
        Template { command: command.into(), options: placed.into_iter().map(|(_, option)| option).collect() }
    }

    fn line(&self, files: &[String], name: Option<&String>, more: Vec<(String, Option<String>)>) -> Option<String> {
        let program = std::env::args_os().next()?.display().to_string();
        let mut words = vec![program, self.command.clone()];
        let (plain, dashed) = (files.iter().chain(name).cloned(), |word: &String| word.starts_with('-'));
        let needs_marker = plain.clone().any(|word| dashed(&word));
        words.extend(plain.clone().filter(|_| !needs_marker));
        for (long, value) in self.options.iter().chain(&more) {
            match value {
                Some(value) if dashed(value) => words.push(format!("--{long}={value}")),
                _ => words.extend([format!("--{long}")].into_iter().chain(value.clone())),
            }
        }
        words.extend(["--".into()].into_iter().chain(plain).filter(|_| needs_marker));
        let line = shlex::try_join(words.iter().map(String::as_str)).ok()?;
        (!line.contains(['\n', '\r'])).then(|| line + "\n")
    }
}

pub fn list_jobs(
    command: &Command,
    template: &Template,
    folder: &Path,
    mut common: Common,
    events: Sender<Event>,
) -> Result<(), Failure> {
    if let Some((long, _)) = template.options.iter().find(|(long, _)| NOT_FOR_JOBS.contains(&long.as_str())) {
        let help = "give `--report` and `--junit` to `saltus merge`, and other options to one job's own command";
        return Err(Diagnostic::usage(format!("the jobs cannot share `--{long}`")).help(help).into());
    }
    let sweeps = common.batch.sweep.clone();
    let ignores_case = crate::frontend::ignores_case(Path::new(&command.inputs().words[0]));
    let key = |name: &str| if ignores_case { name.trim_matches('"').to_uppercase() } else { name.into() };
    for (name, value) in choice(&sweeps, 0) {
        if common.settings.iter().any(|(other, _)| key(other) == key(&name)) {
            return Err(Diagnostic::usage(format!("`{name}` is given values twice")).into());
        }
        common.settings.push((name, value));
    }
    let mut session = Session::load(command.inputs(), common, events)?;
    let names = names(&mut session, command)?;
    let count = sweeps.iter().fold(names.len(), |count, sweep| count.saturating_mul(sweep.values.len()));
    if count > MOST_JOBS {
        return Err(Diagnostic::usage(format!("there would be more than {MOST_JOBS} jobs")).into());
    }
    let files: Vec<String> = session.files.iter().map(|file| file.display().to_string()).collect();
    let line = |position: usize| {
        let settings = choice(&sweeps, position / names.len());
        let settings = settings.iter().map(|(name, value)| ("set".into(), Some(format!("{name}={value}"))));
        let result = ("result".into(), Some(folder.join(format!("{}.json", position + 1)).display().to_string()));
        let name = names[position % names.len()].as_ref();
        let one_of_all = (name.is_some() && session.names.is_empty()).then(|| ("one-of-all".into(), None));
        template.line(&files, name, settings.chain(one_of_all).chain([result]).collect())
    };
    let list = (0..count).map(line).collect::<Option<String>>();
    let list = list.ok_or_else(|| Diagnostic::usage("an argument holds a line break, and a job is one line"))?;
    std::fs::create_dir_all(folder)
        .map_err(|error| Diagnostic::usage(format!("cannot make `{}`: {error}", folder.display())))?;
    session.say(list);
    Ok(())
}

/// What each job of one choice of values is about. A mistyped name is refused here, and not by every job.
fn names(session: &mut Session, command: &Command) -> Result<Vec<Option<String>>, Failure> {
    let named = session.names.clone();
    let names = match command {
        Command::Prove(_) | Command::Bmc { .. } | Command::Induct { .. } | Command::Smc { .. } | Command::Synth(_) => {
            named.iter().try_for_each(|name| session.assertion(name).map(drop))?;
            if named.is_empty() { session.program.assertions() } else { named }
        }
        Command::Deadlock(_) | Command::Simulate(_) | Command::Timeouts(_) if named.is_empty() => {
            return Ok(vec![None]);
        }
        Command::Deadlock(_) | Command::Simulate(_) | Command::Timeouts(_) => named,
        _ => return Err(Diagnostic::usage("this command has no verdicts to merge, so it has no jobs").into()),
    };
    if names.is_empty() {
        let seeks_faults = command.checking().is_some_and(|checking| !checking.no_faults);
        if seeks_faults && session.program.has_entry() && !session.module(None)?.faults().is_empty() {
            return Ok(vec![None]);
        }
        return Err(Diagnostic::usage(format!("`{}` has no assertion to check", session.files[0].display())).into());
    }
    Ok(names.into_iter().collect::<crate::ir::OrderedSet<_>>().into_iter().map(Some).collect())
}
