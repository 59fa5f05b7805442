//! The wording of syntax errors.

use super::Builder;
use super::lexer::Token;
use crate::diagnostic::Diagnostic;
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
    pub(super) fn unexpected(&self, at: usize, expected: &[&str]) -> Diagnostic {
        let error = self.found_instead(at, &describe(expected, &PHRASES));
        let Some(token) = self.token(at) else { return error };
        if let Some(keyword) = self.keyword_as_name(at, expected) {
            return self.reserved(keyword);
        }
        let error = if token == Token::Stray { self.stray(at, "Lustre") } else { error };
        let text = self.text_of(at);
        let nearby = [text, self.text_of(at.saturating_sub(1))];
        match (token, text) {
            _ if nearby.iter().any(|word| ["when", "current", "merge"].contains(word)) => {
                error.help("clocks are not supported; `condact` runs a node only at some steps")
            }
            (_, "fby") => error.help("write `a -> pre b` for `a fby b`"),
            (_, "include") => error.help("name all the files on the command line instead"),
            (Token::Stray, "!") => error.help("negation is written `not`, and inequality `<>`"),
            _ if expected.contains(&";") && self.starts_line(at) => self.missing_semicolon(at, error),
            (Token::Name, _) => error.suggest(text, KEYWORDS.into_iter().filter(|word| expected.contains(word))),
            _ => error,
        }
    }

    /// The index of a keyword, at or just before `at`, that is followed by what follows a name.
    fn keyword_as_name(&self, at: usize, expected: &[&str]) -> Option<usize> {
        let is_misused = |&index: &usize| {
            use Token::*;
            matches!(self.token(index + 1), Some(Colon | Comma | Equal))
                && !matches!(self.token(index), Some(Name | True | False | Int | Bool | Real))
                && self.text_of(index).starts_with(|letter: char| letter.is_ascii_alphabetic())
        };
        let mut suspects = expected.contains(&"name").then_some(at).into_iter().chain(at.checked_sub(1));
        suspects.find(is_misused)
    }
}
