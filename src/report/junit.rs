//! Results as JUnit XML, for continuous integration. What exits with 1 is a failure, and what exits with 3 an error.

use std::fmt::Write;

use super::html::Escaped;
use super::{Colour, Report, Verdict, render_diagnostic, render_outcome};

pub fn render_junit(report: &Report) -> String {
    let suite = &report.sources.paths().next().map_or("saltus".into(), |path| path.display().to_string());
    let results = report.results.iter().map(|outcome| {
        let element = match outcome.verdict {
            Verdict::Proved | Verdict::Bounded | Verdict::Simulated | Verdict::Covered => "system-out",
            Verdict::Violated | Verdict::Differs => "failure",
            Verdict::Conditional | Verdict::Unknown | Verdict::Vacuous => "error",
        };
        (&outcome.name[..], outcome.seconds, element, render_outcome(&report.sources, outcome, Colour(false)))
    });
    let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let errors = errors.map(|error| ("input", 0.0, "error", render_diagnostic(&report.sources, error, Colour(false))));
    let cases: Vec<(&str, f64, &str, String)> = results.chain(errors).collect();
    let count = |element: &str| cases.iter().filter(|case| case.2 == element).count();
    let (suite, tests, failures, errors) = (Escaped(suite), cases.len(), count("failure"), count("error"));
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    _ = writeln!(xml, r#"<testsuite name="{suite}" tests="{tests}" failures="{failures}" errors="{errors}">"#);
    for (name, seconds, element, text) in &cases {
        let summary = Escaped(text.lines().next().unwrap_or_default());
        let message = if *element == "system-out" { String::new() } else { format!(r#" message="{summary}""#) };
        _ = writeln!(xml, r#"  <testcase classname="{suite}" name="{}" time="{seconds:.3}">"#, Escaped(name));
        _ = writeln!(xml, "    <{element}{message}>{}</{element}>\n  </testcase>", Escaped(text));
    }
    xml + "</testsuite>\n"
}
