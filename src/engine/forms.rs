//! The linear forms behind a model's conditional expressions, from which engines guess what to bound.

use crate::ir::{Linear, Op, OrderedSet, Sort, Term};

/// Conditionals inside sums multiply.
const MOST_BRANCHES: usize = 12;

/// Some of the values that a number takes, one for each way through its conditionals.
pub fn branches(number: Term) -> OrderedSet<Term> {
    let mut found = OrderedSet::default();
    let mut seen = OrderedSet::from_iter([number]);
    for at in 0..4 * MOST_BRANCHES {
        let Some(&term) = seen.get_index(at).filter(|_| found.len() < MOST_BRANCHES) else { break };
        let form = Linear::from(term);
        match form.monomials().iter().find(|(part, _)| *part.op() == Op::Ite) {
            Some((choice, factor)) => {
                seen.extend(choice.args()[1..].iter().map(|branch| term + (*branch - *choice).scaled(factor.clone())));
            }
            None => _ = found.insert(term),
        }
    }
    found
}

/// The branches of a conditional.
pub fn outcomes(value: Term) -> impl Iterator<Item = Term> {
    let (mut found, mut pending) = (OrderedSet::default(), vec![value]);
    while let Some(term) = pending.pop() {
        if found.insert(term) && *term.op() == Op::Ite {
            pending.extend(&term.args()[1..]);
        }
    }
    found.into_iter().filter(|term| *term.op() != Op::Ite && term.sort() != Sort::Bool)
}

/// The comparisons that a comparison becomes on some ways through its conditionals.
pub fn plain_tests(test: Term) -> Vec<Term> {
    match test.op() {
        Op::Compare(..) => branches(test.args()[0]).into_iter().map(|form| Term::apply(test.op(), &[form])).collect(),
        _ => Vec::new(),
    }
}

/// The same formula with each next value read in the current state.
pub fn unprimed(formula: Term) -> Term {
    formula.rewrite(|term| match term.op() {
        Op::Next(var) => Some(Term::var(*var)),
        _ => (!term.has_next()).then_some(term),
    })
}
