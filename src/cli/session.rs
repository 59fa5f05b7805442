//! The working thread's view of a run: the loaded program, the options, and the way to publish results.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::Failure;
use super::args::{Common, Inputs};
use super::outputs::OutputPaths;
use super::supervisor::{Event, Slot};
use crate::diagnostic::{Diagnostic, Sources};
use crate::engine::Budget;
use crate::engine::portfolio::Settings;
use crate::frontend::{self, LoadOptions, Lowered, Program};
use crate::ir::System;
use crate::report::{Kind, Outcome, StateDiagram, Suite};
use crate::solver::Deadline;

pub struct Session {
    pub sources: Sources,
    pub program: Box<dyn Program>,
    pub files: Vec<PathBuf>,
    /// The assertions or modules that the command line names.
    pub names: Vec<String>,
    pub common: Common,
    /// When `--timeout` ends the run. The supervisor sees to that; this is for work that can wrap up before.
    pub deadline: Deadline,
    /// Each system as the front end gave it, and with its watched expressions.
    pub systems: Vec<(Rc<System>, Rc<System>)>,
    events: Sender<Event>,
    tasks: Vec<Task>,
    outputs: RefCell<OutputPaths>,
}

struct Task {
    name: String,
    kind: Kind,
    spent: Duration,
    since: Option<Instant>,
}

/// Whether a word of the command line is a source file that exists.
pub fn names_file(word: &Path) -> bool {
    frontend::is_source(word) && word.exists()
}

impl Session {
    pub fn load(inputs: &Inputs, common: Common, events: Sender<Event>) -> Result<Session, Failure> {
        let deadline = common.timeout.map_or(Deadline::NEVER, Deadline::after);
        // The first word is a file whatever its extension, so that the error names the right cause.
        let (first, rest) = inputs.words.split_first().expect("clap requires a word");
        let options = LoadOptions {
            settings: common.settings.clone(),
            plc: common.plc.clone(),
            records_visits: common.records_visits,
        };
        let load = |is_file: fn(&Path) -> bool| {
            let (files, names): (Vec<&String>, Vec<_>) = rest.iter().partition(|word| is_file(Path::new(word)));
            let files: Vec<PathBuf> = [first].into_iter().chain(files).map(PathBuf::from).collect();
            let mut sources = Sources::default();
            let loaded = frontend::load(&mut sources, &files, &options);
            (files, names, sources, loaded)
        };
        let mut reading = load(names_file);
        // A word that looks like a file, but is none, is an assertion or else a missing file.
        let (_, names, _, (program, _)) = &reading;
        let is_assertion = |word: &str| {
            program.iter().flat_map(|program| program.assertions()).any(|name| name.eq_ignore_ascii_case(word))
        };
        if names.iter().any(|word| frontend::is_source(Path::new(word)) && !is_assertion(word)) {
            reading = load(frontend::is_source);
        }
        let (files, names, sources, (program, diagnostics)) = reading;
        _ = events.send(Event::Sources(sources.clone()));
        let Some(program) = program else { return Err(Failure::Input(diagnostics)) };
        diagnostics.into_iter().for_each(|warning| _ = events.send(Event::Warning(warning)));
        if common.batch.one_of_all {
            _ = events.send(Event::Assertions(program.assertions()));
        }
        let names = names.into_iter().cloned().collect();
        let outputs = RefCell::new(OutputPaths::for_results(&common, &sources)?);
        Ok(Session {
            sources,
            program,
            files,
            names,
            common,
            deadline,
            systems: Vec::new(),
            events,
            tasks: Vec::new(),
            outputs,
        })
    }

    fn send(&self, event: Event) {
        // The supervisor is gone only while the process exits.
        _ = self.events.send(event);
    }

    pub fn confirm_well_formed(&self) -> Result<(), Failure> {
        if let Some(name) = self.names.first() {
            return Err(Diagnostic::usage(format!("`{name}` is not a source file"))
                .help("`check` takes only files")
                .into());
        }
        self.files.iter().for_each(|file| {
            self.say(if self.common.as_sal { "Ok.\n".into() } else { format!("{}: ok\n", file.display()) })
        });
        Ok(())
    }

