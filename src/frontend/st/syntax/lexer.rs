//! Tokens. Few words are reserved: headers, regions and qualifiers are recognised by where they stand.
//!
//! An `//#ASSERT` comment is no comment here: its text is read as tokens between `Assert` and `EndAssert`.

use std::ops::Range;

use logos::{Filter, Lexer, Logos};

use super::ast::{Binary, Jump, Storage, UnitKind};
use crate::frontend::parsing::Spanned;

pub const AT_END: &str = "ASSERT_AT_END";
const MARKS: [&str; 2] = ["ASSERT", AT_END];

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(extras = Vec<Range<usize>>)]
#[logos(skip r"[ \t\n\r\f\u{a0}\u{feff}\x1a]+")]
#[rustfmt::skip]
pub enum Token {
    #[regex(r"[A-Za-z_\u{c0}-\u{1fff}\u{3040}-\u{d7ff}][A-Za-z0-9_\u{c0}-\u{1fff}\u{3040}-\u{d7ff}]*", word)]
    #[regex(r#"#[A-Za-z_\u{c0}-\u{1fff}\u{3040}-\u{d7ff}][A-Za-z0-9_\u{c0}-\u{1fff}\u{3040}-\u{d7ff}]*|#?"[^"\n]*""#, |_| Word::Name)]
    #[regex(r"%[IQMiqm][XBWDLxbwdl]?([0-9]+(\.[0-9]+)*|\*)", |_| Word::Name)]
    #[token("&", |_| Word::And(Binary::And))]
    #[token("*", |_| Word::Times(Binary::Multiply))]
    #[token("/", |_| Word::Times(Binary::Divide))]
    Word(Word),
    #[regex(r"[0-9][0-9_]*(#[0-9A-Za-z_]+|(\.[0-9][0-9_]*)?([eE][+-]?[0-9]+)?)")] Number,
    #[regex(r"%[XBWDxbwd][0-9]+")] Part,
    #[regex(r"'([^'$\n]|\$.)*'")] Text,
    #[token("(")] OpenParen, #[token(")")] CloseParen, #[token("[")] OpenBracket, #[token("]")] CloseBracket,
    #[token(".")] Dot, #[token("..")] Dots, #[token(",")] Comma, #[token(":")] Colon, #[token(";")] Semicolon,
    #[token(":=")] Becomes, #[token("=>")] Yields, #[token("-->")] Implies, #[token("**")] Power,
    #[token("+")] Plus, #[token("-")] Minus, #[token("^")] Caret,
    #[token("=", |_| Binary::Equal)] #[token("<>", |_| Binary::Unequal)] Equality(Binary),
    #[token("<", |_| Binary::Less)] #[token("<=", |_| Binary::AtMost)]
    #[token(">", |_| Binary::Greater)] #[token(">=", |_| Binary::AtLeast)] Order(Binary),
    #[token("+=", |_| Binary::Add)] #[token("-=", |_| Binary::Subtract)]
    #[token("*=", |_| Binary::Multiply)] #[token("/=", |_| Binary::Divide)] Update(Binary),
    #[token("//", line_comment)] Assert,
    /// A comment or a pragma with no end.
    #[token("(*", |lexer| comment(lexer, "(*", "*)"))] #[token("/*", |lexer| comment(lexer, "/*", "*/"))]
    Unclosed,
    /// A pragma that switches text on or off. Others are skipped.
    #[regex(r"\{[^}]*\}", pragma)] Conditional,
    EndAssert,
    Constant,
    /// Tells the grammar that an expression follows, not a file.
    Fragment,
    Stray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Word {
    Name, Duration, Date,
    /// `INT#`, before the rest of a typed literal.
    Prefix,
    Unit(UnitKind), EndUnit(UnitKind), DataBlock, EndDataBlock, Type, EndType, Struct, EndStruct, Array, Of, At,
    Var(Storage), EndVar, Const, EndConst, Edge(bool), Begin, If, Then, Elsif, Else, EndIf, Case, EndCase,
    For, To, By, Do, EndFor, While, EndWhile, Repeat, Until, EndRepeat, Jump(Jump), Bool(bool), Not,
    Or(Binary), Xor, And(Binary), Times(Binary),
}

#[rustfmt::skip]
pub fn keyword(upper: &str) -> Option<Word> {
    use Word::*;
    Some(match upper {
        "FUNCTION" => Unit(UnitKind::Function), "END_FUNCTION" => EndUnit(UnitKind::Function),
        "FUNCTION_BLOCK" => Unit(UnitKind::Block), "END_FUNCTION_BLOCK" => EndUnit(UnitKind::Block),
        "PROGRAM" | "ORGANIZATION_BLOCK" => Unit(UnitKind::Program),
        "END_PROGRAM" | "END_ORGANIZATION_BLOCK" => EndUnit(UnitKind::Program),
        "DATA_BLOCK" => DataBlock, "END_DATA_BLOCK" => EndDataBlock, "TYPE" => Type, "END_TYPE" => EndType,
        "STRUCT" => Struct, "END_STRUCT" => EndStruct, "ARRAY" => Array, "OF" => Of, "AT" => At,
        "VAR" => Var(Storage::Static), "VAR_INPUT" => Var(Storage::Input), "VAR_OUTPUT" => Var(Storage::Output),
        "VAR_IN_OUT" => Var(Storage::InOut), "VAR_TEMP" => Var(Storage::Temporary),
        "VAR_EXTERNAL" => Var(Storage::External), "VAR_GLOBAL" => Var(Storage::Global), "END_VAR" => EndVar,
        "CONST" => Const, "END_CONST" => EndConst, "R_EDGE" => Edge(true), "F_EDGE" => Edge(false), "BEGIN" => Begin,
        "IF" => If, "THEN" => Then, "ELSIF" => Elsif, "ELSE" => Else, "END_IF" => EndIf,
        "CASE" => Case, "END_CASE" => EndCase, "FOR" => For, "TO" => To, "BY" => By, "DO" => Do, "END_FOR" => EndFor,
        "WHILE" => While, "END_WHILE" => EndWhile, "REPEAT" => Repeat, "UNTIL" => Until, "END_REPEAT" => EndRepeat,
        "EXIT" => Jump(self::Jump::Exit), "CONTINUE" => Jump(self::Jump::Continue),
        "RETURN" => Jump(self::Jump::Return),
        "TRUE" => Bool(true), "FALSE" => Bool(false), "NOT" => Not, "XOR" => Xor, "MOD" => Times(Binary::Mod),
        "OR" => Or(Binary::Or), "OR_ELSE" => Or(Binary::OrElse),
        "AND" => And(Binary::And), "AND_THEN" => And(Binary::AndThen),
        _ => return None,
    })
}

fn word(lexer: &mut Lexer<Token>) -> Word {
    let upper = lexer.slice().to_ascii_uppercase();
    if let Some(keyword) = keyword(&upper) {
        return keyword;
    }
    let Some(rest) = lexer.remainder().strip_prefix('#') else { return Word::Name };
    let run = |text: &str, others: &str| {
        let text = text.split("..").next().unwrap_or(text);
        text.find(|letter: char| !letter.is_ascii_alphanumeric() && !others.contains(letter)).unwrap_or(text.len())
    };
    let line = &rest[..rest.find(char::is_whitespace).unwrap_or(rest.len())];
    let (word, length) = match &*upper {
        "T" | "TIME" => {
            let sign = usize::from(line.starts_with(['-', '+']));
            (Word::Duration, sign + run(&line[sign..], "_."))
        }
        "D" | "DATE" | "DT" | "DATE_AND_TIME" | "TOD" | "TIME_OF_DAY" | "LT" | "LTIME" | "S5T" | "S5TIME" => {
            (Word::Date, run(line, "_.:-"))
        }
        _ => (Word::Prefix, 0),
    };
    lexer.bump(1 + length);
    word
}

fn rest_of_line(text: &str) -> &str {
    &text[..text.find(['\n', '\r']).unwrap_or(text.len())]
}

/// The `#word` that opens a comment, in upper case, and where it ends in the comment.
fn mark(comment: &str) -> Option<(String, usize)> {
    let text = comment.trim_start().strip_prefix('#')?;
    let length = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len());
    Some((text[..length].to_ascii_uppercase(), comment.len() - text.len() + length))
}

