//! A suite on the page: what is not covered, the tests, the MC/DC tables, and a colour for each line of the source.

use std::fmt::{self, Write};

use super::{Escaped, badge, coded, link};
use crate::diagnostic::{FileId, Sources, counted};
use crate::ir::Map;
use crate::report::{DecisionView, GoalView, Status, Suite, TestView, TraceView};

/// Of a longer test, the page shows only this many rows.
const MOST_ROWS: usize = 2000;

/// Each later one hides those before it on a line.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Shade {
    #[default]
    Plain,
    Covered,
    Missed,
    Partial,
    Unknown,
    Dead,
}

#[derive(Default)]
pub(super) struct Mark {
    shade: Shade,
    answers: Vec<String>,
}

impl Mark {
    /// The attributes of its line.
    pub fn attributes(&self) -> String {
        let class = ["", "covered", "missed", "partial", "unknown", "unreachable"][self.shade as usize];
        format!(" class=\"{class}\" title=\"{}\"", Escaped(&self.answers.join("\n")))
    }
}

/// By file and line.
pub(super) fn marks(sources: &Sources, suite: &Suite) -> Map<(FileId, usize), Mark> {
    let mut marks = Map::<_, Mark>::default();
    let mut mark = |place, shade: Shade, answer: Option<String>| {
        let mark = marks.entry(place).or_default();
        mark.shade = mark.shade.max(shade);
        mark.answers.extend(answer);
    };
    for (span, has_run) in &suite.statements {
        mark((span.file, sources.position(*span).line), if *has_run { Shade::Covered } else { Shade::Missed }, None);
    }
    for GoalView { name, status, extent, .. } in &suite.goals {
        let shade = match status {
            Status::Covered { .. } => Shade::Covered,
            Status::Unreachable { .. } => Shade::Partial,
            Status::Unknown { .. } => Shade::Unknown,
        };
        let (file, line) = (extent.span.file, extent.start.line);
        mark((file, line), shade, Some(format!("{name}: {}{}", status.word(), status.details())));
        if let Status::Unreachable { dead_code: Some(dead) } = status {
            // Live code may stand on the same line.
            let text = &sources.file(file).text[..dead.span.range().start];
            let is_alone = text.rsplit('\n').next().is_some_and(|before| before.trim().is_empty());
            mark((file, dead.start.line), if is_alone { Shade::Dead } else { Shade::Partial }, None);
            (dead.start.line + 1..=dead.end_line).for_each(|line| mark((file, line), Shade::Dead, None));
        }
    }
    marks
}

pub(super) fn write_suite(page: &mut String, sources: &Sources, suite: &Suite) -> fmt::Result {
    let (covered, others): (Vec<_>, Vec<_>) =
        suite.goals.iter().partition(|goal| matches!(goal.status, Status::Covered { .. }));
    for (title, goals, state) in [("Goals that no test covers", others, " open"), ("Covered goals", covered, "")] {
        if !goals.is_empty() {
            writeln!(page, "<details{state}><summary>{title} ({})</summary><table class=\"verdicts\">", goals.len())?;
            for GoalView { name, status, extent, .. } in goals {
                let (place, name, details) = (link(sources, &extent.start), coded(name), status.details());
                writeln!(
                    page,
                    "<tr><td>{place}</td><td>{name}</td><td>{}{}</td></tr>",
                    badge(status.word()),
                    Escaped(&details)
                )?;
            }
            writeln!(page, "</table></details>")?;
        }
    }
    writeln!(page, "<h2>Tests</h2>")?;
    suite.tests.iter().try_for_each(|test| write_test(page, test))?;
    if !suite.decisions.is_empty() {
        writeln!(
            page,
            "<h2>MC/DC tables</h2>\n<p class=\"hint\">The marked cells of a column are its condition's pair.</p>"
        )?;
        suite.decisions.iter().try_for_each(|decision| write_decision(page, sources, decision, &suite.goals))?;
    }
    let legend = [
        ("covered", "run, and every goal covered"),
        ("partial", "a goal here is proved unreachable"),
        ("unreachable", "dead code"),
        ("unknown", "a goal here is undecided"),
        ("missed", "run by no test"),
    ];
    let legend = legend.map(|(class, meaning)| format!("<span class=\"badge {class}\">{meaning}</span>"));
    writeln!(page, "<h2>Coverage of the source</h2>\n<p>{}</p>", legend.join(" "))
}

