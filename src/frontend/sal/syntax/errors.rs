//! The wording of syntax errors.

use super::Builder;
use super::lexer::{Token, Word};
use crate::diagnostic::Diagnostic;
use crate::frontend::parsing::{self, Phrase};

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
    pub(super) fn unexpected(&self, at: usize, expected: &[&str]) -> Diagnostic {
        let error = self.found_instead(at, &describe(expected));
        let Some(token) = self.token(at) else { return error };
        if token == Token::Stray {
            return self.stray(at, "SAL");
        }
        if let Some(keyword) = self.keyword_as_name(at, expected) {
            return self.reserved(keyword);
        }
        let (text, after) = (self.text_of(at), &self.text[self.span_of(at).range().end..]);
        let could_end = expected.contains(&";") || expected.contains(&"stop");
        match token {
            Token::Word(Word::Endif) if expected.contains(&"ELSIF") => error.help("an IF needs an ELSE"),
            Token::Bang if after.starts_with('=') => error.help("inequality is written `/=`"),
            Token::Word(Word::Name | Word::End) if could_end && self.starts_line(at) => {
                self.missing_semicolon(at, error)
            }
            Token::Word(Word::Name) => {
                error.suggest(text, expected.iter().copied().filter(|t| t.starts_with(char::is_uppercase)))
            }
            _ => error,
        }
    }

    /// The index of a keyword, at or just before `at`, that the writer meant as a name.
    fn keyword_as_name(&self, at: usize, expected: &[&str]) -> Option<usize> {
        let token = |index| self.token(index);
        let is_keyword = |index| matches!(token(index), Some(Token::Word(word)) if word != Word::Name);
        let follows_name =
            |index| matches!(token(index), Some(Token::Colon | Token::Prime | Token::Comma | Token::Equal));
        let looks_like_name = |index| {
            let shouted = self.text_of(index).chars().all(|letter| !letter.is_lowercase());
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
