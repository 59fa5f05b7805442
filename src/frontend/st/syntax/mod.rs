//! From text to a syntax tree. Parsing always yields a tree, with as much in it as could be read, beside the errors.

pub mod ast;
mod errors;
mod lexer;
mod literal;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_imports, reason = "generated")]
    grammar,
    "/frontend/st/syntax/grammar.rs"
);

use std::rc::Rc;

pub use crate::ir::parse_duration as duration;

use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::frontend::limits::too_deep;
use crate::frontend::parsing::{ParseError, Parser, places};
use ast::*;
use lexer::{MAX_NESTING, Token, Word};

pub fn parse_file(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> File {
    parse(file, text, None, diagnostics).file
}

pub fn parse_expression(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Expr> {
    parse(file, text, Some(Token::Fragment), diagnostics).expression
}

/// Where the text has a name.
pub fn names(text: &str) -> Vec<std::ops::Range<usize>> {
    places(&lexer::tokenize(text).0, Token::Word(Word::Name)).collect()
}

/// `name` as it must be written to be read back.
pub fn quoted_if_needed(name: &str) -> String {
    let is_word = matches!(lexer::tokenize(name).0[..], [(0, Token::Word(Word::Name), end)] if end == name.len());
    if is_word { name.to_owned() } else { format!("\"{name}\"") }
}

pub fn unsupported(span: Span, features: &str) -> Diagnostic {
    Diagnostic::error(span, format!("{features} are not supported"))
}

/// The features that `word` belongs to, in a table of features and their words.
pub fn features_of(word: &str, table: &[(&'static str, &str)]) -> Option<&'static str> {
    table.iter().find(|(_, words)| words.split(' ').any(|known| known == word)).map(|(features, _)| *features)
}

/// `marker` tells the grammar that a fragment follows.
fn parse(file: FileId, text: &str, marker: Option<Token>, diagnostics: &mut Vec<Diagnostic>) -> Parsed {
    let (mut tokens, near_misses) = lexer::tokenize(text);
    diagnostics.extend(near_misses.into_iter().map(|range| {
        Diagnostic::warning(Span::new(file, range), "this comment is no assertion, and is not checked")
            .help("an assertion starts with `//#ASSERT`")
    }));
    if let Some((start, _, end)) = lexer::first_too_deep(&tokens) {
        diagnostics.push(too_deep(Span::new(file, start..end), MAX_NESTING));
        return Parsed::default();
    }
    if let Some(marker) = marker {
        tokens.insert(0, (0, marker, 0));
    }
    let mut builder = Builder::new(file, text, &tokens, Parsed::default(), diagnostics);
    if let Err(error) = grammar::StartParser::new().parse(&mut builder, tokens.iter().copied()) {
        builder.recover(0, error, text.len());
    }
    builder.parsed
}

#[derive(Default)]
pub struct Parsed {
    file: File,
    expression: Option<Expr>,
}

type Builder<'s> = Parser<'s, Token, Parsed>;

/// One token of lookahead cannot tell where an arm of a `CASE` ends, so the grammar reads a flat list of these.
pub enum CaseItem {
    Labels(Vec<Range>),
    Statement(Option<Statement>),
}

impl Builder<'_> {
    fn recover(&mut self, start: usize, error: ParseError<Token>, end: usize) {
        let lost = self.skip(start..end, error, 0, Self::unexpected);
        for name in places(lost, Token::Word(Word::Name)) {
            let key = self.name(name.start, name.end).key();
            self.parsed.file.skipped.insert(key);
        }
    }

    fn is_at_end(&self, start: usize, end: usize) -> bool {
        self.text[start..end].to_ascii_uppercase().ends_with(lexer::AT_END)
    }

    fn expr(&self, start: usize, kind: ExprKind, end: usize) -> Expr {
        Expr { kind, span: self.span(start, end) }
    }

    fn name(&self, start: usize, end: usize) -> Name {
        let written = &self.text[start..end];
        let marking = match written.as_bytes()[0] {
            b'#' => Marking::Local,
            b'"' => Marking::Quoted,
            _ => Marking::Plain,
        };
        let text = written.strip_prefix('#').unwrap_or(written).trim_matches('"').into();
        Name { text, marking, span: self.span(start, end) }
    }

    fn invalid(&mut self, error: Diagnostic, span: Span) -> Expr {
        self.diagnostics.push(error);
        Expr { kind: ExprKind::Invalid, span }
    }

    fn unsupported(&mut self, span: Span, features: &str) -> Expr {
        self.invalid(unsupported(span, features), span)
    }

    fn literal(&mut self, span: Span, kind: Result<ExprKind, &str>) -> Expr {
        kind.map_or_else(|why| self.invalid(Diagnostic::error(span, why), span), |kind| Expr { kind, span })
    }

    fn number(&mut self, start: usize, end: usize) -> Expr {
        self.literal(self.span(start, end), literal::number(&self.text[start..end]).map(ExprKind::Literal))
    }

    fn duration(&mut self, start: usize, end: usize) -> Expr {
        self.literal(self.span(start, end), duration(&self.text[start..end]).map(ExprKind::Milliseconds))
    }

    fn part(&mut self, whole: Expr, start: usize, end: usize) -> Expr {
        let text = self.text[start..end].to_ascii_uppercase();
        let sized = [("%X", 1), ("%B", 8), ("%W", 16), ("%D", 32), ("", 1)];
        let found = sized.iter().find_map(|(mark, width)| Some((*width, text.strip_prefix(mark)?.parse().ok()?)));
        let span = whole.span.to(self.span(start, end));
        let kind = found.map(|(width, number)| ExprKind::Part(Box::new(whole), width, number));
        self.literal(span, kind.ok_or("expected the number of a bit"))
    }

    fn binary(operator: Binary, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        Expr { kind: ExprKind::Binary(operator, Box::new(left), Box::new(right)), span }
    }

    fn bracketed(mut parts: Vec<Argument>) -> ExprKind {
        match &parts[..] {
            [Argument { name: None, .. }] => parts.remove(0).value.kind,
            _ => ExprKind::Fields(parts),
        }
    }

    fn case_arms(&mut self, items: Vec<CaseItem>) -> Vec<(Vec<Range>, Vec<Statement>)> {
        let mut arms: Vec<(Vec<Range>, Vec<Statement>)> = Vec::new();
        for item in items {
            match (item, arms.last_mut()) {
                (CaseItem::Labels(labels), _) => arms.push((labels, Vec::new())),
                (CaseItem::Statement(statement), Some(arm)) => arm.1.extend(statement),
                (CaseItem::Statement(Some(statement)), None) => {
                    self.diagnostics.push(Diagnostic::error(statement.span, "expected a label, such as `1:`"));
                }
                (CaseItem::Statement(None), None) => {}
            }
        }
        arms
    }

    fn unit(&mut self, unit: Unit, closed_as: UnitKind) {
        if unit.kind != closed_as {
            let error = Diagnostic::error(unit.end, format!("this keyword does not close `{}`", unit.name.text));
            self.diagnostics.push(error.label(unit.name.span, "it is another kind of unit"));
        }
        self.parsed.file.units.push(unit);
    }

    fn globals(&mut self, section: Section) {
        let is_global = section.storage == Storage::Global || (section.storage == Storage::Static && section.constant);
        if let Some(first) = section.declarations.first().filter(|_| !is_global) {
            self.diagnostics
                .push(Diagnostic::error(first.name.span, "a variable outside a unit must be in `VAR_GLOBAL`"));
        }
        self.parsed.file.globals.push(section);
    }

    fn type_declaration(&mut self, name: Name, mut ty: Type, base: Option<Name>, initial: Option<Rc<Expr>>) {
        match (&mut ty.kind, base) {
            (TypeKind::Enumeration(_, slot), base) => *slot = base,
            (_, Some(extra)) => self.diagnostics.push(Diagnostic::error(extra.span, "expected `;`")),
            (_, None) => {}
        }
        self.parsed.file.types.push(Declaration { name, location: None, ty: Rc::new(ty), edge: None, initial });
    }

    /// An entry of Siemens' `CONST` section, whose type is that of its value.
    fn untyped_constant(name: Name, value: Expr) -> Declaration {
        let ty = Rc::new(Type { kind: TypeKind::OfValue, span: name.span });
        Declaration { name, location: None, ty, edge: None, initial: Some(Rc::new(value)) }
    }
}