fn write_test(page: &mut String, test: &TestView) -> fmt::Result {
    let fault = test.fault.as_ref().map_or(String::new(), |fault| format!("; it runs into a fault: {fault}"));
    let heading = Escaped(&format!("{}: {}{fault}", test.name, counted(test.steps, "step"))).to_string();
    let Some(table) = &test.table else { return writeln!(page, "<p>{heading}</p>") };
    writeln!(page, "<details open><summary>{heading}</summary><div class=\"scroll\"><table class=\"grid\">")?;
    write_rows(page, table)?;
    writeln!(page, "</table></div></details>")
}

fn write_rows(page: &mut String, table: &TraceView) -> fmt::Result {
    let (signals, has_commands) = (table.recorded(), !table.modules().is_empty());
    write!(page, "<tr><th>step</th>{}", if has_commands { "<th>commands</th>" } else { "" })?;
    for (name, kind) in signals.iter().map(|signal| &table.signals[*signal]) {
        let role = if kind.is_fed() { "set" } else { "expect" };
        write!(page, "<th><small>{role}</small>{}</th>", Escaped(name))?;
    }
    for (position, state) in table.states.iter().enumerate().take(MOST_ROWS) {
        let columns = signals.len() + 2;
        if let Some(stretch) = &state.stretch {
            write!(page, "</tr>\n<tr><td colspan=\"{columns}\">{}</td>", Escaped(&stretch.sentence()))?;
        }
        write!(page, "</tr>\n<tr><th>{}</th>", state.step)?;
        if has_commands {
            let commands: Vec<String> = state.commands.iter().map(ToString::to_string).collect();
            write!(page, "<td>{}</td>", Escaped(&commands.join(", ")))?;
        }
        for (signal, value) in signals.iter().map(|signal| (*signal, &state.values[*signal])) {
            let is_new = position > 0 && table.states[position - 1].values[signal] != *value;
            write!(page, "<td{}>{}</td>", if is_new { " class=\"marked\"" } else { "" }, Escaped(value))?;
        }
        if position + 1 == MOST_ROWS && table.states.len() > MOST_ROWS {
            write!(page, "</tr>\n<tr><td colspan=\"{columns}\">The test's file has the other steps.</td>")?;
        }
    }
    writeln!(page, "</tr>")
}

fn write_decision(page: &mut String, sources: &Sources, decision: &DecisionView, goals: &[GoalView]) -> fmt::Result {
    let letter = |truth: bool| if truth { 'T' } else { 'F' };
    writeln!(
        page,
        "<p class=\"decision\">{}: <code>{}</code></p>",
        link(sources, &decision.extent.start),
        Escaped(&decision.text)
    )?;
    write!(page, "<div class=\"scroll\"><table class=\"grid\"><tr><th>test</th><th>step</th>")?;
    decision.conditions.iter().try_for_each(|text| write!(page, "<th><code>{}</code></th>", Escaped(text)))?;
    writeln!(page, "<th>outcome</th></tr>")?;
    for vector in &decision.vectors {
        write!(page, "<tr><td>{}</td><td>{}</td>", Escaped(&vector.at.test), vector.at.step)?;
        for (condition, value) in vector.values.iter().enumerate() {
            let class = if vector.shows.contains(&condition) { " class=\"marked\"" } else { "" };
            write!(page, "<td{class}>{}</td>", value.map_or('-', letter))?;
        }
        writeln!(page, "<th>{}</th></tr>", letter(vector.outcome))?;
    }
    write!(page, "<tr><td colspan=\"2\"></td>")?;
    for goal in &goals[decision.first_goal..][..decision.conditions.len()] {
        match &goal.status {
            Status::Covered { pair: Some(pair), .. } => {
                write!(page, "<td><small>{}</small></td>", pair.method.words())?
            }
            status => write!(page, "<td>{}</td>", badge(status.word()))?,
        }
    }
    writeln!(page, "<td></td></tr></table></div>")
}
