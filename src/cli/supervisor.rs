//! The main thread: it prints what the working thread settles, and ends the run when the watchdog says so.
//!
//! It never waits for the work to stop, so a run ends on time even inside a solver or a huge lowering.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::Failure;
use super::args::Common;
use super::outputs::OutputPaths;
use super::watchdog::Watchdog;
use crate::diagnostic::{Diagnostic, Sources, panic_message};
use crate::ir::{Map, OrderedMap, Set};
use crate::report::{
    Colour, Kind, Outcome, Report, StateDiagram, Suite, Verdict, render_as_sal, render_briefly, render_diagnostic,
    render_json, render_junit, render_outcome, render_saved_run, render_suite,
};

/// Terms are walked recursively, here and in Yices. Only the pages that are touched cost anything.
const STACK_BYTES: usize = 1 << 30;
/// Further diagnostics name their places and quote nothing.
const MOST_QUOTED: usize = 50;
/// A run that is over sooner shows no progress line.
const QUIET_START: Duration = Duration::from_millis(400);
/// Until the run is this old, a result that is held back waits for those before it.
const LONGEST_HOLD: Duration = Duration::from_secs(2);

/// A place in the list of results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub usize);

pub enum Event {
    Sources(Sources),
    Warning(Diagnostic),
    Diagrams(Vec<StateDiagram>),
    /// Replaces any earlier one.
    Suite(Box<Suite>),
    /// Text for standard output, unless that is JSON.
    Say(String),
    /// What to report if the run ends now. The first such event for a slot opens it.
    Pending(Slot, Box<Outcome>),
    /// The depth from which a result that is cut short is `bounded`.
    Promise(Slot, usize),
    HoldBack(Slot),
    /// All that the model has.
    Assertions(Vec<String>),
    Working(Slot),
    SafeUpTo(Slot, usize),
    Settled(Slot, Box<Outcome>),
    /// The work is going to write a file.
    WritesFile,
    Append(PathBuf, String),
    AllSettled(Vec<Outcome>),
    Finished(Result<(), Failure>),
}

struct Entry {
    outcome: Outcome,
    settled: bool,
}

struct Supervisor {
    common: Common,
    /// The language server and the other chores have no results, and their standard output is their own.
    has_results: bool,
    writes_files: bool,
    start: Instant,
    diagnosed: Set<Diagnostic>,
    appended: OrderedMap<PathBuf, String>,
    report: Report,
    entries: Vec<Entry>,
    promised: Map<Slot, usize>,
    /// Not to be printed yet.
    held: Vec<Slot>,
    working: Option<Slot>,
    progress_shown: bool,
    /// Standard output has failed, for a reason other than that its reader left.
    output_error: Option<std::io::Error>,
}

pub fn supervise(
    common: Common,
    has_results: bool,
    work: impl FnOnce(Sender<Event>) -> Result<(), Failure> + Send + 'static,
) -> ExitCode {
    let mut watchdog = Watchdog::new(&common);
    let writes_files = common.result_files().next().is_some();
    let mut supervisor = Supervisor {
        writes_files,
        common,
        has_results,
        start: Instant::now(),
        diagnosed: Set::default(),
        appended: OrderedMap::default(),
        report: Report::default(),
        entries: Vec::new(),
        promised: Map::default(),
        held: Vec::new(),
        working: None,
        progress_shown: false,
        output_error: None,
    };
    // A panic is reported as an internal error; the standard message is for those who ask for a backtrace.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let (events, inbox) = mpsc::channel();
    let spawned = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let ending = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(events.clone())));
        _ = events.send(Event::Finished(ending.unwrap_or_else(|panic| Err(Failure::Internal(panic_message(&*panic))))));
    });
    if let Err(error) = spawned {
        return supervisor.finish(Err(Failure::Internal(format!("cannot reserve a stack: {error}"))));
    }
    loop {
        supervisor.release(supervisor.start.elapsed() > LONGEST_HOLD);
        if let Some(reason) = watchdog.reason_to_stop(|| supervisor.is_unread()) {
            for event in inbox.try_iter().take(100_000) {
                if let Some(ending) = supervisor.handle(event) {
                    return supervisor.finish(ending);
                }
            }
            supervisor.cut_short(&reason);
            return supervisor.finish(Ok(()));
        }
        match inbox.recv_timeout(watchdog.patience()) {
            Ok(event) => {
                if let Some(ending) = supervisor.handle(event) {
                    return supervisor.finish(ending);
                }
            }
            Err(RecvTimeoutError::Timeout) => supervisor.show_progress(),
            Err(RecvTimeoutError::Disconnected) => {
                return supervisor.finish(Err(Failure::Internal("the work vanished".into())));
            }
        }
    }
}

fn colour(stream: &impl anstream::stream::RawStream) -> Colour {
    Colour(anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never)
}

