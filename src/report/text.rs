//! Results for a terminal. A trace is a table, or a list of changes if that is much shorter.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::diagnostics::render_headed;
use super::table::render_table;
use super::{Colour, Kind, Outcome, StepView, TraceView, Verdict};
use crate::diagnostic::{Diagnostic, Sources, counted};

/// Where the output is no terminal and `COLUMNS` is not set.
const LINE_WIDTH: usize = 100;
/// Of a longer trace, a terminal gets only the end.
const MOST_STATES: usize = 500;

pub(super) fn verdict_word(verdict: Verdict) -> String {
    format!("{verdict:?}").to_lowercase()
}

pub fn render_outcome(sources: &Sources, outcome: &Outcome, colour: Colour) -> String {
    let word = verdict_word(outcome.verdict);
    let shade = match outcome.verdict {
        Verdict::Proved | Verdict::Covered => AnsiColor::Green,
        Verdict::Bounded | Verdict::Simulated => AnsiColor::Cyan,
        Verdict::Violated | Verdict::Differs => AnsiColor::Red,
        Verdict::Conditional | Verdict::Unknown | Verdict::Vacuous => AnsiColor::Yellow,
    };
    let mut text = format!("{}: {}{}\n", outcome.name, painted(&word, shade, colour), summary(outcome));
    if let (Some(span), Some(reason)) = (outcome.culprit, &outcome.reason) {
        text += &render_headed(sources, &Diagnostic::error(span, reason), ("fault", ariadne::Color::Red), colour);
    }
    outcome.notes.iter().for_each(|note| _ = writeln!(text, "  {note}"));
    if !outcome.lemmas.is_empty() {
        text += if outcome.verdict == Verdict::Unknown { "  lemmas proved so far:\n" } else { "  lemmas found:\n" };
        outcome.lemmas.iter().for_each(|lemma| _ = writeln!(text, "    {lemma}"));
    }
    if let Some(trace) = &outcome.trace {
        text += &render_trace(trace, "initial state");
    }
    if let Some(trace) = &outcome.counterexample_to_induction {
        text += "  counterexample to induction (perhaps unreachable; only its last state breaks the assertion):\n";
        text += &render_trace(trace, "any state");
    }
    if let Some(advice) = &outcome.advice {
        _ = writeln!(text, "  help: {advice}");
    }
    text
}

pub(super) fn painted(word: &str, shade: AnsiColor, colour: Colour) -> String {
    let style = if colour.0 { shade.on_default().bold() } else { Style::new() };
    format!("{style}{word}{style:#}")
}

pub(super) fn summary(outcome: &Outcome) -> String {
    let sought = if outcome.kind == Kind::Fault { "fault" } else { "counterexample" };
    let searched = outcome.depth.map(|depth| format!("no {sought} within {}", counted(depth, "step")));
    let reason = outcome.reason.clone().filter(|_| outcome.culprit.is_none());
    let mut details: Vec<String> = Vec::new();
    let how = match (outcome.verdict, outcome.steps, outcome.k) {
        (Verdict::Violated, Some(0), _) => " in the initial state".into(),
        (Verdict::Violated, Some(steps), _) => {
            let shortest =
                if outcome.shortest == Some(true) { "a shortest trace" } else { "perhaps not the shortest trace" };
            details.push(shortest.into());
            let is_lasso = outcome.trace.as_ref().is_some_and(|trace| trace.loop_start.is_some());
            format!(" {} {}", if is_lasso { "by a run that loops after" } else { "after" }, counted(steps, "step"))
        }
        (Verdict::Simulated, Some(steps), _) => format!(" for {}", counted(steps, "step")),
        (Verdict::Differs, Some(step), _) => format!(" at step {step}"),
        (Verdict::Proved, _, Some(k)) if outcome.lemmas.is_empty() => format!(" by {k}-induction"),
        (Verdict::Proved, _, Some(k)) => format!(" by {k}-induction with {}", counted(outcome.lemmas.len(), "lemma")),
        (Verdict::Conditional, _, k) => {
            details.extend(k.map(|k| format!("by {k}-induction")));
            format!(" on {}", outcome.assumed.join(", "))
        }
        _ => String::new(),
    };
    details.extend(reason.into_iter().chain(searched));
    if details.is_empty() { how } else { format!("{how} ({})", details.join("; ")) }
}

fn line_width() -> usize {
    let terminal = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| usize::from(width.0));
    std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).or_else(terminal).unwrap_or(LINE_WIDTH)
}

/// `origin` says what kind of state the first one is.
pub fn render_trace(trace: &TraceView, origin: &str) -> String {
    let (first, width) = (trace.states.len().saturating_sub(MOST_STATES), line_width());
    let list = render_changes(trace, first, origin, width);
    let is_compact =
        |table: &String| trace.states.len() > 1 && table.lines().count() <= list.lines().count() * 3 / 2 + 4;
    let mut text = render_table(trace, first, width).filter(is_compact).unwrap_or(list);
    if first > 0 {
        let step = trace.states[first].step;
        text.insert_str(0, &format!("  the steps before {step} are left out here; --trace and --report have them\n"));
    }
    if let Some(start) = trace.loop_start.map(|start| trace.states[start].step) {
        _ = writeln!(text, "  the last state is that of step {start} again: the steps since then repeat for ever");
    }
    text
}

/// The last state, whole.
pub fn render_state(trace: &TraceView) -> String {
    render_changes(trace, trace.states.len() - 1, "initial state", line_width())
}

/// The state at `first` whole, and then only what changes.
fn render_changes(trace: &TraceView, first: usize, origin: &str, width: usize) -> String {
    let mut text = String::new();
    for (position, state) in trace.states.iter().enumerate().skip(first) {
        let mut heading: Vec<String> = state.commands.iter().map(ToString::to_string).collect();
        let before = (position > first).then(|| &trace.states[position - 1]);
        if state.step == 0 {
            heading = vec![origin.into()];
        }
        let steps = match &state.stretch {
            Some(_) => format!("steps {} to {}", trace.states[position - 1].step + 1, state.step),
            None => format!("step {}", state.step),
        };
        _ = writeln!(text, "  {steps}{}{}", if heading.is_empty() { "" } else { ": " }, heading.join(", "));
        state.stretch.iter().for_each(|stretch| _ = writeln!(text, "    {}", stretch.sentence()));
        let is_told = |name: &String, value: &str| {
            state
                .stretch
                .iter()
                .flat_map(|stretch| &stretch.changes)
                .any(|told| told.signal == *name && told.to == *value)
        };
        let values = trace.shown().map(|signal| (signal, &trace.signals[signal].0, cell(state, signal)));
        let changed = values.filter(|(signal, _, value)| before.is_none_or(|before| cell(before, *signal) != *value));
        let changed = changed.filter(|(_, name, value)| !is_told(name, value));
        write_wrapped(&mut text, "    ", changed.map(|(_, name, value)| format!("{name} = {value}")), width);
    }
    text
}

fn cell(state: &StepView, signal: usize) -> &str {
    if state.irrelevant.contains(&signal) { "(any)" } else { &state.values[signal] }
}

pub(super) fn write_wrapped(text: &mut String, indent: &str, items: impl Iterator<Item = String>, width: usize) {
    let mut line = String::new();
    for item in items {
        if !line.is_empty() && line.len() + item.len() + 3 > width {
            _ = writeln!(text, "{},", std::mem::take(&mut line));
        }
        line += if line.is_empty() { indent } else { ", " };
        line += &item;
    }
    if !line.is_empty() {
        _ = writeln!(text, "{line}");
    }
}
