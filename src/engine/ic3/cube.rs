//! Sets of states as conjunctions of literals. A lemma is the negation of a cube.
//!
//! An equation on a quantity is kept as its two bounds, so that generalisation can drop either.

use std::rc::Rc;

use crate::ir::{Linear, Number, Op, Relation, Sort, Term};

const FEW_VALUES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cube {
    /// Sorted by subject. None implies another.
    literals: Rc<[Term]>,
    /// One bit for each subject, to refute most inclusions at once.
    signature: u64,
}

/// Whether a number has too many values to learn about them one by one.
pub(super) fn is_wide(subject: Term) -> bool {
    subject.sort() == Sort::Real || subject.bounds().integers(FEW_VALUES).is_none()
}

/// For two literals with one subject.
fn implies(premise: Term, conclusion: Term) -> bool {
    let (own, other) = (premise.atom(), conclusion.atom());
    let signs = (own == premise, other == conclusion);
    match (own.op(), other.op()) {
        _ if own == other => premise == conclusion,
        (Op::Eq, Op::Eq) => signs == (true, false),
        (Op::Compare(Relation::Equal, point), Op::Compare(relation, bound)) => {
            signs.0 && relation.holds(point, bound) == signs.1
        }
        (Op::Compare(relation, bound), Op::Compare(Relation::Equal, point)) => {
            !signs.1 && relation.holds(point, bound) != signs.0
        }
        (Op::Compare(own_relation, own_bound), Op::Compare(relation, bound)) => {
            signs.0 == signs.1 && ((own_bound, own_relation) < (bound, relation)) == signs.0
        }
        _ => false,
    }
}

/// The bounds that make up a numeric equation, or else the literal itself.
pub(super) fn split(literal: Term) -> impl Iterator<Item = Term> {
    let ends = match (literal.op(), literal.args()) {
        (Op::Compare(Relation::Equal, point), &[argument]) if *argument.op() != Op::Mod => {
            let constant = Term::number(point.clone());
            [Some(constant.at_most(argument)), Some(argument.at_most(constant))]
        }
        _ => [Some(literal), None],
    };
    ends.into_iter().flatten()
}

/// Whether the ranges of its variables make the literal true.
fn is_trivial(literal: Term) -> bool {
    let Op::Compare(relation, bound) = literal.atom().op() else { return literal.is_true() };
    let range = literal.subject().bounds();
    match relation {
        Relation::Equal => literal.atom() != literal && !range.contains(bound),
        _ if literal.atom() == literal => range.high.as_ref().is_some_and(|high| relation.holds(high, bound)),
        _ => range.low.as_ref().is_some_and(|low| !relation.holds(low, bound)),
    }
}

impl Cube {
    pub fn new(literals: impl IntoIterator<Item = Term>) -> Cube {
        let mut literals: Vec<Term> = literals.into_iter().filter(|literal| !is_trivial(*literal)).collect();
        literals.sort_unstable_by_key(|literal| (literal.subject(), *literal));
        literals.dedup();
        let groups = literals.chunk_by(|a, b| a.subject() == b.subject());
        Cube::of_sorted(groups.flat_map(|group| {
            group.iter().copied().filter(|own| !group.iter().any(|other| other != own && implies(*other, *own)))
        }))
    }

    fn of_sorted(literals: impl Iterator<Item = Term>) -> Cube {
        let literals: Rc<[Term]> = literals.collect();
        let signature = literals.iter().fold(0, |bits, literal| bits | 1 << (literal.subject().id() % 64));
        Cube { literals, signature }
    }

    pub fn literals(&self) -> &[Term] {
        &self.literals
    }

    pub fn len(&self) -> usize {
        self.literals.len()
    }

    pub fn filter(&self, mut keep: impl FnMut(Term) -> bool) -> Cube {
        Cube::of_sorted(self.literals.iter().copied().filter(|literal| keep(*literal)))
    }

    pub fn replacing(&self, old: &[Term], new: impl IntoIterator<Item = Term>) -> Cube {
        Cube::new(self.literals.iter().copied().filter(|literal| !old.contains(literal)).chain(new))
    }

    /// Whether each state of `other` plainly lies in this cube.
    pub fn includes(&self, other: &Cube) -> bool {
        let mut rest = other.literals();
        self.signature & !other.signature == 0
            && self.literals.iter().all(|own| {
                let wanted = own.subject();
                rest = &rest[rest.iter().take_while(|literal| literal.subject() < wanted).count()..];
                rest.iter().take_while(|literal| literal.subject() == wanted).any(|literal| implies(*literal, *own))
            })
    }

    pub fn bounds(&self) -> impl Iterator<Item = (Term, Bound)> {
        self.literals.iter().filter_map(|literal| Some((*literal, Bound::of(*literal)?)))
    }

    /// The formula that excludes the cube, with opposite bounds joined into equations again.
    pub fn lemma(&self) -> Term {
        let joined = |group: &[Term]| match (
            group,
            group.iter().filter_map(|literal| Bound::of(*literal)).collect::<Vec<_>>().as_slice(),
        ) {
            ([_, _], [one, other]) if one.is_opposite_of(other) => one.sum.clone().compare_to_zero(Relation::Equal),
            _ => Term::all(group.iter().copied()),
        };
        let groups = self.literals.chunk_by(|a, b| a.subject() == b.subject());
        Term::any(groups.flat_map(|group| joined(group).conjuncts()).map(|literal| !literal))
    }
}

/// Says that `sum` is negative or, unless the bound is strict, zero. A bound on integers is never strict.
#[derive(Clone, Debug)]
pub(super) struct Bound {
    pub sum: Linear,
    pub strict: bool,
}

impl Bound {
    pub fn of(literal: Term) -> Option<Bound> {
        let atom = literal.atom();
        let Op::Compare(relation @ (Relation::Less | Relation::AtMost), bound) = atom.op() else { return None };
        let (argument, strict) = (atom.args()[0], *relation == Relation::Less);
        let sum = Linear::from(argument).plus_constant(&-bound);
        Some(match sum.scaled(&-Number::ONE) {
            _ if atom == literal => Bound { sum, strict },
            sum if argument.sort() == Sort::Int => Bound { sum: sum.plus_constant(&Number::ONE), strict: false },
            sum => Bound { sum, strict: !strict },
        })
    }

    pub fn literal(&self) -> Term {
        self.sum.clone().compare_to_zero(if self.strict { Relation::Less } else { Relation::AtMost })
    }

    /// What follows from this bound and a positive multiple of another.
    pub fn plus(&self, factor: &Number, other: &Bound) -> Bound {
        Bound { sum: self.sum.plus_multiple(factor, &other.sum), strict: self.strict || other.strict }
    }

    pub fn loosened(&self, slack: &Number) -> Bound {
        Bound { sum: self.sum.clone().plus_constant(&-slack), strict: self.strict }
    }

    fn is_opposite_of(&self, other: &Bound) -> bool {
        !self.strict && !other.strict && self.sum == other.sum.scaled(&-Number::ONE)
    }
}
