//! The stepper: it reads one instruction a line from standard input, so that a script can drive it too.

use std::io::{BufRead, IsTerminal};

use super::Halt;
use super::subject::{Subject, find_leaf};
use crate::cli::Failure;
use crate::diagnostic::Diagnostic;
use crate::engine::simulation::{Ending, Pin, Request};
use crate::ir::{Evaluator, SignalKind, Term, Trace, split_list};
use crate::report::{Colour, TraceView, render_diagnostic, render_state, render_trace};
use crate::solver::Deadline;

const HELP: &str = "\
  step [CHOICE, ...]    take a step; an empty line or bare choices do the same. Inputs keep their values.
                        A choice is a command, by its number or label, or NAME=VALUE for the new state
  set NAME=VALUE, ...   change inputs, or other values that were chosen, in this state
  run [N]               take N random steps
  until CONDITION       take random steps until it holds
  undo [N]              go back
  print EXPR, ...       evaluate in this state
  list                  show this state and its enabled commands
  trace                 show the run so far
  quit
";
const INSTRUCTIONS: [&str; 9] = ["step", "set", "run", "until", "undo", "print", "list", "trace", "quit"];

struct Console<'s, 'a> {
    subject: &'s mut Subject<'a>,
    /// The commands that can fire, as positions in the subject's list.
    enabled: Vec<usize>,
    most_steps: usize,
}

/// `until` gives up after `most_steps`.
pub fn converse(subject: &mut Subject, most_steps: usize) -> Result<(), Halt> {
    let mut console = Console { subject, enabled: Vec::new(), most_steps };
    console.say("`help` lists what you can type.\n");
    console.show()?;
    let mut input = std::io::stdin().lock();
    loop {
        console.say("> ");
        let mut bytes = Vec::new();
        let has_ended = input.read_until(b'\n', &mut bytes).unwrap_or(0) == 0;
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim().trim_start_matches('\u{feff}');
        if has_ended || !input.is_terminal() {
            console.say(format!("{line}\n"));
        }
        if has_ended || ["quit", "q", "exit"].contains(&line) {
            return Ok(());
        }
        match console.obey(line) {
            Err(Halt::Failed(Failure::Input(errors))) => errors.iter().for_each(|error| {
                console.say(render_diagnostic(&console.subject.session.sources, error, Colour(false)))
            }),
            other => other?,
        }
    }
}

impl Console<'_, '_> {
    fn say(&self, text: impl Into<String>) {
        self.subject.session.say(text.into());
    }

    fn obey(&mut self, line: &str) -> Result<(), Halt> {
        let (instruction, rest) =
            line.split_once(char::is_whitespace).map_or((line, ""), |(first, rest)| (first, rest.trim()));
        let count = || {
            if rest.is_empty() {
                Ok(1)
            } else {
                rest.parse().map_err(|_| Diagnostic::usage(format!("`{rest}` is not a count")))
            }
        };
        match instruction {
            "help" | "?" => {
                self.say(format!("  {HELP}"));
                return Ok(());
            }
            "print" | "p" => return self.print(rest),
            "trace" => {
                let trace = self
                    .subject
                    .simulation
                    .trace()?
                    .ok_or_else(|| Diagnostic::usage("the run is too long to be on record"))?;
                self.say(render_trace(&self.view(&trace), "initial state"));
                return Ok(());
            }
            "list" => {}
            "undo" | "u" => {
                let mut left: usize = count()?;
                while left > 0 && self.subject.simulation.undo()? {
                    left -= 1;
                }
                self.say(if left > 0 { "there is no earlier state on record\n" } else { "" });
            }
            "run" => self.roam(count()?, None)?,
            "until" => {
                let condition = self.subject.session.condition(&self.subject.model.system, rest)?;
                self.roam(self.most_steps, Some(condition))?
            }
            "set" => {
                let pins =
                    split_list(rest).into_iter().map(|item| self.assignment(item)).collect::<Result<Vec<_>, _>>()?;
                if !self.subject.simulation.amend(pins.concat())? {
                    self.subject.report_findings()?;
                    return Err(Diagnostic::usage("the model does not allow those values in this state").into());
                }
            }
            "step" | "s" => self.step(rest)?,
            _ => self.step(line)?,
        }
        self.show()
    }

    fn print(&mut self, list: &str) -> Result<(), Halt> {
        for text in split_list(list) {
            let shape = self.subject.session.expression(&self.subject.model.system, text)?;
            let value = self.subject.simulation.state().map(|state| shape.show(&mut Evaluator::new(state, None)));
            self.say(format!("  {text} = {}\n", value.unwrap_or_default()));
        }
        Ok(())
    }

