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

use num_bigint::BigInt;
use num_rational::BigRational;

use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::frontend::limits::{MAX_DIGITS, too_many_digits};
use crate::frontend::parsing::refusal;
use crate::ir::Number;
use ast::{Body, Declarations, Expr, ExprKind, Ident, Locals, Node, Statement};
use lexer::{Spanned, Token};

/// How deep an expression may be. It bounds every recursion over a tree.
const MAX_NESTING: usize = 10_000;

type ParseError = lalrpop_util::ParseError<usize, Token, std::convert::Infallible>;

/// Adds the declarations of one file.
/// Where the text has a name.
pub fn names(file: FileId, text: &str) -> Vec<std::ops::Range<usize>> {
    let tokens = lexer::tokenize(file, text, &mut Vec::new()).into_iter();
    tokens.filter(|(_, token, _)| *token == Token::Name).map(|(start, _, end)| start..end).collect()
}

pub fn parse_file(file: FileId, text: &str, declarations: &mut Declarations, diagnostics: &mut Vec<Diagnostic>) {
    let tokens = lexer::tokenize(file, text, diagnostics);
    Builder { file, text, tokens: &tokens, declarations, expression: None, diagnostics, resumed_at: None }.parse();
}

pub fn parse_expression(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Expr> {
    let mut tokens = lexer::tokenize(file, text, diagnostics);
    tokens.insert(0, (0, Token::LineComment, 0));
    let declarations = &mut Declarations::default();
    Builder { file, text, tokens: &tokens, declarations, expression: None, diagnostics, resumed_at: None }.parse()
}

/// What the grammar's actions share. Declarations are kept as they are read, so that they outlive a fatal error.
pub struct Builder<'s> {
    file: FileId,
    text: &'s str,
    tokens: &'s [Spanned],
    declarations: &'s mut Declarations,
    expression: Option<Expr>,
    diagnostics: &'s mut Vec<Diagnostic>,
    /// The index of the token at which the last recovery went on.
    resumed_at: Option<usize>,
}

impl Builder<'_> {
    fn parse(mut self) -> Option<Expr> {
        let tokens = self.tokens.iter().copied();
        if let Err(error) = grammar::StartParser::new().parse(&mut self, tokens) {
            self.recover(0, error, self.text.len());
        }
        self.expression
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, start..end)
    }

    fn token_span(&self, index: usize) -> Span {
        self.tokens.get(index).map_or(self.span(0, 0), |token| self.span(token.0, token.2))
    }

    fn ident(&self, span: Span) -> Ident {
        Ident { name: self.text[span.range()].into(), span }
    }

    fn expr(&mut self, start: usize, kind: ExprKind, end: usize) -> Expr {
        self.within_limit(Expr::new(kind, self.span(start, end)))
    }

    fn within_limit(&mut self, expr: Expr) -> Expr {
        if expr.depth <= MAX_NESTING {
            return expr;
        }
        let start = self.token_span(self.token_at(expr.span.range().start));
        let error = Diagnostic::error(start, format!("this is nested more than {MAX_NESTING} deep"));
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

    fn token_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.0 < offset)
    }

    /// Reports `error`, for which the parser gave up the text from `start` to `end`.
    fn recover(&mut self, start: usize, error: ParseError, end: usize) -> Expr {
        let (offset, expected) = refusal(error);
        let at = offset.map_or(self.tokens.len(), |offset| self.tokens.partition_point(|token| token.2 <= offset));
        // An error right after a recovery only says that the parser went on at the wrong place.
        if self.resumed_at.is_none_or(|resumed| at > resumed + 2) {
            let diagnostic = self.unexpected(at, &expected);
            self.diagnostics.push(diagnostic);
        }
        let (first, last) = (self.token_at(start), self.token_at(end));
        self.resumed_at = Some(last.max(at));
        let names = self.tokens[first.min(last)..last].iter().filter(|token| token.1 == Token::Name);
        self.declarations.skipped.extend(names.map(|token| self.text[token.0..token.2].into()));
        Expr::new(ExprKind::Invalid, self.span(start.min(end), end))
    }
}

fn decimal(text: &str) -> Option<Number> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i32>().ok().filter(|exponent| exponent.unsigned_abs() as usize <= MAX_DIGITS)?;
    let digits: BigInt = (mantissa.len() <= MAX_DIGITS).then(|| format!("{whole}{fraction}"))?.parse().ok()?;
    let scale = BigRational::from_integer(10.into()).pow(exponent - i32::try_from(fraction.len()).ok()?);
    Some((scale * digits).into())
}

impl Node {
    fn with_body(self, locals: Locals, (statements, end): (Vec<Option<Statement>>, Span)) -> Node {
        Node { body: Some(Body { locals, statements: statements.into_iter().flatten().collect(), end }), ..self }
    }
}
