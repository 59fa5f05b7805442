//! The page of `--report`. It loads nothing, and its policy forbids it to.
//!
//! Text from the model reaches the markup only through `Escaped`, and the scripts only as JSON with no `<` in it.

mod coverage;
mod timing;

use std::fmt::{self, Write};

use super::text::{summary, verdict_word};
use super::{Location, Outcome, Report, TraceView};
use crate::diagnostic::{SourceFile, Sources};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// A longer file is cut here, to keep the page quick.
const MOST_LINES: usize = 20_000;

/// For XML too.
pub(super) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            // XML has no way to write these.
            '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}' => f.write_char('\u{fffd}'),
            _ => f.write_char(c),
        })
    }
}

pub fn render_html(report: &Report) -> String {
    let mut page = String::new();
    write_page(&mut page, report).expect("writing text to memory does not fail");
    page
}

fn write_page(page: &mut String, report: &Report) -> fmt::Result {
    let files = report.sources.read_files();
    let title = files.first().map(|(_, file)| file.path.display().to_string()).unwrap_or_default();
    let (title, version) = (Escaped(&title), env!("CARGO_PKG_VERSION"));
    writeln!(page, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">")?;
    writeln!(page, "<meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">")?;
    writeln!(page, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
    writeln!(page, "<title>{title} - saltus</title>\n<style>\n{}</style></head><body>", include_str!("page.css"))?;
    writeln!(page, "<h1>{title} <small>checked by saltus {version}</small></h1>\n<table class=\"verdicts\">")?;
    for (number, result) in report.results.iter().enumerate() {
        let (name, how) = (Escaped(&result.name), summary(result));
        let name =
            if has_details(result) { format!("<a href=\"#result{number}\">{name}</a>") } else { name.to_string() };
        let (badge, how, seconds) = (badge(&verdict_word(result.verdict)), Escaped(&how), result.seconds);
        writeln!(page, "<tr><th>{name}</th><td>{badge}{how}</td><td class=\"time\">{seconds:.3} s</td></tr>")?;
    }
    writeln!(page, "</table>")?;
    for diagnostic in &report.diagnostics {
        let place = diagnostic.span.map(|span| link(&report.sources, &Location::of(&report.sources, span)));
        let severity = if diagnostic.is_error() { "error" } else { "warning" };
        writeln!(
            page,
            "<p class=\"warning\">{severity}: {} {}</p>",
            coded(&diagnostic.message),
            place.unwrap_or_default()
        )?;
    }
    for (number, result) in report.results.iter().enumerate().filter(|(_, result)| has_details(result)) {
        write_result(page, &report.sources, number, result)?;
    }
    if !report.diagrams.is_empty() {
        writeln!(
            page,
            "<h2>Control locations</h2>\n<p class=\"hint\">The moves that the guards allow, reachable or not.</p>"
        )?;
        report.diagrams.iter().try_for_each(|diagram| write_figure(page, "states", diagram))?;
    }
    report.suite.iter().try_for_each(|suite| coverage::write_suite(page, &report.sources, suite))?;
    let marks = report.suite.as_ref().map(|suite| coverage::marks(&report.sources, suite)).unwrap_or_default();
    for (number, (id, file)) in files.iter().enumerate() {
        write_source(page, number, file, |line| marks.get(&(*id, line)).map(coverage::Mark::attributes))?;
    }
    writeln!(page, "<script>\n{}{}</script></body></html>", include_str!("states.js"), include_str!("timing.js"))
}

fn has_details(result: &Outcome) -> bool {
    let has_text = !result.lemmas.is_empty() || !result.notes.is_empty() || result.advice.is_some();
    has_text || result.trace.is_some() || result.counterexample_to_induction.is_some()
}

fn badge(word: &str) -> String {
    format!("<span class=\"badge {word}\">{word}</span>")
}

/// Messages quote code between backticks.
fn coded(message: &str) -> String {
    let part = |(position, part)| match position % 2 {
        0 => Escaped(part).to_string(),
        _ => format!("<code>{}</code>", Escaped(part)),
    };
    message.split('`').enumerate().map(part).collect()
}

fn link(sources: &Sources, place: &Location) -> String {
    let number = sources.read_files().iter().position(|(_, file)| file.path.display().to_string() == place.file);
    number.map_or(String::new(), |number| format!("<a href=\"#f{number}l{0}\">line {0}</a>", place.line))
}

fn write_result(page: &mut String, sources: &Sources, number: usize, result: &Outcome) -> fmt::Result {
    writeln!(
        page,
        "<h2 id=\"result{number}\">{} {}</h2>",
        Escaped(&result.name),
        badge(&verdict_word(result.verdict))
    )?;
    if let (Some(place), Some(reason)) = (&result.location, &result.reason) {
        writeln!(page, "<p>{}: {}</p>", link(sources, place), coded(reason))?;
    }
    result.notes.iter().chain(&result.advice).try_for_each(|note| writeln!(page, "<p>{}</p>", coded(note)))?;
    if !result.lemmas.is_empty() {
        writeln!(page, "<p>Lemmas:</p><ol class=\"lemmas\">")?;
        result.lemmas.iter().try_for_each(|lemma| writeln!(page, "<li><code>{}</code></li>", Escaped(lemma)))?;
        writeln!(page, "</ol>")?;
    }
    let failure = result.extra.get("failure").and_then(|failure| failure["step"].as_u64());
    let draw =
        |page: &mut String, trace: &TraceView| write_figure(page, "timing", &timing::Diagram::new(trace, failure));
    result.trace.iter().try_for_each(|trace| draw(page, trace))?;
    if let Some(trace) = &result.counterexample_to_induction {
        writeln!(page, "<p>A counterexample to induction. Its first state may be unreachable.</p>")?;
        draw(page, trace)?;
    }
    Ok(())
}

/// The script for its class draws it.
fn write_figure(page: &mut String, class: &str, data: &impl serde::Serialize) -> fmt::Result {
    let json = serde_json::to_string(data).map_err(|_| fmt::Error)?.replace('<', "\\u003c");
    writeln!(page, "<figure class=\"{class}\"><script type=\"application/json\">{json}</script></figure>")
}

fn write_source(
    page: &mut String,
    number: usize,
    file: &SourceFile,
    mark: impl Fn(usize) -> Option<String>,
) -> fmt::Result {
    write!(page, "<h2>{}</h2>\n<pre class=\"source\">", Escaped(&file.path.display().to_string()))?;
    for (line, text) in (1..=MOST_LINES).zip(file.text.lines()) {
        writeln!(page, "<span id=\"f{number}l{line}\"{}>{}</span>", mark(line).unwrap_or_default(), Escaped(text))?;
    }
    writeln!(page, "</pre>")?;
    match file.text.lines().count().saturating_sub(MOST_LINES) {
        0 => Ok(()),
        left => writeln!(page, "<p class=\"hint\">{left} more lines are not shown.</p>"),
    }
}