    fn roam(&mut self, steps: usize, until: Option<Term>) -> Result<(), Halt> {
        let ending = self.subject.simulation.roam(steps, until.unwrap_or(Term::bool(false)), Deadline::NEVER)?;
        if until.is_some() && ending != Ending::ConditionHolds {
            self.say("the condition never held\n");
        }
        Ok(())
    }

    fn step(&mut self, choices: &str) -> Result<(), Halt> {
        let mut request = Request::default();
        for item in split_list(choices) {
            if item.contains('=') {
                request.demands.extend(self.assignment(item)?);
            } else {
                request
                    .demands
                    .extend(item.split_whitespace().map(|word| self.command(word)).collect::<Result<Vec<_>, _>>()?);
            }
        }
        let (system, simulation) = (&self.subject.model.system, &mut self.subject.simulation);
        if let Some(state) = simulation.state() {
            let inputs = system.leaves().into_iter().filter(|leaf| leaf.kind == SignalKind::Input);
            let mut evaluator = Evaluator::new(state, None);
            let held = inputs.filter_map(|leaf| leaf.shape.read(&leaf.shape.show(&mut evaluator))).flatten();
            request.wishes =
                held.filter(|(term, _)| request.demands.iter().all(|(demanded, _)| demanded != term)).collect();
        }
        if simulation.advance(&request)? {
            return Ok(());
        }
        self.subject.report_findings()?;
        Err(Diagnostic::usage(if choices.is_empty() { "no step is possible" } else { "no step has those choices" })
            .into())
    }

    fn command(&self, word: &str) -> Result<Pin, Diagnostic> {
        let commands = &self.subject.commands;
        if let Ok(number) = word.parse::<usize>() {
            let position = self.enabled.get(number.wrapping_sub(1));
            let position = position.ok_or_else(|| Diagnostic::usage(format!("no command has the number {number}")))?;
            return Ok((commands[*position].1, true.into()));
        }
        let is_named =
            |name: &str| name.split(' ').next().is_some_and(|name| name == word || name.ends_with(&format!(".{word}")));
        let fires = Term::any(commands.iter().filter(|(name, _)| is_named(name)).map(|(_, fires)| *fires));
        let labels = commands.iter().filter_map(|(name, _)| name.split(' ').next()?.rsplit('.').next());
        let unknown = || {
            Diagnostic::usage(format!("`{word}` is no instruction and no command"))
                .suggest(word, labels.chain(INSTRUCTIONS))
        };
        (!fires.is_false()).then(|| (fires, true.into())).ok_or_else(unknown)
    }

    fn assignment(&self, item: &str) -> Result<Vec<Pin>, Diagnostic> {
        let (name, text) =
            item.split_once('=').ok_or_else(|| Diagnostic::usage(format!("write `{item}` as NAME=VALUE")))?;
        let (name, text, leaves) =
            (name.trim().trim_end_matches(':').trim(), text.trim(), self.subject.model.system.leaves());
        let unknown = || {
            Diagnostic::usage(format!("there is no variable `{name}`"))
                .suggest(name, leaves.iter().map(|leaf| &*leaf.name))
        };
        let leaf = find_leaf(&leaves, name).ok_or_else(unknown)?;
        leaf.shape.read(text).ok_or_else(|| Diagnostic::usage(format!("`{text}` is no value of `{name}`")))
    }

    fn view(&self, trace: &Trace) -> TraceView {
        TraceView::new(&self.subject.session.sources, &self.subject.model.system, trace)
    }

    /// The new violations, the state, and the commands that can fire in it.
    fn show(&mut self) -> Result<(), Halt> {
        self.subject.end_run()?;
        let Some(state) = self.subject.simulation.state() else { return Ok(()) };
        // The state holds the choices that led to it, and a trace reads those in the state before.
        let step = self.subject.simulation.steps();
        let mut view = self.view(&Trace { states: vec![state.clone(); 1 + step.min(1)], ..Trace::default() });
        view.states[step.min(1)].step = step;
        self.say(render_state(&view));
        self.enabled.clear();
        for (position, (name, fires)) in self.subject.commands.iter().enumerate() {
            if self.subject.simulation.allows((*fires, true.into()))? {
                self.enabled.push(position);
                self.subject.session.say(format!("  {:>3}  {name}\n", self.enabled.len()));
            }
        }
        if self.enabled.is_empty() && !self.subject.simulation.allows((Term::bool(true), true.into()))? {
            self.say("  no step is possible: this is a dead end\n");
        }
        Ok(())
    }
}
