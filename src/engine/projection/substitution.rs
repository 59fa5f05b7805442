//! Eliminates what linear arithmetic cannot: variables that are not numbers, and numbers inside a product or an index.
//!
//! Each replacement has the value in the model of what it replaces, so the literals stay true there.

use super::{Projector, unsupported};
use crate::ir::{Evaluator, Linear, Number, Op, OrderedMap, OrderedSet, Relation, Rewriter, Sort, Term};
use crate::solver::Stop;

/// Formulas with fewer such variables, or `None` if there are none.
pub(super) fn substitute(
    projector: &mut Projector,
    literals: &[Term],
    model: &mut Evaluator,
) -> Result<Option<Vec<Term>>, Stop> {
    let targets = targets(projector, literals);
    if targets.is_empty() {
        return Ok(None);
    }
    let mut rewriter = Rewriter::substitution();
    let mut formulas = literals.to_vec();
    if let Some((target, value)) = literals.iter().find_map(|literal| solved(*literal, &targets)) {
        rewriter.bind(target, value);
        if let Op::Var(var) | Op::Next(var) = target.op() {
            formulas.push(var.admits(value));
        }
    } else if let Some(array) = targets.iter().find(|target| is_array(**target)) {
        formulas.extend(fix_reads(*array, literals, model, |read, value| rewriter.bind(read, value))?);
    } else {
        for target in targets {
            if !(matches!(target.sort(), Sort::Opaque(_)) && drop_disequalities(target, &mut formulas)) {
                rewriter.bind(target, Term::constant(model.value(target)?));
            }
        }
    }
    Ok(Some(formulas.into_iter().map(|formula| rewriter.rewrite(formula)).collect()))
}

fn is_array(term: Term) -> bool {
    matches!(term.sort(), Sort::Array { .. })
}

fn mentions(term: Term, part: Term) -> bool {
    let mut found = false;
    Term::walk([term], |below| {
        found |= below == part;
        below > part
    });
    found
}

fn targets(projector: &mut Projector, literals: &[Term]) -> OrderedSet<Term> {
    let mut roots = Vec::new();
    Term::walk(literals.iter().copied(), |term| {
        let is_linear = match term.op() {
            Op::Not | Op::Compare(..) | Op::Sum { .. } | Op::Floor => true,
            Op::Div | Op::Mod => term.args()[1].as_number().is_some(),
            Op::Var(_) | Op::Next(_) => term.sort().is_numeric(),
            _ => false,
        };
        let is_open = projector.reads_eliminated(term);
        if is_open && !is_linear {
            roots.push(term);
        }
        is_open && is_linear
    });
    let mut targets = OrderedSet::default();
    Term::walk(roots, |term| {
        let is_open = projector.reads_eliminated(term);
        if is_open && term.args().is_empty() {
            targets.insert(term);
        }
        is_open
    });
    targets
}

/// A target and the term, not a constant, that the literal equates it with.
fn solved(literal: Term, targets: &OrderedSet<Term>) -> Option<(Term, Term)> {
    let usable = |(target, value): &(Term, Term)| {
        targets.contains(target)
            && value.as_value().is_none()
            && (target.sort() != Sort::Int || value.sort() == Sort::Int)
            && !mentions(*value, *target)
    };
    match (literal.op(), literal.args()) {
        (Op::Eq, &[left, right]) => [(left, right), (right, left)].into_iter().find(usable),
        (Op::Compare(Relation::Equal, bound), &[argument]) => {
            let zero = Linear::from(argument).plus_constant(&-bound);
            let isolate = |(term, coefficient): &(Term, Number)| {
                (*term, Linear::from(*term).plus_multiple(&(-Number::ONE / coefficient), &zero).to_term())
            };
            zero.monomials().iter().filter(|(term, _)| targets.contains(term)).map(isolate).find(usable)
        }
        _ => None,
    }
}

/// An opaque sort always has one more value, so a variable that need only differ from others can.
fn drop_disequalities(target: Term, formulas: &mut Vec<Term>) -> bool {
    let differs =
        |formula: Term| *formula.op() == Op::Not && *(!formula).op() == Op::Eq && (!formula).args().contains(&target);
    let only_differs = formulas.iter().all(|formula| differs(*formula) || !mentions(*formula, target));
    if only_differs {
        formulas.retain(|formula| !differs(*formula));
    }
    only_differs
}

/// Gives each read of `array` its value, and returns what keeps reads with different values apart.
fn fix_reads(
    array: Term,
    literals: &[Term],
    model: &mut Evaluator,
    mut bind: impl FnMut(Term, Term),
) -> Result<Vec<Term>, Stop> {
    let mut reads = OrderedMap::<Term, Vec<Term>>::default();
    Term::walk(literals.iter().copied(), |term| {
        let (mut base, mut indices) = (term, Vec::new());
        while let (Op::Select, &[inner, index]) = (base.op(), base.args()) {
            base = inner;
            indices.push(index);
        }
        if base == array && !is_array(term) {
            reads.insert(term, indices);
        }
        true
    });
    let mut apart = Vec::new();
    let mut without_reads = Rewriter::substitution();
    for (position, (read, indices)) in reads.iter().enumerate() {
        let value = model.value(*read)?;
        for (other, other_indices) in reads.iter().take(position) {
            if model.value(*other)? != value {
                apart.push(Term::any(indices.iter().zip(other_indices).map(|(own, other)| !own.equals(*other))));
            }
        }
        let value = Term::constant(value);
        without_reads.bind(*read, value);
        bind(*read, value);
    }
    if literals.iter().chain(&apart).any(|formula| mentions(without_reads.rewrite(*formula), array)) {
        return Err(unsupported());
    }
    Ok(apart)
}
