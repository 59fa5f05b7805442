//! Eliminates numbers from linear literals: Loos-Weispfenning for reals and Cooper for integers, each led by the model.
//!
//! A quotient by a constant, or a floor, of an eliminated variable is one more integer unknown, between two bounds.

use std::collections::BTreeSet;

use super::{Projector, unsupported};
use crate::ir::{EvalError, Evaluator, Linear, Number, Op, OrderedMap, Relation, Sort, Term};
use crate::solver::Stop;

/// Up to this many pairs of bounds, all are combined. That is exact, and does not order the bounds among themselves.
const MOST_PAIRS: usize = 9;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Is(Relation),
    NotZero,
    Integral,
}

/// A test of a sum against zero.
#[derive(Clone)]
struct Row {
    sum: Linear,
    test: Test,
}

pub(super) fn eliminate(
    projector: &mut Projector,
    literals: &[Term],
    model: &mut Evaluator,
) -> Result<Vec<Term>, Stop> {
    let mut rows = Rows { rows: Vec::new(), unknowns: OrderedMap::default(), turns: BTreeSet::new(), model };
    literals.iter().try_for_each(|literal| rows.add_literal(projector, *literal))?;
    while let Some(unknown) = rows.next_unknown() {
        rows.eliminate(unknown)?;
    }
    Ok(rows.rows.into_iter().flatten().map(Row::into_literal).collect())
}

impl Row {
    fn is_over_integers(&self) -> bool {
        self.sum.monomials().iter().all(|(term, _)| term.sort() == Sort::Int)
    }

    fn denominator(&self) -> Number {
        Number::common_denominator(self.sum.monomials().iter().map(|(_, factor)| factor).chain([self.sum.constant()]))
    }

    /// An inequality over integers, as one that is not strict and has coprime integer coefficients.
    fn tightened(self) -> Row {
        let unit = self.sum.monomials().iter().fold(Number::ZERO, |gcd, (_, factor)| gcd.gcd(factor));
        let sum = self.sum.scaled(&(Number::ONE / unit));
        let constant = sum.constant();
        let rounded =
            if self.test == Test::Is(Relation::Less) { constant.floor() + Number::ONE } else { constant.ceil() };
        let shift = rounded - constant;
        Row { sum: sum.plus_constant(&shift), test: Test::Is(Relation::AtMost) }
    }

    fn into_literal(self) -> Term {
        match self.test {
            Test::Is(relation) => self.sum.compare_to_zero(relation),
            Test::NotZero => !self.sum.compare_to_zero(Relation::Equal),
            Test::Integral => {
                let modulus = self.denominator();
                let reduce = |factor: &Number| (factor * &modulus).rem_euclid(&modulus);
                let monomials = self.sum.monomials().iter().map(|(term, factor)| (*term, reduce(factor)));
                let remainder = Term::number(reduce(&-self.sum.constant()));
                Linear::sum(monomials, Number::ZERO)
                    .to_term()
                    .rem_euclid(Term::number(modulus.clone()))
                    .equals(remainder)
            }
        }
    }
}

/// Reals go first, since an integer can only be eliminated well among integers. Equations go before the rest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    is_integer: bool,
    lacks_equation: bool,
    position: usize,
}

impl Turn {
    fn of(unknown: Term, position: usize, lacks_equation: bool) -> Turn {
        Turn { is_integer: unknown.sort() != Sort::Real, lacks_equation, position }
    }
}

struct Rows<'a, 'm> {
    /// A row that has been used up leaves a gap.
    rows: Vec<Option<Row>>,
    /// Each with the positions of the rows that mention it.
    unknowns: OrderedMap<Term, Vec<usize>>,
    turns: BTreeSet<Turn>,
    model: &'a mut Evaluator<'m>,
}

impl Rows<'_, '_> {
    fn add(&mut self, sum: Linear, test: Test) {
        for (term, _) in sum.monomials() {
            if let Some((position, _, rows)) = self.unknowns.get_full_mut(term) {
                rows.push(self.rows.len());
                self.turns.extend((test == Test::Is(Relation::Equal)).then(|| Turn::of(*term, position, false)));
            }
        }
        if !sum.monomials().is_empty() {
            self.rows.push(Some(Row { sum, test }));
        }
    }

