//! What the printers of formulas share. They undo the IR's normal forms, so that a lemma reads as a person writes it.

use crate::ir::{Linear, Number, Term};

pub type Monomials = Vec<(Term, Number)>;

/// How tightly a text holds together, the loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    /// It runs on to the right, as a quantifier or Lustre's `if` does.
    Binder,
    Iff,
    Implies,
    Or,
    Xor,
    And,
    /// SAL's. Elsewhere `not` is a `Negation`.
    Not,
    Comparison,
    Sum,
    Product,
    Negation,
    Atom,
}

pub type Text = (String, Level);

/// A text as an operand that must bind tighter than `outer`.
pub fn enclose((text, own): Text, outer: Level) -> String {
    if own > outer { text } else { format!("({text})") }
}

/// `a - b + c`, from each part's magnitude and whether it is negative.
pub fn signed_sum(parts: impl IntoIterator<Item = (bool, String)>) -> String {
    let mut text = String::new();
    for (is_negative, part) in parts {
        let [plus, minus] = if text.is_empty() { ["", "-"] } else { [" + ", " - "] };
        text += if is_negative { minus } else { plus };
        text += &part;
    }
    text
}

/// The left and the right side of a comparison of `sum`: what has a negative factor moves to the right.
pub fn sides(sum: Term) -> (Monomials, Monomials) {
    let (left, right): (Monomials, Monomials) =
        Linear::from(sum).monomials().iter().cloned().partition(|(_, factor)| factor.is_positive());
    (left, right.into_iter().map(|(term, factor)| (term, -factor)).collect())
}

/// A clause as premises, which are the negations of the chosen literals, and at least one conclusion.
pub fn implication(literals: &[Term], is_premise: impl Fn(&Term) -> bool) -> (Vec<Term>, Vec<Term>) {
    let (mut chosen, mut conclusions): (Vec<Term>, Vec<Term>) = literals.iter().copied().partition(is_premise);
    if conclusions.is_empty() {
        conclusions.extend(chosen.pop());
    }
    (chosen.into_iter().map(|literal| !literal).collect(), conclusions)
}
