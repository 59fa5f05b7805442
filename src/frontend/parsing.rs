//! What the parsers share: operator precedence, and the wording of what was expected.
//!
//! A grammar reads operands and operators as a flat chain, which keeps its tables small and lets a loose prefix start
//! any operand. `Chain` folds that into a tree.

use crate::diagnostic::Span;

/// A tree with prefix and infix operators. A higher level binds tighter.
pub trait Tree: Sized {
    type Prefix;
    type Infix;
    /// The loosest operator that the operand of `prefix` takes in.
    fn prefix_level(prefix: &Self::Prefix) -> u8;
    /// The operator's level, and the loosest operator that its right operand takes in.
    fn infix_levels(infix: &Self::Infix) -> (u8, u8);
    fn prefixed(prefix: Self::Prefix, span: Span, operand: Self) -> Self;
    fn infixed(infix: Self::Infix, left: Self, right: Self) -> Self;
}

enum Waiting<T: Tree> {
    Prefix(T::Prefix, Span),
    Infix(T, T::Infix),
}

/// The operators that still wait for their right operand.
pub struct Chain<T: Tree>(Vec<(u8, Waiting<T>)>);

impl<T: Tree> Chain<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn prefix(mut self, prefix: T::Prefix, span: Span) -> Self {
        self.0.push((T::prefix_level(&prefix), Waiting::Prefix(prefix, span)));
        self
    }

    pub fn infix(mut self, operand: T, infix: T::Infix) -> Self {
        let (level, right_level) = T::infix_levels(&infix);
        let left = self.fold(operand, level);
        self.0.push((right_level, Waiting::Infix(left, infix)));
        self
    }

    pub fn finish(mut self, operand: T) -> T {
        self.fold(operand, 0)
    }

    fn fold(&mut self, mut operand: T, level: u8) -> T {
        while let Some((_, waiting)) = self.0.pop_if(|(takes, _)| *takes > level) {
            operand = match waiting {
                Waiting::Prefix(prefix, span) => T::prefixed(prefix, span, operand),
                Waiting::Infix(left, infix) => T::infixed(infix, left, operand),
            };
        }
        operand
    }
}

/// The offset of the token that the parser refused, or `None` at the end, and the tokens that could have stood there.
pub fn refusal<T>(error: lalrpop_util::ParseError<usize, T, std::convert::Infallible>) -> (Option<usize>, Vec<String>) {
    use lalrpop_util::ParseError::*;
    let (offset, expected) = match error {
        UnrecognizedToken { token, expected } => (Some(token.0), expected),
        UnrecognizedEof { expected, .. } => (None, expected),
        ExtraToken { token } => (Some(token.0), Vec::new()),
        InvalidToken { location } => (Some(location), Vec::new()),
    };
    (offset, expected.iter().map(|token| token.trim_matches('"').to_owned()).collect())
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
