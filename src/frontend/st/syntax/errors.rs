//! The wording of syntax errors. A feature that is not supported is named, not left to look like a slip.

use super::lexer::{Token, Word, keyword};
use super::{Builder, unsupported};
use crate::diagnostic::Diagnostic;
use crate::frontend::parsing::{Phrase, describe, refusal};

pub type ParseError = lalrpop_util::ParseError<usize, Token, std::convert::Infallible>;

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
    fn token_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.0 < offset)
    }

    fn text_of(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &self.text[token.0..token.2])
    }

    /// Reports `error`, for which the parser gave up the text from `start` to `end`.
    pub(super) fn recover(&mut self, start: usize, error: ParseError, end: usize) {
        let (offset, expected) = refusal(error);
        let at = offset.map_or(self.tokens.len(), |offset| self.token_at(offset));
        // An error right after a recovery only says that the parser went on at the wrong place.
        if self.resumed_at.is_none_or(|resumed| at > resumed) {
            let diagnostic = self.unexpected(at, &expected.iter().map(String::as_str).collect::<Vec<_>>());
            self.diagnostics.push(diagnostic);
        }
        let last = self.token_at(end);
        self.resumed_at = Some(last.max(at));
        for &(start, token, end) in &self.tokens[self.token_at(start).min(last)..last] {
            if token == Token::Word(Word::Name) {
                self.tree.skipped.insert(self.name(start, end).key());
            }
        }
    }

    fn unexpected(&self, at: usize, expected: &[&str]) -> Diagnostic {
        let wanted = describe(expected, &PHRASES);
        let previous = self.tokens[at.saturating_sub(1)];
        let Some(&(start, token, end)) = self.tokens.get(at) else {
            return Diagnostic::error(
                self.span(previous.0, previous.2),
                format!("expected {wanted}, found the end of the text"),
            );
        };
        let (span, text) = (self.span(start, end), self.text_of(at));
        if let Some(error) =
            [at, at.saturating_sub(1)].into_iter().find_map(|index| self.unsupported_word(index, index == at))
        {
            return error;
        }
        let error = |message: String| Diagnostic::error(span, message);
        let found = error(format!("expected {wanted}, found `{text}`"));
        let is_followed_by = |texts: &[&str]| texts.contains(&self.text_of(at + 1));
        match token {
            Token::Stray => error(format!(
                "`{}` is not part of Structured Text",
                text.lines().next().unwrap_or(text).escape_debug()
            )),
            Token::Unclosed => {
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
                error(format!("`{text}` is a keyword, so it cannot be a name")).help("choose another name")
            }
            Token::Equality(_) if expected.contains(&":=") => found.help("an assignment is written `:=`"),
            _ if expected.contains(&";")
                && !expected.contains(&"WHILE")
                && self.text[previous.2.min(start)..start].contains('\n') =>
            {
                found.label(self.span(previous.0, previous.2), "a `;` may be missing after this")
            }
            Token::Word(Word::Name) => {
                found.suggest(text, expected.iter().copied().filter(|word| word.starts_with(char::is_uppercase)))
            }
            _ => found,
        }
    }

    /// Such words are not reserved, so one counts only where it cannot be a name.
    fn unsupported_word(&self, index: usize, is_refused: bool) -> Option<Diagnostic> {
        let (start, _, end) = self.tokens[index];
        let opens_line = self.text[..start].trim_end_matches([' ', '\t']).ends_with('\n');
        let precedes_name = matches!(self.tokens.get(index + 1), Some((_, Token::Word(Word::Name), _)));
        let is_used_as_name = [":=", ":", "=", "."].contains(&self.text_of(index + 1));
        let word = self.text_of(index).to_ascii_uppercase();
        let (features, _) = UNSUPPORTED.iter().find(|(_, words)| words.split(' ').any(|known| known == word))?;
        let is_feature =
            word == "REF" || word == "UNION" || ((is_refused || opens_line || precedes_name) && !is_used_as_name);
        is_feature.then(|| unsupported(self.span(start, end), features))
    }
}