    fn add_literal(&mut self, projector: &mut Projector, literal: Term) -> Result<(), Stop> {
        let atom = literal.atom();
        let Op::Compare(relation, bound) = atom.op() else { return Err(unsupported()) };
        let sum = self.linear(projector, atom.args()[0])?.plus_constant(&-bound);
        match relation {
            _ if atom == literal => self.add(sum, Test::Is(*relation)),
            Relation::Equal => self.add(sum, Test::NotZero),
            Relation::Less => self.add(sum.scaled(&-Number::ONE), Test::Is(Relation::AtMost)),
            Relation::AtMost => self.add(sum.scaled(&-Number::ONE), Test::Is(Relation::Less)),
        }
        Ok(())
    }

    /// The term as a sum of kept terms and unknowns.
    fn linear(&mut self, projector: &mut Projector, term: Term) -> Result<Linear, Stop> {
        let mut sum = Linear::from(term);
        for (part, factor) in sum.clone().monomials() {
            if !projector.reads_eliminated(*part) {
                continue;
            }
            if let (Op::Mod, &[dividend, divisor]) = (part.op(), part.args()) {
                let remainder = self.linear(projector, dividend - divisor * dividend.div_euclid(divisor))?;
                sum = sum.plus_multiple(&-factor, &Linear::from(*part)).plus_multiple(factor, &remainder);
            } else if !self.unknowns.contains_key(part) {
                self.turns.insert(Turn::of(*part, self.unknowns.len(), true));
                self.unknowns.insert(*part, Vec::new());
                self.bound(projector, *part)?;
            }
        }
        Ok(sum)
    }

    fn bound(&mut self, projector: &mut Projector, unknown: Term) -> Result<(), Stop> {
        let divisor = match unknown.op() {
            Op::Var(var) | Op::Next(var) => {
                let ends = var.range().holds_of(unknown).conjuncts();
                return ends.into_iter().try_for_each(|end| self.add_literal(projector, end));
            }
            Op::Floor => Number::ONE,
            _ => unknown.args()[1].as_number().ok_or_else(unsupported)?.clone(),
        };
        let remainder = self.linear(projector, unknown.args()[0])?.plus_multiple(&-&divisor, &Linear::from(unknown));
        self.add(remainder.scaled(&-Number::ONE), Test::Is(Relation::AtMost));
        self.add(remainder.plus_constant(&-divisor.abs()), Test::Is(Relation::Less));
        Ok(())
    }

    fn next_unknown(&mut self) -> Option<Term> {
        loop {
            let Turn { lacks_equation, position, .. } = self.turns.pop_first()?;
            let (unknown, rows) = self.unknowns.get_index(position)?;
            let mut rows = rows.iter().filter_map(|at| self.rows[*at].as_ref());
            if lacks_equation || rows.any(|row| row.test == Test::Is(Relation::Equal)) {
                self.turns.remove(&Turn::of(*unknown, position, true));
                return Some(*unknown);
            }
        }
    }

    fn value(&mut self, sum: &Linear) -> Result<Number, EvalError> {
        let add = |total, (term, factor): &(Term, Number)| Ok(total + factor * self.model.number(*term)?);
        sum.monomials().iter().try_fold(sum.constant().clone(), add)
    }

    fn eliminate(&mut self, unknown: Term) -> Result<(), EvalError> {
        let rows: Vec<Row> = self.unknowns[&unknown].iter().filter_map(|at| self.rows[*at].take()).collect();
        let is_integer = unknown.sort() == Sort::Int;
        let equations =
            rows.iter().filter(|row| row.test == Test::Is(Relation::Equal) && (!is_integer || row.is_over_integers()));
        if let Some(equation) =
            equations.min_by_key(|row| (row.sum.coefficient(unknown).abs(), row.sum.monomials().len()))
        {
            let zero = equation.sum.clone();
            self.solve(unknown, &zero, rows);
            return Ok(());
        }
        let has_side = |above: bool| {
            rows.iter().any(|row| match row.test {
                Test::Is(relation) => {
                    relation == Relation::Equal || row.sum.coefficient(unknown).is_positive() == above
                }
                _ => false,
            })
        };
        let (congruences, others): (Vec<Row>, Vec<Row>) =
            rows.iter().cloned().partition(|row| row.test == Test::Integral);
        let factors: Vec<Number> = congruences.iter().map(|row| row.sum.coefficient(unknown)).collect();
        let period = Number::common_denominator(&factors);
        let value = self.model.number(unknown)?;
        if !has_side(true) || !has_side(false) {
            self.solve(unknown, &Linear::from(unknown).plus_constant(&-value.rem_euclid(&period)), congruences);
        } else if is_integer && !rows.iter().all(Row::is_over_integers) {
            self.solve(unknown, &Linear::from(unknown).plus_constant(&-value), rows);
        } else {
            let bounds = others.into_iter().map(|row| self.as_bound(row, is_integer)).collect::<Result<_, _>>()?;
            self.eliminate_between(unknown, bounds, congruences, &period)?;
        }
        Ok(())
    }