/// Notes a comment that is about to be skipped, if it looks meant as an assertion.
fn note_near_miss(lexer: &mut Lexer<Token>, comment: &str) {
    let is_near = |word: &str| MARKS.iter().any(|mark| strsim::osa_distance(word, mark) <= 1);
    if let Some((_, end)) = mark(comment).filter(|(word, _)| is_near(word)) {
        let opening = lexer.span();
        lexer.extras.push(opening.start..opening.end + end);
    }
}

fn line_comment(lexer: &mut Lexer<Token>) -> Filter<()> {
    let line = rest_of_line(lexer.remainder());
    if let Some((_, end)) = mark(line).filter(|(word, _)| MARKS.contains(&word.as_str())) {
        lexer.bump(end);
        return Filter::Emit(());
    }
    note_near_miss(lexer, line);
    lexer.bump(line.len());
    Filter::Skip
}

/// Skips a comment, which may hold others of its kind.
fn comment(lexer: &mut Lexer<Token>, open: &str, close: &str) -> Filter<()> {
    note_near_miss(lexer, lexer.remainder());
    let rest = lexer.remainder().as_bytes();
    let (mut depth, mut at) = (1, 0);
    while depth > 0 && at < rest.len() {
        let change =
            i32::from(rest[at..].starts_with(open.as_bytes())) - i32::from(rest[at..].starts_with(close.as_bytes()));
        depth += change;
        at += if change == 0 { 1 } else { 2 };
    }
    lexer.bump(at);
    if depth == 0 { Filter::Skip } else { Filter::Emit(()) }
}

