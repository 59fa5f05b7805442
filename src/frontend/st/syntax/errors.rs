//! The wording of syntax errors. A feature that is not supported is named, not left to look like a slip.

use super::lexer::{Token, Word, keyword};
use super::{Builder, features_of, unsupported};
use crate::diagnostic::Diagnostic;
use crate::frontend::parsing::{Phrase, describe};

const PHRASES: [Phrase; 12] = [
    ("WHILE", "a statement", "name ; IF CASE FOR REPEAT RETURN assert BEGIN VAR CONST"),
    ("NOT", "an expression", "name number duration date text prefix TRUE ( [ + -"),
    ("ARRAY", "a type", "name ( STRUCT"),
    ("XOR", "an operator", "--> OR AND = < + - * ** ( [ . ^"),
    ("^", "`.`", ". +="),
    ("unit", "a function, a function block, a program or a type", "TYPE VAR CONST DATA_BLOCK ; fragment"),
    ("part", "the number of a bit", "number"),
    ("duration", "a value", "number date text TRUE -"),
    ("name", "a name", ""),
    ("end of unit", "the end of the unit", ""),
    ("line end", "the end of the line", ""),
    ("R_EDGE", "`:=`", ":= ( [ TO"),
];

const UNSUPPORTED: [(&str, &str); 8] = [
    ("methods, properties, classes and interfaces", "METHOD PROPERTY CLASS INTERFACE EXTENDS IMPLEMENTS THIS SUPER"),
    ("sequential function charts and actions", "INITIAL_STEP STEP TRANSITION ACTION"),
    ("jumps and labels", "GOTO JMP JMPC LABEL"),
    ("instruction lists", "LD LDN NETWORK"),
    ("pointers and references", "REF_TO REF"),
    ("unions", "UNION"),
    ("namespaces", "NAMESPACE USING"),
    ("`VAR_STAT`, `VAR_INST`, `VAR_CONFIG` and `VAR_ACCESS` sections", "VAR_STAT VAR_INST VAR_CONFIG VAR_ACCESS"),
];

impl Builder<'_> {
    /// The error for the token with index `at`, or for the end of the text.
    pub(super) fn unexpected(&self, at: usize, expected: &[&str]) -> Diagnostic {
        let wanted = describe(expected, &PHRASES);
        let found = self.found_instead(at, &wanted);
        let Some(token) = self.token(at) else { return found };
        let (span, text) = (self.span_of(at), self.text_of(at));
        if let Some(error) =
            [at, at.saturating_sub(1)].into_iter().find_map(|index| self.unsupported_word(index, index == at))
        {
            return error;
        }
        let error = |message: String| Diagnostic::error(span, message);
        let is_followed_by = |texts: &[&str]| texts.contains(&self.text_of(at + 1));
        match token {
            Token::Stray => self.stray(at, "Structured Text"),
            Token::Unclosed => {
                let start = span.range().start;
                Diagnostic::error(self.span(start, start + 2), "this comment has no end").help("comments nest")
            }
            Token::Conditional => unsupported(span, "conditional pragmas"),
            Token::Assert => error("an assertion must stand where a statement can".into()),
            Token::EndAssert => error(format!("expected {wanted}, found the end of the line")),
            Token::Word(Word::Times(_)) if self.text_of(at.saturating_sub(1)) == "[" => {
                unsupported(span, "arrays of open length")
            }
            Token::Word(_)
                if keyword(&text.to_uppercase()).is_some()
                    && expected.contains(&"name")
                    && is_followed_by(&[":", ":=", ","]) =>
            {
                self.reserved(at)
            }
            Token::Equality(_) if expected.contains(&":=") => found.help("an assignment is written `:=`"),
            _ if expected.contains(&";") && !expected.contains(&"WHILE") && self.starts_line(at) => {
                self.missing_semicolon(at, found)
            }
            Token::Word(Word::Name) => {
                found.suggest(text, expected.iter().copied().filter(|word| word.starts_with(char::is_uppercase)))
            }
            _ => found,
        }
    }

    /// Such words are not reserved, so one counts only where it cannot be a name.
    fn unsupported_word(&self, index: usize, is_refused: bool) -> Option<Diagnostic> {
        let span = self.span_of(index);
        let opens_line = self.text[..span.range().start].trim_end_matches([' ', '\t']).ends_with('\n');
        let precedes_name = self.token(index + 1) == Some(Token::Word(Word::Name));
        let is_used_as_name = [":=", ":", "=", "."].contains(&self.text_of(index + 1));
        let word = self.text_of(index).to_ascii_uppercase();
        let features = features_of(&word, &UNSUPPORTED)?;
        let is_feature =
            word == "REF" || word == "UNION" || ((is_refused || opens_line || precedes_name) && !is_used_as_name);
        is_feature.then(|| unsupported(span, features))
    }
}
