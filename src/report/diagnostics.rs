//! Diagnostics for a terminal, with the source text that they point at.

use std::ops::Range;

use ariadne::{Color, Config, IndexType, Label, ReportKind};

use super::Colour;
use crate::diagnostic::{Diagnostic, Severity, Sources, Span};

/// Longer lines, as generated files have, are named and not quoted.
const LONGEST_QUOTED_LINE: usize = 1000;

pub fn render_diagnostic(sources: &Sources, diagnostic: &Diagnostic, colour: Colour) -> String {
    render_headed(sources, diagnostic, heading(diagnostic), colour)
}

/// Quoting takes time in proportion to the file, and this does not.
pub fn render_briefly(sources: &Sources, diagnostic: &Diagnostic) -> String {
    unquoted(sources, diagnostic, heading(diagnostic).0)
}

fn heading(diagnostic: &Diagnostic) -> (&'static str, Color) {
    match diagnostic.severity {
        Severity::Error => ("error", Color::Red),
        Severity::Warning => ("warning", Color::Yellow),
    }
}

pub(super) fn render_headed(
    sources: &Sources,
    diagnostic: &Diagnostic,
    heading: (&str, Color),
    colour: Colour,
) -> String {
    let spans = || diagnostic.span.into_iter().chain(diagnostic.labels.iter().map(|(span, _)| *span));
    let quotable = diagnostic.span.filter(|_| spans().all(|span| is_quotable(sources, span)));
    let Some(span) = quotable else { return unquoted(sources, diagnostic, heading.0) };

    let place =
        |span: Span| -> (String, Range<usize>) { (sources.file(span.file).path.display().to_string(), span.range()) };
    let config = Config::default().with_color(colour.0).with_index_type(IndexType::Byte);
    let kind = ReportKind::Custom(heading.0, heading.1);
    let mut report = ariadne::Report::build(kind, place(span)).with_config(config).with_message(&diagnostic.message);
    if diagnostic.labels.iter().all(|(labelled, _)| *labelled != span) {
        report.add_label(Label::new(place(span)).with_message("here").with_color(heading.1));
    }
    for (labelled, remark) in &diagnostic.labels {
        let shade = if *labelled == span { heading.1 } else { Color::Blue };
        report.add_label(Label::new(place(*labelled)).with_message(remark).with_color(shade));
    }
    report.with_helps(&diagnostic.help);
    let texts = ariadne::sources(spans().map(|span| (place(span).0, sources.file(span.file).text.clone())));
    let mut rendered = Vec::new();
    match report.finish().write(texts, &mut rendered) {
        Ok(()) if colour.0 => String::from_utf8_lossy(&rendered).into_owned(),
        Ok(()) => anstream::adapter::strip_str(&String::from_utf8_lossy(&rendered)).to_string(),
        Err(_) => unquoted(sources, diagnostic, heading.0),
    }
}

fn is_quotable(sources: &Sources, span: Span) -> bool {
    let text = &sources.file(span.file).text;
    let (Some(before), Some(after)) = (text.get(..span.range().start), text.get(span.range().start..)) else {
        return false;
    };
    let around = before.len() - before.rfind('\n').unwrap_or(0) + after.find('\n').unwrap_or(after.len());
    !text.is_empty() && around <= LONGEST_QUOTED_LINE
}

fn unquoted(sources: &Sources, diagnostic: &Diagnostic, heading: &str) -> String {
    let place = diagnostic.span.map(|span| super::Location::of(sources, span));
    let place = place.map_or(String::new(), |at| format!("  at {}:{}:{}\n", at.file, at.line, at.column));
    let help = diagnostic.help.as_ref().map_or(String::new(), |help| format!("  help: {help}\n"));
    format!("{heading}: {}\n{place}{help}", diagnostic.message)
}
