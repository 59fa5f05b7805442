//! A suite for a terminal: its tests, then the answer for each goal.

use std::fmt::Write;

use anstyle::AnsiColor;

use super::text::{painted, render_trace};
use super::{Colour, Status, Suite};
use crate::diagnostic::counted;

pub fn render_suite(suite: &Suite, colour: Colour) -> String {
    let mut text = String::new();
    for test in &suite.tests {
        let file = suite.files.as_ref().filter(|_| !test.given).map(|files| files.path(&test.name));
        let file = file.map_or(String::new(), |path| format!(", in {}", path.display()));
        _ = writeln!(text, "{}: {}{file}", test.name, counted(test.steps, "step"));
        test.fault.iter().for_each(|fault| _ = writeln!(text, "  it runs into a fault: {fault}"));
        text.extend(
            test.table.iter().filter(|_| suite.files.is_none()).map(|table| render_trace(table, "initial state")),
        );
    }
    let mut file = None;
    for goal in &suite.goals {
        let place = &goal.extent.start;
        if file.replace(&place.file) != Some(&place.file) {
            _ = writeln!(text, "{}:", place.file);
        }
        let shade = match goal.status {
            Status::Covered { .. } => AnsiColor::Green,
            Status::Unreachable { .. } => AnsiColor::Red,
            Status::Unknown { .. } => AnsiColor::Yellow,
        };
        let position = if goal.kind == "goal" { String::new() } else { format!("{}:{} ", place.line, place.column) };
        let status = painted(goal.status.word(), shade, colour);
        _ = writeln!(text, "  {position}{}: {status}{}", goal.name, goal.status.details());
    }
    text
}

/// What the result's own line says.
pub(super) fn tally(suite: &Suite) -> Vec<String> {
    let total = suite.goals.len();
    let others = ["unreachable", "unknown"].map(|status| (suite.count(status), status));
    let others =
        others.into_iter().filter(|(count, _)| *count > 0).map(|(count, status)| format!(", {count} {status}"));
    let (tests, steps) = (suite.new_tests().count(), suite.new_tests().map(|(test, _)| test.steps).sum());
    let noun = if suite.covered_before.is_some() { "new test" } else { "test" };
    let before = suite.covered_before.map(|covered| {
        format!("{} that you gave: {covered} of {total} goals covered", counted(suite.tests.len() - tests, "test"))
    });
    let after = format!(
        "{} of {}: {} of {} covered{}",
        counted(tests, noun),
        counted(steps, "step"),
        suite.count("covered"),
        counted(total, "goal"),
        others.collect::<String>()
    );
    before.into_iter().chain([after]).collect()
}