    /// For a command that takes one assertion: the one named, or the program's only one.
    pub fn only_assertion(&self) -> Result<String, Diagnostic> {
        let all = self.program.assertions();
        match if self.names.is_empty() { &all[..] } else { &self.names[..] } {
            [only] => Ok(only.clone()),
            _ => {
                Err(Diagnostic::usage("name exactly one assertion")
                    .help(format!("the assertions are: {}", all.join(", "))))
            }
        }
    }

    /// Calls the front end, which may read further files.
    pub fn lower<T>(&mut self, lower: impl FnOnce(&mut dyn Program, &mut Sources) -> Lowered<T>) -> Lowered<T> {
        let lowered = lower(&mut *self.program, &mut self.sources);
        self.share_sources();
        lowered
    }

    /// Lets results point into the text that has been added.
    pub fn share_sources(&self) {
        self.send(Event::Sources(self.sources.clone()));
    }

    /// Refuses a bad output file before any work is done.
    pub fn check_output(&self, path: &Path) -> Result<(), Diagnostic> {
        self.will_write();
        self.outputs.borrow_mut().claim(path, &self.sources)
    }

    /// The run is then worth finishing even if nobody reads what it prints.
    pub fn will_write(&self) {
        self.send(Event::WritesFile);
    }

    /// Adds to a file that `check_output` has passed, which is written when the run ends.
    pub fn append(&self, path: &Path, text: String) {
        self.send(Event::Append(path.into(), text));
    }

    pub fn say(&self, text: String) {
        self.send(Event::Say(text));
    }

    pub fn draw(&self, diagrams: Vec<StateDiagram>) {
        self.send(Event::Diagrams(diagrams));
    }

    pub fn offer(&self, suite: Suite) {
        self.send(Event::Suite(Box::new(suite)));
    }

    pub fn warn(&self, warning: Diagnostic) {
        self.send(Event::Warning(warning));
    }

    pub fn jobs(&self) -> usize {
        self.common.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    pub fn portfolio(&self, engines: &[String]) -> Settings {
        Settings { jobs: self.jobs(), memory: self.common.memory_bytes(), engines: engines.to_vec() }
    }

    /// Opens the next place in the list of results.
    pub fn plan(&mut self, name: &str, kind: Kind) -> Slot {
        self.tasks.push(Task { name: name.into(), kind, spent: Duration::ZERO, since: None });
        let slot = Slot(self.tasks.len() - 1);
        self.suspend(slot, Outcome::unknown(""));
        slot
    }

    /// If the run is cut short, the result is `bounded` provided that this depth has been reached.
    pub fn promise(&self, slot: Slot, depth: usize) {
        self.send(Event::Promise(slot, depth));
    }

    /// For a result that is about to be settled out of turn: it is printed after those before it, unless they are slow.
    pub fn hold_back(&self, slot: Slot) {
        self.send(Event::HoldBack(slot));
    }

    /// Starts the clock on a result. The budget passes depths on, for the progress line and for a time-out.
    pub fn work_on(&mut self, slot: Slot) -> Budget {
        self.tasks[slot.0].since = Some(Instant::now());
        self.send(Event::Working(slot));
        let events = self.events.clone();
        Budget::new(Deadline::NEVER, move |depth| _ = events.send(Event::SafeUpTo(slot, depth)))
    }

    /// Adds a result's part of work that was done for several.
    pub fn charge(&mut self, slot: Slot, spent: Duration) {
        self.tasks[slot.0].spent += spent;
    }

    /// Stops the clock, and says what to report if the run ends before the result is settled.
    pub fn suspend(&mut self, slot: Slot, outcome: Outcome) {
        let outcome = self.stamp(slot, outcome);
        self.send(Event::Pending(slot, outcome));
    }

    pub fn settle(&mut self, slot: Slot, outcome: Outcome) {
        let outcome = self.stamp(slot, outcome);
        self.send(Event::Settled(slot, outcome));
    }

    fn stamp(&mut self, slot: Slot, outcome: Outcome) -> Box<Outcome> {
        let task = &mut self.tasks[slot.0];
        task.spent += task.since.take().map_or(Duration::ZERO, |since| since.elapsed());
        let name = if outcome.name.is_empty() { task.name.clone() } else { outcome.name.clone() };
        Box::new(Outcome { name, kind: task.kind, seconds: task.spent.as_secs_f64(), ..outcome })
    }
}
