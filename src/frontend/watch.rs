//! Expressions over the variables of a system as traces name them, in the operators that Lustre and ST share.
//!
//! They read one state, so they have no memory and no calls. Arithmetic is exact: it never wraps.

use super::Lowered;
use super::limits::too_deep;
use super::operator::Binary::{self, *};
use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::ir::{Float, Leaf, Notation, Number, Shape, Sign, Sort, System, Term, Value};

/// From the weakest to the strongest. A spelling stands before those that begin it.
const LEVELS: [&[(&str, Binary)]; 7] = [
    &[("=>", Implies), ("-->", Implies)],
    &[("or", Or)],
    &[("xor", Xor)],
    &[("and", And), ("&", And)],
    &[("<>", Unequal), ("<=", AtMost), (">=", AtLeast), ("=", Equal), ("<", Less), (">", Greater)],
    &[("+", Add), ("-", Subtract)],
    &[("*", Multiply), ("/", Divide), ("div", Div), ("mod", Mod)],
];
const MAX_NESTING: usize = 200;

/// The language's `Div` and `Mod` on integers.
type Division = fn(Binary, Term, Term) -> Term;

type Fallible<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy)]
enum Operand<'a> {
    Value(Term, Option<Notation>),
    /// A literal or an element of an enumeration. What stands beside it gives its type.
    Word(&'a str),
}

struct Parser<'a> {
    text: &'a str,
    file: FileId,
    at: usize,
    leaves: Vec<Leaf<'a>>,
    depth: usize,
    divide: Division,
}

pub fn expression(sources: &mut Sources, system: &System, text: &str, divide: Division) -> Lowered<Shape> {
    let file = sources.add("<command line>", text);
    let mut parser = Parser { text, file, at: 0, leaves: system.leaves(), depth: 0, divide };
    parser.whole().map_err(|error| vec![*error])
}

fn is_word_letter(c: char) -> bool {
    c.is_alphanumeric() || "_#.".contains(c)
}

impl<'a> Parser<'a> {
    fn whole(&mut self) -> Fallible<Shape> {
        let operand = self.level(0)?;
        if !self.rest().is_empty() {
            return Err(self.error(self.at..self.text.len(), "expected an operator").into());
        }
        Ok(match operand {
            Operand::Value(term, Some(notation)) => Shape::Noted(term, notation),
            Operand::Value(term, None) => Shape::Scalar(term),
            word => Shape::Scalar(self.number(word, 0).or_else(|_| self.truth(word, 0))?),
        })
    }

