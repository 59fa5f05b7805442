//! Tokens. Some comments are statements (`--%PROPERTY`), so one that only looks like those is never dropped in silence.

use logos::Logos;

use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::frontend::parsing::Spanned;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\r\f]+")]
#[rustfmt::skip]
pub enum Token {
    #[regex("[A-Za-z_~][A-Za-z0-9_~]*")] Name,
    #[regex("[0-9]+")] Integer,
    #[regex(r"[0-9]+(\.[0-9]*([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)")] Decimal,
    #[regex(r#""[^"\n]*""#)] String,
    #[token("and")] And, #[token("assert")] Assert, #[token("bool")] Bool, #[token("const")] Const,
    #[token("div")] Div, #[token("else")] Else, #[token("enum")] Enum, #[token("false")] False,
    #[token("function")] Function, #[token("if")] If, #[token("int")] Int, #[token("let")] Let, #[token("mod")] Mod,
    #[token("node")] Node, #[token("not")] Not, #[token("of")] Of, #[token("or")] Or, #[token("pre")] Pre,
    #[token("real")] Real, #[token("returns")] Returns, #[token("struct")] Struct, #[token("subrange")] Subrange,
    #[token("tel")] Tel, #[token("then")] Then, #[token("true")] True, #[token("type")] Type, #[token("var")] Var,
    #[token("xor")] Xor,
    #[token("(")] OpenParen, #[token(")")] CloseParen, #[token("[")] OpenBracket, #[token("]")] CloseBracket,
    #[token("{")] OpenBrace, #[token("}")] CloseBrace, #[token(".")] Dot, #[token(",")] Comma, #[token(":")] Colon,
    #[token(";")] Semicolon, #[token(":=")] Becomes, #[token("=")] Equal, #[token("<>")] Unequal, #[token("<")] Less,
    #[token("<=")] AtMost, #[token(">")] Greater, #[token(">=")] AtLeast, #[token("=>")] Implies,
    #[token("->")] Arrow, #[token("+")] Plus, #[token("-")] Minus, #[token("*")] Star, #[token("/")] Slash,
    #[token("^")] Hat,
    #[token("--")] LineComment,
    #[token("(*")] #[token("/*")] BlockComment,
    Property, Main, Imported, Stray,
}

pub fn tokenize(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<Spanned<Token>> {
    let mut lexer = Token::lexer(text);
    let mut tokens = Vec::with_capacity(text.len() / 8);
    while let Some(token) = lexer.next() {
        let (start, rest) = (lexer.span().start, lexer.remainder());
        let span = |length: usize| Span::new(file, start..start + 2 + length);
        let token = token.unwrap_or(Token::Stray);
        if matches!(token, Token::LineComment | Token::BlockComment) && is_contract(rest) {
            let error = Diagnostic::error(span(1), "contracts are not supported");
            diagnostics.push(error.help("write assumptions with `assert`, and guarantees with `--%PROPERTY`"));
        }
        let (token, length) = match token {
            Token::LineComment => line_comment(rest).unwrap_or_else(|length| {
                let warning = Diagnostic::warning(span(length), "this annotation is not known, and is ignored");
                diagnostics.push(warning.suggest(&rest[1..length], ["PROPERTY", "MAIN"]));
                (None, line_length(rest))
            }),
            Token::BlockComment => {
                let close = if lexer.slice() == "(*" { "*)" } else { "*/" };
                let end = rest.find(close).map(|at| at + close.len());
                diagnostics.extend(end.is_none().then(|| Diagnostic::error(span(0), "this comment is never closed")));
                (None, end.unwrap_or(rest.len()))
            }
            token => (Some(token), 0),
        };
        lexer.bump(length);
        tokens.extend(token.map(|token| (start, token, lexer.span().end)));
    }
    mark_contextual_keywords(text, &mut tokens);
    tokens
}

fn is_contract(comment: &str) -> bool {
    ["@contract", "@assume", "@guarantee", "@requires", "@ensures"].iter().any(|start| comment.starts_with(start))
}

fn line_length(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

/// The token that the text behind a `--` makes, and how much of the text goes with it.
/// An error is the length of an annotation that is not known.
fn line_comment(rest: &str) -> Result<(Option<Token>, usize), usize> {
    let Some(marked) = rest.strip_prefix(['%', '!']) else { return Ok((None, line_length(rest))) };
    let length = marked.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(marked.len());
    match marked[..length].to_ascii_uppercase().as_str() {
        "PROPERTY" => Ok((Some(Token::Property), 1 + length)),
        "MAIN" => Ok((Some(Token::Main), 1 + length)),
        // Lists of names for other tools' analyses, which may go on over several lines.
        "IVC" | "REALIZABLE" => {
            let in_list = |letter: char| letter.is_alphanumeric() || letter.is_whitespace() || "_~,".contains(letter);
            let after = marked.trim_start_matches(in_list).strip_prefix(';');
            Ok((None, after.map_or(line_length(rest), |after| rest.len() - after.len())))
        }
        _ if length > 0 && rest.starts_with('%') => Err(1 + length),
        _ => Ok((None, line_length(rest))),
    }
}

/// `check` and `imported` are keywords of Kind 2 and names in JKind.
fn mark_contextual_keywords(text: &str, tokens: &mut [Spanned<Token>]) {
    use Token::*;
    let mut in_body = false;
    for at in 1..tokens.len().saturating_sub(1) {
        let (before, (start, _, end), after) = (tokens[at - 1].1, tokens[at], tokens[at + 1].1);
        in_body = before == Let || in_body && before != Tel;
        match (before, &text[start..end], after) {
            (Node | Function, "imported", Name) => tokens[at].1 = Imported,
            (_, _, Equal | Comma) => {}
            (Let | Semicolon | Main, "check", _) if in_body => tokens[at].1 = Property,
            _ => {}
        }
    }
}