fn pragma(lexer: &mut Lexer<Token>) -> Filter<()> {
    let first = lexer.slice()[1..].split_whitespace().next().unwrap_or("");
    if first.eq_ignore_ascii_case("IF") { Filter::Emit(()) } else { Filter::Skip }
}

/// The tokens, and the starts of the comments that only look like assertions.
pub fn tokenize(text: &str) -> (Vec<Spanned<Token>>, Vec<Range<usize>>) {
    let mut scanner =
        Scanner { text, tokens: Vec::new(), in_header: false, in_configuration: false, in_globals: false };
    let has_regions = text.as_bytes().windows(10).any(|window| window.eq_ignore_ascii_case(b"END_REGION"));
    let mut lexer = Token::lexer(text);
    let mut assertion_end = None;
    while let Some(token) = lexer.next() {
        let (token, span) = (token.unwrap_or(Token::Stray), lexer.span());
        if let Some(end) = assertion_end.take_if(|end| *end <= span.start) {
            scanner.tokens.push((end, Token::EndAssert, end));
        }
        if token == Token::Assert {
            assertion_end = Some(span.end + rest_of_line(lexer.remainder()).len());
        }
        if token == Token::Word(Word::Name) {
            let upper = lexer.slice().to_ascii_uppercase();
            if scanner.starts_free_text(&upper, lexer.remainder(), has_regions) {
                lexer.bump(rest_of_line(lexer.remainder()).len());
                continue;
            }
            if scanner.takes_word(&upper, (span.start, span.end), lexer.remainder()) {
                continue;
            }
        }
        scanner.push((span.start, token, span.end));
    }
    scanner.tokens.extend(assertion_end.map(|end| (end, Token::EndAssert, end)));
    (scanner.tokens, lexer.extras)
}

struct Scanner<'t> {
    text: &'t str,
    tokens: Vec<Spanned<Token>>,
    /// Between the keyword that opens a unit and its first declaration or statement.
    in_header: bool,
    /// Of a configuration, only the global variables are read.
    in_configuration: bool,
    in_globals: bool,
}

