//! From text to a syntax tree. Parsing always yields a tree, with as much in it as could be read, beside the errors.

pub mod ast;
mod chain;
mod errors;
mod lexer;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_imports, reason = "generated")]
    grammar,
    "/frontend/sal/syntax/grammar.rs"
);

use std::rc::Rc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;

use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::frontend::parsing::refusal;
use ast::{Context, Expr, ExprKind, Ident, Module, Parameter};
use errors::ParseError;
use lexer::{Spanned, Token, Word};

pub fn parse_context(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Context {
    parse(file, text, None, diagnostics).0
}

pub fn parse_expression(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Expr> {
    parse(file, text, Some(Token::Turnstile), diagnostics).1
}

pub fn parse_module(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Module> {
    parse(file, text, Some(Token::Parallel), diagnostics).2
}

/// `marker` tells the grammar which kind of fragment follows.
fn parse(
    file: FileId,
    text: &str,
    marker: Option<Token>,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Context, Option<Expr>, Option<Module>) {
    let mut tokens = match lexer::tokenize(file, text) {
        Ok(tokens) => tokens,
        Err(error) => {
            diagnostics.push(error);
            return Default::default();
        }
    };
    match (marker, tokens.first()) {
        (Some(marker), _) => tokens.insert(0, (0, marker, 0)),
        (None, Some((_, Token::Word(Word::Name), _))) => {}
        (None, first) => {
            let span = Span::new(file, first.map_or(0..0, |token| token.0..token.2));
            diagnostics.push(Diagnostic::error(span, "expected a context, `name : CONTEXT = BEGIN ... END`"));
            return Default::default();
        }
    }
    let mut builder = Builder {
        file,
        text,
        tokens: &tokens,
        context: Context::default(),
        expression: None,
        module: None,
        diagnostics,
        resumed_at: None,
    };
    if let Err(error) = grammar::StartParser::new().parse(&mut builder, tokens.iter().copied()) {
        builder.recover(text.len(), error, text.len());
    }
    (builder.context, builder.expression, builder.module)
}

/// What the grammar's actions share. Declarations are kept as they are read, so that they outlive a fatal error.
pub struct Builder<'s> {
    file: FileId,
    text: &'s str,
    tokens: &'s [Spanned],
    context: Context,
    expression: Option<Expr>,
    module: Option<Module>,
    diagnostics: &'s mut Vec<Diagnostic>,
    /// The index of the token at which the last recovery went on.
    resumed_at: Option<usize>,
}

impl Builder<'_> {
    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, start..end)
    }

    fn ident(&self, start: usize, end: usize) -> Ident {
        Ident { name: self.text[start..end].into(), span: self.span(start, end) }
    }

    fn parameters(&mut self, names: Vec<Ident>, ty: Option<Rc<Expr>>) {
        self.context.parameters.extend(names.into_iter().map(|name| Parameter { name, ty: ty.clone() }));
    }

    fn numeral(&self, start: usize, end: usize) -> BigRational {
        let text = &self.text.as_bytes()[start..end];
        let (digits, radix) = match text {
            [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
            [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
            _ => (text, 10),
        };
        BigInt::parse_bytes(digits, radix).unwrap_or_default().into()
    }

    fn decimal(&mut self, start: usize, end: usize) -> BigRational {
        let (whole, fraction) = self.text[start..end].split_once('.').unwrap_or_default();
        let (whole, fraction) = (whole.trim(), fraction.trim());
        let Ok(digits) = format!("{whole}{fraction}").parse() else {
            let span = self.span(start, end);
            self.diagnostics.push(Diagnostic::error(span, "a decimal has only the digits 0 to 9"));
            return BigRational::default();
        };
        BigRational::new(digits, num_traits::pow(BigInt::from(10), fraction.len()))
    }

    fn position(&self, start: usize, end: usize) -> usize {
        self.numeral(start, end).to_integer().to_usize().unwrap_or(usize::MAX)
    }

    fn grouped(mut parts: Vec<Expr>, span: Span) -> Expr {
        let kind = if parts.len() == 1 { parts.remove(0).kind } else { ExprKind::Tuple(parts) };
        Expr { kind, span }
    }

    fn token_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.0 < offset)
    }

    /// Reports `error`, for which the parser gave up the text from `start` to `end`.
    fn recover(&mut self, start: usize, error: ParseError, end: usize) -> Expr {
        let (offset, expected) = refusal(error);
        let at = offset.map_or(self.tokens.len(), |offset| self.token_at(offset));
        // An error right after a recovery only says that the parser went on at the wrong place.
        if self.resumed_at.is_none_or(|resumed| at > resumed + 1) {
            let diagnostic = self.unexpected(at, &expected);
            self.diagnostics.push(diagnostic);
        }
        let (first, last) = (self.token_at(start), self.token_at(end));
        self.resumed_at = Some(last.max(at));
        for &(start, token, end) in &self.tokens[first.min(last)..last] {
            if token == Token::Word(Word::Name) {
                self.context.skipped.insert(self.text[start..end].into());
            }
        }
        Expr { kind: ExprKind::Invalid, span: self.span(start.min(end), end) }
    }
}
