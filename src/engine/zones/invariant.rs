//! A union of locations with their constraints, as a conjunction of lemmas `location => constraint`.
//!
//! The locations form a decision tree. A lemma that several values of a variable share is stated once for all of
//! them, and a variable that makes no difference to it is left out.

use crate::engine::cone::values_of;
use crate::ir::{OrderedMap, OrderedSet, Term, Value, Var};

/// The states with these values of the control variables, where given, that satisfy the constraints.
pub(super) struct Part<'a> {
    pub values: &'a [Option<Value>],
    pub constraints: Vec<Term>,
}

/// Formulas whose conjunction is the union of the parts.
pub(super) fn lemmas(vars: &[Var], parts: &[Part]) -> Vec<Term> {
    below(vars, 0, &parts.iter().collect::<Vec<_>>()).into_iter().collect()
}

fn below(vars: &[Var], at: usize, parts: &[&Part]) -> OrderedSet<Term> {
    let Some(var) = vars.get(at).filter(|_| !parts.is_empty()) else { return union(parts) };
    if parts.iter().all(|part| part.values[at].is_none()) {
        return below(vars, at + 1, parts);
    }
    let values = values_of(*var, usize::MAX).unwrap_or_default();
    let mut cases = OrderedMap::<Term, Vec<bool>>::default();
    for (position, value) in values.iter().enumerate() {
        let matching = parts.iter().filter(|part| part.values[at].as_ref().is_none_or(|own| own == value));
        for lemma in below(vars, at + 1, &matching.copied().collect::<Vec<_>>()) {
            cases.entry(lemma).or_insert_with(|| vec![false; values.len()])[position] = true;
        }
    }
    let impossible = cases.get(&Term::bool(false)).cloned().unwrap_or_else(|| vec![false; values.len()]);
    let lemma = |(lemma, applies): (Term, Vec<bool>)| {
        let with = |wanted: bool| {
            let positions =
                (0..values.len()).filter(|at| applies[*at] == wanted && (lemma.is_false() || !impossible[*at]));
            positions.map(|at| Term::var(*var).equals(Term::constant(values[at].clone()))).collect::<Vec<_>>()
        };
        let (inside, outside) = (with(true), with(false));
        lemma | if inside.len() <= outside.len() { !Term::any(inside) } else { Term::any(outside) }
    };
    cases.into_iter().map(lemma).collect()
}

/// What all the parts say, and then that one of them holds.
fn union(parts: &[&Part]) -> OrderedSet<Term> {
    let everywhere = |constraint: &Term| parts.iter().all(|part| part.constraints.contains(constraint));
    let mut lemmas: OrderedSet<Term> =
        parts.iter().take(1).flat_map(|part| part.constraints.clone()).filter(everywhere).collect();
    let rests =
        parts.iter().map(|part| Term::all(part.constraints.iter().copied().filter(|own| !lemmas.contains(own))));
    let some_part = Term::any(rests);
    lemmas.extend(some_part.conjuncts());
    lemmas
}
