//! The wording of syntax errors.

use super::Builder;
use super::lexer::Token;
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::parsing::{Phrase, describe};

const PHRASES: [Phrase; 7] = [
    ("pre", "an expression", "name integer decimal string ( [ - not if true false real int"),
    ("subrange", "a type", "name bool int real"),
    ("xor", "an operator", "-> => or and = <> < <= > >= + - * / div mod ^ ( [ { ."),
    ("assert", "an equation", "name ( ; --%PROPERTY --%MAIN"),
    ("node", "a declaration", "type const function setting"),
    ("name", "a name", "imported"),
    ("integer", "a number", "decimal"),
];

const KEYWORDS: [&str; 10] = ["node", "function", "returns", "var", "let", "tel", "then", "else", "const", "type"];

impl Builder<'_> {
    /// The error for the token with index `at`, or for the end of the text.
    pub(super) fn unexpected(&self, at: usize, expected: &[String]) -> Diagnostic {
        let expected: Vec<&str> = expected.iter().map(String::as_str).collect();
        let (wanted, previous) = (describe(&expected, &PHRASES), self.token_span(at.saturating_sub(1)));
        let Some(&(start, token, end)) = self.tokens.get(at) else {
            return Diagnostic::error(previous, format!("expected {wanted}, found the end of the text"));
        };
        let (span, text) = (self.span(start, end), &self.text[start..end]);
        if let Some(keyword) = self.keyword_as_name(at, &expected) {
            let message = format!("`{}` is a keyword, so it cannot be a name", &self.text[keyword.range()]);
            return Diagnostic::error(keyword, message).help("choose another name");
        }
        let error = match token {
            Token::Stray => Diagnostic::error(span, format!("`{}` is not part of Lustre", text.escape_debug())),
            _ => Diagnostic::error(span, format!("expected {wanted}, found `{text}`")),
        };
        let starts_line = self.text[previous.range().end.min(start)..start].contains('\n');
        let nearby = [text, &self.text[previous.range()]];
        match (token, text) {
            _ if nearby.iter().any(|word| ["when", "current", "merge"].contains(word)) => {
                error.help("clocks are not supported; `condact` runs a node only at some steps")
            }
            (_, "fby") => error.help("write `a -> pre b` for `a fby b`"),
            (_, "include") => error.help("name all the files on the command line instead"),
            (Token::Stray, "!") => error.help("negation is written `not`, and inequality `<>`"),
            _ if starts_line && expected.contains(&";") => error.label(previous, "a `;` may be missing after this"),
            (Token::Name, _) => error.suggest(text, KEYWORDS.into_iter().filter(|word| expected.contains(word))),
            _ => error,
        }
    }

    /// A keyword, at or just before `at`, that is followed by what follows a name.
    fn keyword_as_name(&self, at: usize, expected: &[&str]) -> Option<Span> {
        let is_misused = |index: &usize| match self.tokens.get(*index..index + 2) {
            Some([(start, token, _), (_, Token::Colon | Token::Comma | Token::Equal, _)]) => {
                !matches!(token, Token::Name | Token::True | Token::False | Token::Int | Token::Bool | Token::Real)
                    && self.text[*start..].starts_with(|letter: char| letter.is_ascii_alphabetic())
            }
            _ => false,
        };
        let mut suspects = expected.contains(&"name").then_some(at).into_iter().chain(at.checked_sub(1));
        suspects.find(is_misused).map(|index| self.token_span(index))
    }
}
