//! From text to a syntax tree. Parsing always yields a tree, with as much in it as could be read, beside the errors.

pub mod ast;
mod errors;
mod lexer;
mod operators;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_imports, reason = "generated")]
    grammar,
    "/frontend/sal/syntax/grammar.rs"
);

use std::rc::Rc;

use num_bigint::BigInt;
use num_rational::BigRational;

use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::frontend::parsing::{ParseError, Parser, places};
use crate::ir::Number;
use ast::{Context, Expr, ExprKind, Ident, Module, Parameter};
use lexer::{Token, Word};

pub fn parse_context(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Context {
    parse(file, text, None, diagnostics).context
}

pub fn parse_expression(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Expr> {
    parse(file, text, Some(Token::Turnstile), diagnostics).expression
}

pub fn parse_module(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Module> {
    parse(file, text, Some(Token::Parallel), diagnostics).module
}

/// `marker` tells the grammar which kind of fragment follows.
fn parse(file: FileId, text: &str, marker: Option<Token>, diagnostics: &mut Vec<Diagnostic>) -> Parsed {
    let mut tokens = match lexer::tokenize(file, text) {
        Ok(tokens) => tokens,
        Err(error) => {
            diagnostics.push(error);
            return Parsed::default();
        }
    };
    match (marker, tokens.first()) {
        (Some(marker), _) => tokens.insert(0, (0, marker, 0)),
        (None, Some((_, Token::Word(Word::Name), _))) => {}
        (None, first) => {
            let span = Span::new(file, first.map_or(0..0, |token| token.0..token.2));
            diagnostics.push(Diagnostic::error(span, "expected a context, `name : CONTEXT = BEGIN ... END`"));
            return Parsed::default();
        }
    }
    let mut builder = Builder::new(file, text, &tokens, Parsed::default(), diagnostics);
    if let Err(error) = grammar::StartParser::new().parse(&mut builder, tokens.iter().copied()) {
        builder.recover(text.len(), error, text.len());
    }
    builder.parsed
}

#[derive(Default)]
pub struct Parsed {
    context: Context,
    expression: Option<Expr>,
    module: Option<Module>,
}

type Builder<'s> = Parser<'s, Token, Parsed>;

impl Builder<'_> {
    fn parameters(&mut self, names: Vec<Ident>, ty: Option<Rc<Expr>>) {
        self.parsed.context.parameters.extend(names.into_iter().map(|name| Parameter { name, ty: ty.clone() }));
    }

    fn numeral(&self, start: usize, end: usize) -> Number {
        let text = &self.text.as_bytes()[start..end];
        let (digits, radix) = match text {
            [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
            [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
            _ => (text, 10),
        };
        BigRational::from(BigInt::parse_bytes(digits, radix).unwrap_or_default()).into()
    }

    fn decimal(&mut self, start: usize, end: usize) -> Number {
        let text = String::from_iter(self.text[start..end].split_whitespace());
        Number::read(&text).unwrap_or_else(|| {
            self.diagnostics.push(Diagnostic::error(self.span(start, end), "a decimal has only the digits 0 to 9"));
            Number::ZERO
        })
    }

    fn position(&self, start: usize, end: usize) -> usize {
        self.numeral(start, end).to_usize().unwrap_or(usize::MAX)
    }

    fn grouped(mut parts: Vec<Expr>, span: Span) -> Expr {
        let kind = if parts.len() == 1 { parts.remove(0).kind } else { ExprKind::Tuple(parts) };
        Expr { kind, span }
    }

    fn recover(&mut self, start: usize, error: ParseError<Token>, end: usize) -> Expr {
        let lost = self.skip(start..end, error, 1, Self::unexpected);
        let names = places(lost, Token::Word(Word::Name));
        self.parsed.context.skipped.extend(names.map(|name| self.text[name].into()));
        Expr { kind: ExprKind::Invalid, span: self.span(start.min(end), end) }
    }
}
