//! Results for a terminal. A trace lists the first state whole, and then only what changed.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::diagnostics::render_headed;
use super::{Colour, FiredCommand, Kind, Outcome, TraceView, Verdict};
use crate::diagnostic::{Diagnostic, Sources};

const LINE_WIDTH: usize = 100;

pub fn render_outcome(sources: &Sources, outcome: &Outcome, colour: Colour) -> String {
    let (word, shade) = match outcome.verdict {
        Verdict::Proved => ("proved", AnsiColor::Green),
        Verdict::Bounded => ("bounded", AnsiColor::Cyan),
        Verdict::Violated => ("violated", AnsiColor::Red),
        Verdict::Conditional => ("conditional", AnsiColor::Yellow),
        Verdict::Unknown => ("unknown", AnsiColor::Yellow),
        Verdict::Vacuous => ("vacuous", AnsiColor::Yellow),
    };
    let style = if colour.0 { shade.on_default().bold() } else { Style::new() };
    let mut text = format!("{}: {style}{word}{style:#}{}\n", outcome.name, summary(outcome));
    if let (Some(span), Some(reason)) = (outcome.culprit, &outcome.reason) {
        text += &render_headed(sources, &Diagnostic::error(span, reason), ("fault", ariadne::Color::Red), colour);
    }
    outcome.notes.iter().for_each(|note| _ = writeln!(text, "  {note}"));
    if !outcome.lemmas.is_empty() {
        text += if outcome.verdict == Verdict::Unknown { "  lemmas proved so far:\n" } else { "  lemmas found:\n" };
        outcome.lemmas.iter().for_each(|lemma| _ = writeln!(text, "    {lemma}"));
    }
    if let Some(trace) = &outcome.trace {
        write_trace(&mut text, trace, "initial state");
    }
    if let Some(trace) = &outcome.counterexample_to_induction {
        text += "  counterexample to induction (perhaps unreachable; only its last state breaks the assertion):\n";
        write_trace(&mut text, trace, "any state");
    }
    if let Some(advice) = &outcome.advice {
        _ = writeln!(text, "  help: {advice}");
    }
    text
}

/// `first` says what the first state is.
pub fn render_trace(trace: &TraceView, first: &str) -> String {
    let mut text = String::new();
    write_trace(&mut text, trace, first);
    text
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn summary(outcome: &Outcome) -> String {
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

fn write_trace(text: &mut String, trace: &TraceView, first: &str) {
    for (position, state) in trace.states.iter().enumerate() {
        let mut heading: Vec<String> = state.commands.iter().map(command).collect();
        let before = position.checked_sub(1).map(|before| &trace.states[before].values);
        if before.is_none() {
            heading = vec![first.into()];
        }
        let steps = match &state.stretch {
            Some(_) => format!("steps {} to {}", trace.states[position - 1].step + 1, state.step),
            None => format!("step {}", state.step),
        };
        _ = writeln!(text, "  {steps}{}{}", if heading.is_empty() { "" } else { ": " }, heading.join(", "));
        state.stretch.iter().for_each(|stretch| _ = writeln!(text, "    {}", stretch.sentence()));
        let is_told = |name: &String, value: &String| {
            state
                .stretch
                .iter()
                .flat_map(|stretch| &stretch.changes)
                .any(|told| told.signal == *name && told.to == *value)
        };
        let values = trace.signals.iter().zip(&state.values).enumerate();
        let changed = values.filter(|(at, (_, value))| before.is_none_or(|before| before[*at] != **value));
        let changed = changed.filter(|(_, ((name, _), value))| !is_told(name, value));
        write_wrapped(text, changed.map(|(_, ((name, _), value))| format!("{name} = {value}")));
    }
    if let Some(start) = trace.loop_start.map(|start| trace.states[start].step) {
        _ = writeln!(text, "  this is the state of step {start} again: the steps since then repeat for ever");
    }
}

fn command(fired: &FiredCommand) -> String {
    let indices = if fired.indices.is_empty() { String::new() } else { format!(" with {}", fired.indices.join(", ")) };
    match &fired.label {
        Some(label) => format!("{}.{label}{indices}", fired.module),
        None => format!("{} (line {}){indices}", fired.module, fired.line),
    }
}

fn write_wrapped(text: &mut String, items: impl Iterator<Item = String>) {
    let mut line = String::new();
    for item in items {
        if !line.is_empty() && line.len() + item.len() + 2 > LINE_WIDTH {
            _ = writeln!(text, "{},", std::mem::take(&mut line));
        }
        line += if line.is_empty() { "    " } else { ", " };
        line += &item;
    }
    if !line.is_empty() {
        _ = writeln!(text, "{line}");
    }
}