    fn as_bound(&mut self, mut row: Row, over_integers: bool) -> Result<Row, EvalError> {
        if row.test == Test::NotZero {
            let sum = if self.value(&row.sum)?.is_negative() { row.sum } else { row.sum.scaled(&-Number::ONE) };
            row = Row { sum, test: Test::Is(Relation::Less) };
        }
        Ok(if over_integers { row.tightened() } else { row })
    }

    /// Puts into the rows the value of `unknown` that makes `zero` zero.
    fn solve(&mut self, unknown: Term, zero: &Linear, rows: Vec<Row>) {
        let zero = zero.scaled(&(Number::ONE / zero.coefficient(unknown)));
        let integral = Row { sum: Linear::from(unknown).plus_multiple(&-Number::ONE, &zero), test: Test::Integral };
        if unknown.sort() == Sort::Int && !integral.denominator().is_one() {
            self.add(integral.sum, Test::Integral);
        }
        for row in rows {
            self.add(row.sum.plus_multiple(&-row.sum.coefficient(unknown), &zero), row.test);
        }
    }

    /// The unknown has bounds on both sides. The congruences repeat with `period`.
    fn eliminate_between(
        &mut self,
        unknown: Term,
        bounds: Vec<Row>,
        congruences: Vec<Row>,
        period: &Number,
    ) -> Result<(), EvalError> {
        let (mut near, mut far): (Vec<Row>, Vec<Row>) =
            bounds.into_iter().partition(|row| row.sum.coefficient(unknown).is_negative());
        if near.len() > far.len() {
            std::mem::swap(&mut near, &mut far);
        }
        let weight = |row: &Row| row.sum.coefficient(unknown).abs();
        let is_unit = |side: &[Row]| side.iter().all(|row| weight(row).is_one());
        let is_dense = unknown.sort() == Sort::Real || (congruences.is_empty() && (is_unit(&near) || is_unit(&far)));
        let is_strict = |row: &Row| row.test == Test::Is(Relation::Less);
        if !is_dense || near.len() * far.len() > MOST_PAIRS {
            let rank = |row: &Row| Ok((-self.value(&row.sum)? / weight(row), !is_strict(row)));
            let ranks = near.iter().map(rank).collect::<Result<Vec<_>, EvalError>>()?;
            let closest = near.swap_remove((0..ranks.len()).min_by_key(|at| &ranks[*at]).unwrap_or(0));
            if unknown.sort() == Sort::Int {
                let slack = (-self.value(&closest.sum)?).rem_euclid(&(weight(&closest) * period));
                self.solve(unknown, &closest.sum.plus_constant(&slack), [near, far, congruences].concat());
                return Ok(());
            }
            for other in std::mem::replace(&mut near, vec![closest.clone()]) {
                let relation =
                    if is_strict(&other) && !is_strict(&closest) { Relation::Less } else { Relation::AtMost };
                self.add(
                    other.sum.plus_multiple(&-(weight(&other) / weight(&closest)), &closest.sum),
                    Test::Is(relation),
                );
            }
        }
        for (one, other) in near.iter().flat_map(|one| far.iter().map(move |other| (one, other))) {
            let relation = if is_strict(one) || is_strict(other) { Relation::Less } else { Relation::AtMost };
            self.add(one.sum.plus_multiple(&(weight(one) / weight(other)), &other.sum), Test::Is(relation));
        }
        Ok(())
    }
}
