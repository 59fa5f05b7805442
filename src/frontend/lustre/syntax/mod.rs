//! From text to a syntax tree. Parsing keeps as much as could be read, beside the errors.

pub mod ast;
mod errors;
mod lexer;
mod operators;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, reason = "generated")]
    grammar,
    "/frontend/lustre/syntax/grammar.rs"
);

use std::ops::Range;

use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::frontend::limits::{MAX_DIGITS, too_deep, too_many_digits};
use crate::frontend::parsing::{ParseError, Parser, Spanned, places};
use crate::ir::Number;
use ast::{Body, Declarations, Expr, ExprKind, Ident, Locals, Node, Statement};
use lexer::Token;

/// How deep an expression may be. It bounds every recursion over a tree.
const MAX_NESTING: usize = 10_000;

/// Where the text has a name.
pub fn names(file: FileId, text: &str) -> Vec<Range<usize>> {
    places(&lexer::tokenize(file, text, &mut Vec::new()), Token::Name).collect()
}

/// Adds the declarations of one file.
pub fn parse_file(file: FileId, text: &str, declarations: &mut Declarations, diagnostics: &mut Vec<Diagnostic>) {
    let tokens = lexer::tokenize(file, text, diagnostics);
    let earlier = Parsed { declarations: std::mem::take(declarations), expression: None };
    *declarations = parse(file, text, &tokens, earlier, diagnostics).declarations;
}

pub fn parse_expression(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Expr> {
    let mut tokens = lexer::tokenize(file, text, diagnostics);
    // No text yields this token, so it can tell the grammar that an expression follows.
    tokens.insert(0, (0, Token::LineComment, 0));
    parse(file, text, &tokens, Parsed::default(), diagnostics).expression
}

fn parse(
    file: FileId,
    text: &str,
    tokens: &[Spanned<Token>],
    earlier: Parsed,
    diagnostics: &mut Vec<Diagnostic>,
) -> Parsed {
    let mut builder = Builder::new(file, text, tokens, earlier, diagnostics);
    if let Err(error) = grammar::StartParser::new().parse(&mut builder, tokens.iter().copied()) {
        builder.recover(0, error, text.len());
    }
    builder.parsed
}

#[derive(Default)]
pub struct Parsed {
    declarations: Declarations,
    expression: Option<Expr>,
}

type Builder<'s> = Parser<'s, Token, Parsed>;

impl Builder<'_> {
    fn expr(&mut self, start: usize, kind: ExprKind, end: usize) -> Expr {
        self.within_limit(Expr::new(kind, self.span(start, end)))
    }

    fn within_limit(&mut self, expr: Expr) -> Expr {
        if expr.depth <= MAX_NESTING {
            return expr;
        }
        let start = self.span_of(self.index_at(expr.span.range().start));
        let error = too_deep(start, MAX_NESTING);
        if self.diagnostics.last().is_none_or(|last| last.message != error.message) {
            self.diagnostics.push(error);
        }
        Expr::new(ExprKind::Invalid, expr.span)
    }

    fn number(&mut self, span: Span) -> Option<Number> {
        let text = &self.text[span.range()];
        let number = text.parse::<i64>().ok().map(Number::from).or_else(|| decimal(text));
        self.diagnostics.extend(number.is_none().then(|| too_many_digits(span)));
        number
    }

    fn record(&mut self, ty: Expr, fields: Vec<(Ident, Expr)>) -> ExprKind {
        if let ExprKind::Name(name) = ty.kind {
            return ExprKind::Record(name, fields);
        }
        let error = Diagnostic::error(ty.span, "expected the name of a record type");
        self.diagnostics.push(error.help("a field is changed by `record{field := value}`"));
        ExprKind::Invalid
    }

    /// With no name in quotes, a property is named by its text.
    fn property(&self, quoted: Option<Span>, formula: Expr) -> Statement {
        let span = quoted.unwrap_or(formula.span);
        let words: Vec<&str> = self.text[span.range()].trim_matches('"').split_whitespace().collect();
        Statement::Property(Ident { name: words.join(" ").into(), span }, formula)
    }

    fn recover(&mut self, start: usize, error: ParseError<Token>, end: usize) -> Expr {
        let lost = self.skip(start..end, error, 2, Self::unexpected);
        self.parsed.declarations.skipped.extend(places(lost, Token::Name).map(|name| self.text[name].into()));
        Expr::new(ExprKind::Invalid, self.span(start.min(end), end))
    }
}

fn decimal(text: &str) -> Option<Number> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let size = exponent.parse::<isize>().ok()?.unsigned_abs().max(mantissa.len());
    Number::read(Some(text).filter(|_| size <= MAX_DIGITS)?)
}

impl Node {
    fn with_body(self, locals: Locals, (statements, end): (Vec<Option<Statement>>, Span)) -> Node {
        Node { body: Some(Body { locals, statements: statements.into_iter().flatten().collect(), end }), ..self }
    }
}