impl Supervisor {
    /// Returns how the work ended, if it has.
    fn handle(&mut self, event: Event) -> Option<Result<(), Failure>> {
        match event {
            Event::Sources(sources) => self.report.sources = sources,
            Event::Diagrams(diagrams) => self.report.diagrams.extend(diagrams),
            Event::Suite(suite) => self.report.suite = Some(*suite),
            Event::Warning(diagnostic) => self.diagnose(diagnostic),
            Event::Say(text) if !self.common.json => self.print(&text),
            Event::Say(_) => {}
            Event::Pending(slot, outcome) => self.record(slot, *outcome, false),
            Event::Working(slot) => self.working = Some(slot),
            Event::Promise(slot, depth) => _ = self.promised.insert(slot, depth),
            Event::HoldBack(slot) => self.held.push(slot),
            Event::Assertions(names) => self.report.assertions = names,
            Event::SafeUpTo(slot, _) if self.entries[slot.0].settled => {}
            Event::SafeUpTo(slot, depth) => {
                let reached = &mut self.entries[slot.0].outcome.depth;
                if reached.replace(depth.max(reached.unwrap_or(0))).is_none_or(|old| depth > old && depth < 1000) {
                    self.show_progress();
                }
            }
            Event::Settled(slot, outcome) => self.record(slot, *outcome, true),
            Event::Append(path, text) => *self.appended.entry(path).or_default() += &text,
            Event::WritesFile => self.writes_files = true,
            Event::AllSettled(all) => all.into_iter().for_each(|one| self.record(Slot(self.entries.len()), one, true)),
            Event::Finished(ending) => return Some(ending),
        }
        None
    }

    fn record(&mut self, slot: Slot, mut outcome: Outcome, settled: bool) {
        if outcome.verdict == Verdict::Unknown {
            outcome.depth = outcome.depth.max(self.entries.get(slot.0).and_then(|entry| entry.outcome.depth));
        }
        if settled && !self.held.contains(&slot) {
            self.announce(&outcome);
        }
        let entry = Entry { outcome, settled };
        match self.entries.get_mut(slot.0) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
    }

    fn announce(&mut self, outcome: &Outcome) {
        if self.common.as_sal {
            self.print_as_sal(outcome);
        } else if !self.common.json {
            if let Some(suite) = self.report.suite.as_ref().filter(|_| outcome.kind == Kind::Coverage) {
                self.print(&render_suite(suite, colour(&std::io::stdout())));
            }
            self.print(&render_outcome(&self.report.sources, outcome, colour(&std::io::stdout())));
        }
    }

    /// Prints the results that are held back, once all but the faults are settled.
    fn release(&mut self, is_overdue: bool) {
        let is_over = |entry: &Entry| entry.settled || entry.outcome.kind == Kind::Fault;
        if self.held.is_empty() || !is_overdue && !self.entries.iter().all(is_over) {
            return;
        }
        for slot in std::mem::take(&mut self.held) {
            if let Entry { outcome, settled: true } = &self.entries[slot.0] {
                self.announce(&outcome.clone());
            }
        }
    }

    /// What SAL has no words for goes to standard error in saltus's own, where no script mistakes it.
    fn print_as_sal(&mut self, outcome: &Outcome) {
        let is_one_of_many = self.entries.iter().filter(|entry| entry.outcome.kind != Kind::Fault).count() > 1;
        match render_as_sal(outcome) {
            Some(lines) if is_one_of_many => self.print(&format!("{}:\n{lines}", outcome.name)),
            Some(lines) => self.print(&lines),
            None if matches!(outcome.verdict, Verdict::Proved | Verdict::Bounded) => {}
            None => {
                _ = std::io::stderr().write_all(render_outcome(&self.report.sources, outcome, Colour(false)).as_bytes())
            }
        }
    }

    /// Whether the rest of the work is for nobody.
    fn is_unread(&self) -> bool {
        !self.writes_files && self.entries.iter().any(|entry| !entry.settled) && crate::solver::has_no_reader()
    }

    fn cut_short(&mut self, reason: &str) {
        if !self.has_results {
            return self.diagnose(Diagnostic::usage(reason));
        }
        if self.entries.is_empty() {
            let outcome =
                Outcome { name: "model".into(), ..Outcome::unknown(format!("{reason} while the model was read")) };
            return self.record(Slot(0), outcome, true);
        }
        for position in 0..self.entries.len() {
            if let Entry { outcome, settled: false } = &self.entries[position] {
                let seconds = self.start.elapsed().as_secs_f64();
                let is_far_enough =
                    self.promised.get(&Slot(position)).is_some_and(|least| outcome.depth >= Some(*least));
                let verdict = match outcome.verdict {
                    Verdict::Unknown if is_far_enough => Verdict::Bounded,
                    verdict => verdict,
                };
                let reason = (verdict != Verdict::Proved).then(|| reason.into());
                self.record(Slot(position), Outcome { verdict, reason, seconds, ..outcome.clone() }, true);
            }
        }
    }

