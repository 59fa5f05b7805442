//! What the parsers share: the state of a parse, recovery from syntax errors, and their common wording.
//!
//! A token may be empty, as the marker before a fragment is. So a start alone does not tell two tokens apart.

use std::convert::Infallible;
use std::ops::Range;
use std::rc::Rc;

use crate::diagnostic::{Diagnostic, FileId, Span};

pub type Spanned<Token> = (usize, Token, usize);
pub type ParseError<Token> = lalrpop_util::ParseError<usize, Token, Infallible>;

#[derive(Clone, Debug)]
pub struct Ident {
    pub name: Rc<str>,
    pub span: Span,
}

/// What a grammar's actions share. Each language adds its own methods.
pub struct Parser<'s, Token, Parsed> {
    file: FileId,
    pub text: &'s str,
    tokens: &'s [Spanned<Token>],
    /// Filled as the text is read, so that it outlives a fatal error.
    pub parsed: Parsed,
    pub diagnostics: &'s mut Vec<Diagnostic>,
    /// The index of the token at which the last recovery went on.
    resumed_at: Option<usize>,
}

impl<'s, Token: Copy, Parsed> Parser<'s, Token, Parsed> {
    pub fn new(
        file: FileId,
        text: &'s str,
        tokens: &'s [Spanned<Token>],
        parsed: Parsed,
        diagnostics: &'s mut Vec<Diagnostic>,
    ) -> Self {
        Parser { file, text, tokens, parsed, diagnostics, resumed_at: None }
    }

    pub fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, start..end)
    }

    pub fn ident(&self, span: Span) -> Ident {
        Ident { name: self.text[span.range()].into(), span }
    }

    /// The index of the first token that starts at or after `offset`.
    pub fn index_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.0 < offset)
    }

    pub fn token(&self, index: usize) -> Option<Token> {
        self.tokens.get(index).map(|token| token.1)
    }

    pub fn span_of(&self, index: usize) -> Span {
        self.tokens.get(index).map_or(self.span(0, 0), |token| self.span(token.0, token.2))
    }

    pub fn text_of(&self, index: usize) -> &'s str {
        &self.text[self.span_of(index).range()]
    }

    /// Reports `error`, for which the parser gave up `lost`, and returns the tokens there. `word` is given the index of
    /// the refused token, which may be past the last, and the tokens that could have stood there.
    ///
    /// An error at most `grace` tokens after a recovery only says that the parser went on at the wrong place.
    pub fn skip(
        &mut self,
        lost: Range<usize>,
        error: ParseError<Token>,
        grace: usize,
        word: fn(&Self, usize, &[&str]) -> Diagnostic,
    ) -> &'s [Spanned<Token>] {
        use lalrpop_util::ParseError::*;
        let index = |(start, _, end): Spanned<Token>| self.tokens.partition_point(|one| (one.0, one.2) < (start, end));
        let (at, expected) = match error {
            UnrecognizedToken { token, expected } => (index(token), expected),
            UnrecognizedEof { expected, .. } => (self.tokens.len(), expected),
            ExtraToken { token } => (index(token), Vec::new()),
            InvalidToken { location } => (self.index_at(location), Vec::new()),
        };
        if self.resumed_at.is_none_or(|resumed| at > resumed + grace) {
            let expected: Vec<&str> = expected.iter().map(|token| token.trim_matches('"')).collect();
            let diagnostic = word(self, at, &expected);
            self.diagnostics.push(diagnostic);
        }
        let (first, last) = (self.index_at(lost.start), self.index_at(lost.end));
        self.resumed_at = Some(last.max(at));
        &self.tokens[first.min(last)..last]
    }

    pub fn found_instead(&self, at: usize, wanted: &str) -> Diagnostic {
        let (place, found) = match self.token(at) {
            Some(_) => (at, format!("`{}`", self.text_of(at))),
            None => (at.saturating_sub(1), "the end of the text".into()),
        };
        Diagnostic::error(self.span_of(place), format!("expected {wanted}, found {found}"))
    }

    pub fn stray(&self, at: usize, language: &str) -> Diagnostic {
        let line = self.text_of(at).lines().next().unwrap_or_default();
        Diagnostic::error(self.span_of(at), format!("`{}` is not part of {language}", line.escape_debug()))
    }

    pub fn reserved(&self, at: usize) -> Diagnostic {
        let message = format!("`{}` is a keyword, so it cannot be a name", self.text_of(at));
        Diagnostic::error(self.span_of(at), message).help("choose another name")
    }

    /// Whether a line ends between this token and the one before it.
    pub fn starts_line(&self, at: usize) -> bool {
        let (previous, start) = (self.span_of(at.saturating_sub(1)).range(), self.span_of(at).range().start);
        self.text[previous.end.min(start)..start].contains('\n')
    }

    pub fn missing_semicolon(&self, at: usize, error: Diagnostic) -> Diagnostic {
        error.label(self.span_of(at.saturating_sub(1)), "a `;` may be missing after this")
    }
}

/// Where `wanted` stands among `tokens`.
pub fn places<Token: PartialEq>(tokens: &[Spanned<Token>], wanted: Token) -> impl Iterator<Item = Range<usize>> {
    tokens.iter().filter(move |token| token.1 == wanted).map(|token| token.0..token.2)
}

/// A token that only one kind of phrase can start with, the name of that phrase, and the other tokens that it covers.
pub type Phrase = (&'static str, &'static str, &'static str);

/// The parser lists every token that could come next; a reader wants the few phrases that they start.
pub fn describe(expected: &[&str], phrases: &[Phrase]) -> String {
    let mut rest = expected.to_vec();
    let mut found = Vec::new();
    for (witness, phrase, covered) in phrases {
        if rest.contains(witness) {
            rest.retain(|token| token != witness && !covered.split(' ').any(|other| other == *token));
            found.push(phrase.to_string());
        }
    }
    let mut words: Vec<String> = rest.iter().map(|token| format!("`{token}`")).chain(found).collect();
    match words.pop() {
        None => "nothing more".to_string(),
        Some(last) if words.is_empty() => last,
        Some(last) => format!("{} or {last}", words.join(", ")),
    }
}