impl Scanner<'_> {
    fn previous(&self) -> Option<Token> {
        self.tokens.last().map(|token| token.1)
    }

    /// Whether the rest of the line is a title or the like.
    fn starts_free_text(&self, upper: &str, rest: &str, has_regions: bool) -> bool {
        let rest = rest.trim_start_matches([' ', '\t']);
        let after_name = self.in_header && self.previous() == Some(Token::Word(Word::Name));
        match upper {
            "TITLE" => after_name && rest.starts_with('='),
            "AUTHOR" | "FAMILY" | "NAME" | "VERSION" => after_name && rest.starts_with(':') && !rest.starts_with(":="),
            "KNOW_HOW_PROTECT" | "NON_RETAIN" | "READ_ONLY" | "UNLINKED" => after_name,
            "REGION" => {
                use Word::{Begin, Do, Else, EndCase, EndFor, EndIf, EndRepeat, EndVar, EndWhile, Repeat, Then};
                let starts_statement = match self.previous() {
                    Some(Token::Word(word)) => {
                        [Begin, Do, Else, EndCase, EndFor, EndIf, EndRepeat, EndVar, EndWhile, Repeat, Then]
                            .contains(&word)
                    }
                    other => matches!(other, Some(Token::Semicolon | Token::Colon | Token::EndAssert)),
                };
                has_regions && starts_statement && !rest.starts_with([':', '.'])
            }
            _ => false,
        }
    }

    /// Deals with a word that is a keyword only where it stands.
    fn takes_word(&mut self, upper: &str, (start, end): (usize, usize), rest: &str) -> bool {
        let qualifies = matches!(self.previous(), Some(Token::Word(Word::Var(_)) | Token::Constant))
            && !rest.trim_start().starts_with([':', ',']);
        let outside_units =
            matches!(self.previous(), None | Some(Token::Word(Word::EndUnit(_) | Word::EndType | Word::EndDataBlock)))
                || self.in_globals;
        match upper {
            "CONSTANT" if qualifies => self.push((start, Token::Constant, end)),
            "RETAIN" | "NON_RETAIN" | "PERSISTENT" | "DB_SPECIFIC" if qualifies => {}
            "CONFIGURATION" if outside_units && self.text[end..].to_ascii_uppercase().contains("END_CONFIGURATION") => {
                self.in_configuration = true;
            }
            "END_CONFIGURATION" if self.in_configuration => self.in_configuration = false,
            "END_REGION" => {}
            _ => return false,
        }
        true
    }

    fn push(&mut self, (start, token, end): Spanned<Token>) {
        let after_globals = self.previous() == Some(Token::Word(Word::EndVar));
        self.in_globals = token == Token::Word(Word::Var(Storage::Global)) || (self.in_globals && !after_globals);
        if self.in_configuration && !self.in_globals {
            return;
        }
        match token {
            Token::Word(Word::Unit(_) | Word::Type | Word::DataBlock) => self.in_header = true,
            Token::Word(Word::Name) | Token::Colon => {}
            _ => self.in_header = false,
        }
        // The `;` after a structure is optional.
        if let Some(&(_, Token::Word(Word::EndStruct), at)) = self.tokens.last()
            && !matches!(token, Token::Semicolon | Token::Becomes)
        {
            self.tokens.push((at, Token::Semicolon, at));
        }
        self.tokens.push((start, token, end));
    }
}

/// Blocks, brackets and chained operators that may enclose one place. It bounds every recursion over a tree.
pub const MAX_NESTING: usize = 2_000;

pub fn first_too_deep(tokens: &[Spanned<Token>]) -> Option<Spanned<Token>> {
    use Word::*;
    // The depth at which each open block or bracket began.
    let mut open: Vec<usize> = Vec::new();
    let mut depth = 0;
    tokens.iter().copied().find(|(_, token, _)| {
        match token {
            Token::OpenParen | Token::OpenBracket | Token::Word(If | Case | For | While | Repeat | Struct) => {
                depth += 1;
                open.push(depth);
            }
            Token::CloseParen | Token::CloseBracket => depth = open.pop().unwrap_or(0),
            Token::Word(EndIf | EndCase | EndFor | EndWhile | EndRepeat | EndStruct) => {
                open.pop();
                depth = open.last().copied().unwrap_or(0);
            }
            Token::Comma | Token::Semicolon | Token::EndAssert | Token::Word(Then) => {
                depth = open.last().copied().unwrap_or(0);
            }
            Token::Word(Not | Or(_) | Xor | And(_) | Times(_) | To)
            | Token::Dot
            | Token::Caret
            | Token::Becomes
            | Token::Implies
            | Token::Power
            | Token::Plus
            | Token::Minus
            | Token::Equality(_)
            | Token::Order(_) => depth += 1,
            _ => {}
        }
        depth > MAX_NESTING
    })
}