    fn error(&self, range: std::ops::Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Span::new(self.file, range), message)
    }

    fn rest(&mut self) -> &'a str {
        self.at = self.text.len() - self.text[self.at..].trim_start().len();
        &self.text[self.at..]
    }

    /// Whether the text goes on with `token`, in any letter case, and not with a longer word.
    fn sees(&self, token: &str) -> bool {
        let rest = &self.text[self.at..];
        rest.get(..token.len()).is_some_and(|start| start.eq_ignore_ascii_case(token))
            && !(token.ends_with(is_word_letter) && rest[token.len()..].starts_with(is_word_letter))
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest();
        let is_implication = token.len() == 1 && LEVELS[0].iter().any(|(arrow, _)| self.sees(arrow));
        let taken = self.sees(token) && !is_implication;
        self.at += if taken { token.len() } else { 0 };
        taken
    }

    fn level(&mut self, level: usize) -> Fallible<Operand<'a>> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        self.rest();
        let start = self.at;
        let mut left = self.level(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(spelling, _)| self.take(spelling)) {
            let right = self.level(if level == 0 { 0 } else { level + 1 })?;
            left = Operand::Value(self.apply(*operator, left, right, start)?, None);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Fallible<Operand<'a>> {
        let (rest, start) = (self.rest(), self.at);
        let named = self.leaves.iter().filter(|leaf| self.sees(&leaf.name));
        if let Some(leaf) = named.max_by_key(|leaf| (leaf.name.len(), rest.starts_with(&leaf.name))) {
            self.at += leaf.name.len();
            return match *leaf.shape {
                Shape::Scalar(term) | Shape::Variant { tag: term, .. } => Ok(Operand::Value(term, None)),
                Shape::Noted(term, notation) => Ok(Operand::Value(term, Some(notation))),
                Shape::Parts(_) => unreachable!("a leaf has no parts"),
            };
        }
        let signed = usize::from(rest.starts_with('-') && rest[1..].starts_with(|c: char| c.is_ascii_digit()));
        let word = &rest[..rest[signed..].find(|c| !is_word_letter(c)).map_or(rest.len(), |length| signed + length)];
        if !word.is_empty() && !word.eq_ignore_ascii_case("not") {
            self.at += word.len();
            return Ok(Operand::Word(word));
        }
        self.depth += 1;
        let operand = if self.depth > MAX_NESTING {
            return Err(too_deep(Span::new(self.file, start..start), MAX_NESTING).into());
        } else if self.take("not") {
            self.operand().and_then(|inner| Ok(Operand::Value(!self.truth(inner, start)?, None)))?
        } else if self.take("-") {
            self.operand().and_then(|inner| Ok(Operand::Value(-self.number(inner, start)?, None)))?
        } else if self.take("(") {
            let inner = self.level(0)?;
            self.take(")")
                .then_some(inner)
                .ok_or_else(|| self.error(start..self.at, "this parenthesis is not closed"))?
        } else {
            return Err(self.error(start..self.text.len(), "expected a variable or a value").into());
        };
        self.depth -= 1;
        Ok(operand)
    }

    fn apply(&self, operator: Binary, left: Operand, right: Operand, start: usize) -> Fallible<Term> {
        if operator.is_logical() {
            return Ok(operator.exactly(self.truth(left, start)?, self.truth(right, start)?));
        } else if let Some(compared) = compare_alike(operator, left, right) {
            return Ok(compared);
        }
        let (a, b) = (self.number(left, start)?, self.number(right, start)?);
        Ok(match operator {
            Divide if a.sort().join(b.sort()) == Sort::Int => (self.divide)(Div, a, b),
            Div | Mod => (self.divide)(operator, a.floor(), b.floor()),
            _ => operator.exactly(a, b),
        })
    }

    fn truth(&self, operand: Operand, start: usize) -> Fallible<Term> {
        match operand {
            Operand::Value(term, _) if term.sort() == Sort::Bool => Ok(term),
            Operand::Word(word) if word.eq_ignore_ascii_case("true") => Ok(Term::bool(true)),
            Operand::Word(word) if word.eq_ignore_ascii_case("false") => Ok(Term::bool(false)),
            _ => Err(self.mistyped(operand, start, "a truth value")),
        }
    }

    fn number(&self, operand: Operand, start: usize) -> Fallible<Term> {
        let number = match operand {
            Operand::Word(word) => Number::read(word).map(Term::number),
            Operand::Value(term, notation) => match (term.sort(), notation) {
                (Sort::Int | Sort::Real, _) => Some(term),
                (Sort::Bits(_), Some(Notation::Float)) => None,
                (Sort::Bits(_), Some(Notation::Decimal(Sign::Signed) | Notation::Duration)) => {
                    Some(term.to_integer(Sign::Signed))
                }
                (Sort::Bits(_), _) => Some(term.to_integer(Sign::Unsigned)),
                // A number that takes only a few values is held as an enumeration of them.
                (Sort::Enum(sort), _) => {
                    sort.elements().iter().enumerate().try_fold(Term::number(0), |rest, (at, name)| {
                        Some(term.equals(Term::element(sort, at)).ite(Term::number(Number::read(name)?), rest))
                    })
                }
                _ => None,
            },
        };
        number.ok_or_else(|| self.mistyped(operand, start, "a number"))
    }

    fn mistyped(&self, operand: Operand, start: usize, wanted: &str) -> Box<Diagnostic> {
        Box::new(match operand {
            Operand::Word(word) if Number::read(word).is_none() => self
                .error(start..self.at, format!("`{word}` is no variable of the trace, and no value that fits here"))
                .suggest(word, self.leaves.iter().map(|leaf| leaf.name.as_str())),
            _ => self.error(start..self.at, format!("an operand here is not {wanted}")),
        })
    }
}

/// Compares two floats, or tests two values of one sort that is not numeric for equality.
fn compare_alike(operator: Binary, left: Operand, right: Operand) -> Option<Term> {
    let ((Operand::Value(typed, notation), _) | (_, Operand::Value(typed, notation))) = (left, right) else {
        return None;
    };
    let term = |operand| match operand {
        Operand::Value(term, own) => (term.sort() == typed.sort() && own == notation).then_some(term),
        Operand::Word(word) => Value::read(word, typed.sort(), notation).map(Term::constant),
    };
    let (a, b) = term(left).zip(term(right)).filter(|_| operator.is_comparison())?;
    if notation == Some(Notation::Float) {
        let float = if a.sort() == Sort::Bits(32) { Float::SINGLE } else { Float::DOUBLE };
        let (a, b) = if matches!(operator, Greater | AtLeast) { (b, a) } else { (a, b) };
        return Some(match operator {
            Less | Greater => float.less(a, b),
            AtMost | AtLeast => float.at_most(a, b),
            _ => float.equal(a, b).negated_if(operator == Unequal),
        });
    }
    matches!(operator, Equal | Unequal).then(|| operator.exactly(a, b))
}
