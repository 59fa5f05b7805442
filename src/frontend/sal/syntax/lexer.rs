//! Tokens, and the two facts about them that the grammar cannot see: which numerals form a decimal, and which `;` ends
//! a declaration. Error recovery resumes only at those, so a broken module is never read as declarations.

use logos::Logos;

use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::frontend::limits::{MAX_DIGITS, too_deep, too_many_digits};
use crate::frontend::parsing::Spanned;

/// Brackets, and operators chained within them, that may enclose one place. It bounds every recursion over a tree.
pub const MAX_NESTING: usize = 10_000;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\r\f]+")]
#[logos(skip(r"%[^\n\r]*", allow_greedy = true))]
#[rustfmt::skip]
pub enum Token {
    #[regex(r"[A-Za-z][A-Za-z0-9_?]*|_[A-Za-z0-9_?]+", |lexer| word(lexer.slice()))]
    #[regex(r"[$&@^~][$&@^~*+/<=>'`\x22-]*", |_| Word::Name)]
    Word(Word),
    #[regex("[0-9]+|0[xX][0-9a-fA-F]+|0[bB][01]+")] Numeral,
    #[regex(r#""([^"\\]|\\.)*""#)] String,
    #[token("(")] OpenParen, #[token(")")] CloseParen,
    #[token("[")] OpenBracket, #[token("]")] CloseBracket,
    #[token("{")] OpenBrace, #[token("}")] CloseBrace,
    #[token("[#")] OpenRecordType, #[token("#]")] CloseRecordType,
    #[token("(#")] OpenRecord, #[token("#)")] CloseRecord,
    #[token(".")] Dot, #[token("..")] Dots, #[token(",")] Comma, #[token(":")] Colon, #[token(";")] Semicolon,
    #[token("!")] Bang, #[token("'")] Prime, #[token("|")] Bar, #[token("||")] Parallel, #[token("[]")] Choice,
    #[token("|-")] Turnstile, #[token(":=")] Becomes, #[token("=")] Equal, #[token("/=")] Unequal,
    #[token("<")] Less, #[token("<=")] AtMost, #[token(">")] Greater, #[token(">=")] AtLeast,
    #[token("=>")] Implies, #[token("<=>")] Iff, #[token("+")] Plus, #[token("-")] Minus, #[token("*")] Star,
    #[token("/")] Slash, #[token("->")] Arrow, #[token("-->")] LongArrow,
    Decimal,
    /// A `;` outside every module body.
    Stop,
    Stray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Word {
    Name, Array, Begin, Context, Datatype, Definition, Else, Elsif, End, Endif, Exists, Forall, Global, If, Implements,
    Importing, In, InitPred, Initialization, Input, Lambda, Let, Local, Module, Observe, Of, Output, Rename, Ringset,
    Scalarset, StateType, Then, Theorem, To, TransPred, Transition, Type, With, And, Or, Not, Xor, Div, Mod, Unused,
}

#[rustfmt::skip]
fn word(text: &str) -> Word {
    use Word::*;
    match text {
        "AND" | "and" => return And, "OR" | "or" => return Or, "NOT" | "not" => return Not,
        "XOR" | "xor" => return Xor, "DIV" | "div" => return Div, "MOD" | "mod" => return Mod,
        _ => {}
    }
    let mut buffer = [0; "INITIALIZATION".len()];
    let Some(upper) = buffer.get_mut(..text.len()) else { return Name };
    upper.copy_from_slice(text.as_bytes());
    upper.make_ascii_uppercase();
    match &*upper {
        b"ARRAY" => Array, b"BEGIN" => Begin, b"CONTEXT" => Context, b"DATATYPE" => Datatype,
        b"DEFINITION" => Definition, b"ELSE" => Else, b"ELSIF" => Elsif, b"END" => End, b"ENDIF" => Endif,
        b"EXISTS" => Exists, b"FORALL" => Forall, b"GLOBAL" => Global, b"IF" => If, b"IMPLEMENTS" => Implements,
        b"IMPORTING" => Importing, b"IN" => In, b"INIT_PRED" => InitPred, b"INITIALIZATION" => Initialization,
        b"INPUT" => Input, b"LAMBDA" => Lambda, b"LET" => Let, b"LOCAL" => Local, b"MODULE" => Module,
        b"OBSERVE" => Observe, b"OF" => Of, b"OUTPUT" => Output, b"RENAME" => Rename, b"RINGSET" => Ringset,
        b"SCALARSET" => Scalarset, b"STATE_TYPE" => StateType, b"THEN" => Then, b"TO" => To,
        b"TRANS_PRED" => TransPred, b"TRANSITION" => Transition, b"TYPE" => Type, b"WITH" => With,
        b"THEOREM" | b"LEMMA" | b"CLAIM" | b"OBLIGATION" => Theorem,
        b"PREFIX" | b"SUFFIX" => Unused,
        _ => Name,
    }
}

pub fn tokenize(file: FileId, text: &str) -> Result<Vec<Spanned<Token>>, Diagnostic> {
    let mut tokens: Vec<Spanned<Token>> = Vec::with_capacity(text.len() / 4);
    let mut blocks = 0usize;
    let mut nesting = Nesting::default();
    for (token, range) in Token::lexer(text).spanned() {
        let mut token = token.unwrap_or(Token::Stray);
        if nesting.after(token) > MAX_NESTING {
            return Err(too_deep(Span::new(file, range), MAX_NESTING).help("name parts of it with constants"));
        }
        let mut start = range.start;
        match token {
            Token::Word(Word::Begin | Word::Datatype) => blocks += 1,
            Token::Word(Word::End) => blocks = blocks.saturating_sub(1),
            Token::Word(Word::Module | Word::Theorem) => blocks = 1,
            Token::Semicolon if blocks <= 1 => token = Token::Stop,
            Token::Numeral if range.len() > MAX_DIGITS => return Err(too_many_digits(Span::new(file, range))),
            Token::Numeral => {
                if let [.., (_, before, _), (whole, Token::Numeral, _), (_, Token::Dot, _)] = tokens[..]
                    && before != Token::Dot
                {
                    tokens.truncate(tokens.len() - 2);
                    (start, token) = (whole, Token::Decimal);
                }
            }
            _ => {}
        }
        // An error may end inside a character.
        let end = (range.end..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
        tokens.push((start, token, end));
    }
    Ok(tokens)
}

/// An estimate of how deep the tree will be at the current token.
#[derive(Default)]
struct Nesting {
    depth: usize,
    /// The depth at which the current operator chain began.
    floor: usize,
    /// The depth and the floor outside each open bracket.
    open: Vec<(usize, usize)>,
}

impl Nesting {
    fn after(&mut self, token: Token) -> usize {
        use Token as T;
        match token {
            T::OpenParen | T::OpenBracket | T::OpenBrace | T::OpenRecord | T::OpenRecordType => self.enter(),
            T::Word(Word::If | Word::Begin | Word::Datatype) => self.enter(),
            T::CloseParen | T::CloseBracket | T::CloseBrace | T::CloseRecord | T::CloseRecordType => self.leave(),
            T::Word(Word::Endif | Word::End) => self.leave(),
            T::Comma | T::Semicolon | T::LongArrow | T::Word(Word::Then | Word::Elsif) => self.depth = self.floor,
            // Their bodies go on past commas.
            T::Word(Word::Let | Word::Rename | Word::Local | Word::Output) => {
                self.depth += 1;
                self.floor = self.depth;
            }
            T::Word(Word::Module | Word::Theorem | Word::Type) => *self = Self::default(),
            T::Word(Word::Name) | T::Numeral | T::Prime | T::Colon | T::Stray => {}
            _ => self.depth += 1,
        }
        if token == T::Semicolon && self.open.len() <= 1 {
            (self.depth, self.floor) = (0, 0);
        }
        self.depth
    }

    fn enter(&mut self) {
        self.depth += 1;
        self.open.push((self.depth, self.floor));
        self.floor = self.depth;
    }

    fn leave(&mut self) {
        (self.depth, self.floor) = self.open.pop().unwrap_or_default();
    }
}