    fn diagnose(&mut self, diagnostic: Diagnostic) {
        let diagnostic = self.report.sources.with_encoding_advice(diagnostic);
        if self.diagnosed.insert(diagnostic.clone()) {
            self.clear_progress();
            let text = match self.diagnosed.len() <= MOST_QUOTED {
                true => render_diagnostic(&self.report.sources, &diagnostic, colour(&std::io::stderr())),
                false => render_briefly(&self.report.sources, &diagnostic),
            };
            _ = std::io::stderr().write_all(text.as_bytes());
            self.report.diagnostics.push(diagnostic);
        }
    }

    fn print(&mut self, text: &str) {
        self.clear_progress();
        let mut stdout = std::io::stdout().lock();
        let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
        self.output_error =
            self.output_error.take().or(written.err().filter(|e| e.kind() != std::io::ErrorKind::BrokenPipe));
    }

    fn show_progress(&mut self) {
        let elapsed = self.start.elapsed();
        let Some(slot) = self.working.filter(|_| elapsed > QUIET_START && std::io::stderr().is_terminal()) else {
            return;
        };
        let outcome = &self.entries[slot.0].outcome;
        let depth = outcome.depth.map_or(String::new(), |depth| format!(", safe up to step {depth}"));
        let settled = self.entries.iter().filter(|entry| entry.settled).count();
        let (seconds, total) = (elapsed.as_secs_f64(), self.entries.len());
        _ = write!(std::io::stderr(), "\r\x1b[K[{seconds:.1} s, {settled} of {total} settled] {}{depth}", outcome.name);
        self.progress_shown = true;
    }

    fn clear_progress(&mut self) {
        if std::mem::take(&mut self.progress_shown) {
            _ = write!(std::io::stderr(), "\r\x1b[K");
        }
    }

    fn finish(mut self, ending: Result<(), Failure>) -> ExitCode {
        self.release(true);
        self.report.results = self.entries.drain(..).filter(|entry| entry.settled).map(|entry| entry.outcome).collect();
        let mut paths = OutputPaths::new(&self.common);
        let mut complaints = if matches!(ending, Err(Failure::Input(_))) {
            Vec::new()
        } else {
            self.common.views.write(&self.report, &mut paths)
        };
        complaints.extend(
            self.appended.iter().filter_map(|(path, text)| paths.write(path, &self.report.sources, text).err()),
        );
        let (errors, warnings): (Vec<_>, Vec<_>) = complaints.into_iter().partition(Diagnostic::is_error);
        warnings.into_iter().for_each(|warning| self.diagnose(warning));
        let ending = if errors.is_empty() { ending } else { ending.and(Err(Failure::Input(errors))) };
        // SAL exits with 0 after any verdict that it has a line for, and knows no faults.
        let counts =
            |result: &&Outcome| !self.common.as_sal || result.kind != Kind::Fault && render_as_sal(result).is_none();
        let any = |verdicts: &[Verdict]| {
            self.report.results.iter().filter(counts).any(|result| verdicts.contains(&result.verdict))
        };
        let mut status = match ending {
            Ok(()) if self.report.diagnostics.iter().any(Diagnostic::is_error) => 2,
            Ok(()) if any(&[Verdict::Violated, Verdict::Differs]) => 1,
            Ok(()) if any(&[Verdict::Conditional, Verdict::Unknown, Verdict::Vacuous]) => 3,
            Ok(()) => 0,
            Err(Failure::Input(diagnostics)) => {
                diagnostics.into_iter().for_each(|diagnostic| self.diagnose(diagnostic));
                2
            }
            Err(Failure::Internal(message)) => {
                let help = "this is a bug in saltus, and says nothing about the model";
                self.diagnose(Diagnostic::usage(format!("internal error: {message}")).help(help));
                4
            }
        };
        let Supervisor { common, report, .. } = &self;
        let junit = common.junit.as_ref().map(|path| (path, render_junit(report)));
        let saved = common.batch.result.as_ref().map(|path| (path, render_saved_run(report, &common.words, status)));
        let files = junit.into_iter().chain(saved);
        for error in
            files.filter_map(|(path, text)| paths.write(path, &report.sources, &text).err()).collect::<Vec<_>>()
        {
            self.diagnose(error);
            status = 2;
        }
        if self.common.json && self.has_results {
            self.print(&render_json(&self.report));
        }
        self.clear_progress();
        let Some(error) = self.output_error.take() else { return ExitCode::from(status) };
        self.diagnose(Diagnostic::usage(format!("cannot write the results: {error}")));
        ExitCode::from(2)
    }
}
