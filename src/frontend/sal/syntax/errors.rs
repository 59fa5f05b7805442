//! The wording of syntax errors.

use super::Builder;
use super::lexer::{Token, Word};
use crate::diagnostic::Diagnostic;
use crate::frontend::parsing::{self, Phrase};

pub type ParseError = lalrpop_util::ParseError<usize, Token, std::convert::Infallible>;

const PHRASES: [Phrase; 7] = [
    ("IF", "an expression", "name numeral decimal string ( [ { (# - NOT LET FORALL EXISTS LAMBDA INIT_PRED TRANS_PRED"),
    ("ARRAY", "a type", "name [ { [# STATE_TYPE"),
    ("RENAME", "a module", "name ( BEGIN LOCAL OUTPUT WITH OBSERVE"),
    ("*", "an operator", "<=> => XOR OR AND = /= < <= > >= + - / DIV MOD WITH ( [ . ' ! {"),
    ("TRANSITION", "a section", "INPUT OUTPUT GLOBAL LOCAL DEFINITION INITIALIZATION"),
    ("name", "a name", ""),
    ("numeral", "a numeral", ""),
];

impl Builder<'_> {
    /// The error for the token with index `at`, or for the end of the text.
    pub(super) fn unexpected(&self, at: usize, expected: &[String]) -> Diagnostic {
        let expected: Vec<&str> = expected.iter().map(String::as_str).collect();
        let previous = self.tokens[at.saturating_sub(1)];
        let wanted = describe(&expected);
        let Some(&(start, token, end)) = self.tokens.get(at) else {
            let span = self.span(previous.0, previous.2);
            return Diagnostic::error(span, format!("expected {wanted}, found the end of the text"));
        };
        let (span, text) = (self.span(start, end), &self.text[start..end]);
        if token == Token::Stray {
            return Diagnostic::error(
                span,
                format!("`{}` is not part of SAL", text.lines().next().unwrap_or(text).escape_debug()),
            );
        }
        if let Some(index) = self.keyword_as_name(at, &expected) {
            let (start, _, end) = self.tokens[index];
            let message = format!("`{}` is a keyword, so it cannot be a name", &self.text[start..end]);
            return Diagnostic::error(self.span(start, end), message).help("choose another name");
        }
        let error = Diagnostic::error(span, format!("expected {wanted}, found `{text}`"));
        let starts_line = self.text[previous.2.min(start)..start].contains('\n');
        match token {
            Token::Word(Word::Endif) if expected.contains(&"ELSIF") => error.help("an IF needs an ELSE"),
            Token::Bang if self.text[end..].starts_with('=') => error.help("inequality is written `/=`"),
            Token::Word(Word::Name | Word::End)
                if starts_line && expected.iter().any(|t| matches!(*t, ";" | "stop")) =>
            {
                error.label(self.span(previous.0, previous.2), "a `;` may be missing after this")
            }
            Token::Word(Word::Name) => {
                error.suggest(text, expected.iter().copied().filter(|t| t.starts_with(char::is_uppercase)))
            }
            _ => error,
        }
    }

    /// The index of a keyword, at or just before `at`, that the writer meant as a name.
    fn keyword_as_name(&self, at: usize, expected: &[&str]) -> Option<usize> {
        let token = |index: usize| self.tokens.get(index).map(|token| token.1);
        let is_keyword = |index| matches!(token(index), Some(Token::Word(word)) if word != Word::Name);
        let follows_name =
            |index| matches!(token(index), Some(Token::Colon | Token::Prime | Token::Comma | Token::Equal));
        let text = |index: usize| &self.text[self.tokens[index].0..self.tokens[index].2];
        let looks_like_name = |index| {
            let shouted = text(index).chars().all(|letter| !letter.is_lowercase());
            let is_operator = matches!(token(index), Some(Token::Word(Word::And | Word::Or | Word::Then | Word::End)));
            !shouted && !is_operator
        };
        if is_keyword(at) && expected.contains(&"name") && (follows_name(at + 1) || looks_like_name(at)) {
            return Some(at);
        }
        (at > 0 && is_keyword(at - 1) && follows_name(at) && looks_like_name(at - 1)).then(|| at - 1)
    }
}

fn describe(expected: &[&str]) -> String {
    let qualifies = |token: &&str| expected.contains(&"!") && matches!(*token, "!" | "{");
    let repeats = |token: &&str| *token == "stop" && expected.contains(&";");
    let rest = expected.iter().copied().filter(|token| !qualifies(token) && !repeats(token));
    let rest: Vec<&str> = rest.map(|token| if token == "stop" { ";" } else { token }).collect();
    parsing::describe(&rest, &PHRASES)
}
