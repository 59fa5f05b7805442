//! Arithmetic terms, built through linear forms so that `x + 1 <= y` and `y - x > 0` are one term.

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::SmallVec;

use super::{Number, Op, Relation, Sort, Term};

/// A constant plus multiples of terms that are neither constants nor sums.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Linear {
    /// Sorted by term, with no term twice and no zero coefficient.
    monomials: SmallVec<[(Term, Number); 2]>,
    constant: Number,
}

impl From<Term> for Linear {
    fn from(term: Term) -> Linear {
        Linear::sum([(term, Number::ONE)], Number::ZERO)
    }
}

impl Linear {
    /// The sum of any numeric terms, each times its factor, and a constant.
    pub fn sum(parts: impl IntoIterator<Item = (Term, Number)>, mut constant: Number) -> Linear {
        let mut monomials = SmallVec::<[(Term, Number); 2]>::new();
        for (term, factor) in parts {
            match term.op() {
                Op::Sum { coefficients, constant: own } => {
                    constant = constant + own * &factor;
                    monomials.extend(term.args().iter().zip(coefficients).map(|(arg, own)| (*arg, own * &factor)));
                }
                _ => match term.as_number() {
                    Some(number) => constant = constant + number * factor,
                    None => monomials.push((term, factor)),
                },
            }
        }
        monomials.sort_by_key(|(term, _)| *term);
        monomials.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                kept.1 = &kept.1 + &later.1;
            }
            same
        });
        monomials.retain(|(_, coefficient)| !coefficient.is_zero());
        Linear { monomials, constant }
    }

    pub fn monomials(&self) -> &[(Term, Number)] {
        &self.monomials
    }

    pub fn constant(&self) -> &Number {
        &self.constant
    }

    pub fn coefficient(&self, term: Term) -> Number {
        self.monomials.iter().find(|(own, _)| *own == term).map_or(Number::ZERO, |(_, own)| own.clone())
    }

    pub fn plus_constant(mut self, constant: &Number) -> Linear {
        self.constant = self.constant + constant;
        self
    }

    /// `self + factor * other`.
    pub fn plus_multiple(&self, factor: &Number, other: &Linear) -> Linear {
        let scaled = other.monomials.iter().map(|(term, coefficient)| (*term, coefficient * factor));
        Linear::sum(self.monomials.iter().cloned().chain(scaled), &self.constant + factor * &other.constant)
    }

    pub fn scaled(&self, factor: &Number) -> Linear {
        Linear::sum([], Number::ZERO).plus_multiple(factor, self)
    }

    pub fn to_term(&self) -> Term {
        match &self.monomials[..] {
            [] => Term::number(self.constant.clone()),
            [(term, coefficient)] if coefficient.is_one() && self.constant.is_zero() => *term,
            monomials => {
                let integral = self.constant.is_integer()
                    && monomials.iter().all(|(term, coefficient)| term.sort() == Sort::Int && coefficient.is_integer());
                let args: SmallVec<[Term; 4]> = monomials.iter().map(|(term, _)| *term).collect();
                let coefficients = monomials.iter().map(|(_, coefficient)| coefficient.clone()).collect();
                let op = Op::Sum { coefficients, constant: self.constant.clone() };
                Term::intern(op, &args, if integral { Sort::Int } else { Sort::Real })
            }
        }
    }

    /// `self relation 0`, in the normal form of `Op::Compare`.
    pub fn compare_to_zero(mut self, relation: Relation) -> Term {
        let Some((_, leading)) = self.monomials.first() else {
            return Term::bool(relation.holds(&self.constant, &Number::ZERO));
        };
        let flipped = leading.is_negative();
        let unit = self.monomials.iter().fold(Number::ZERO, |gcd, (_, coefficient)| gcd.gcd(coefficient));
        let unit = if flipped { -unit } else { unit };
        let bound = -std::mem::replace(&mut self.constant, Number::ZERO) / &unit;
        for (_, coefficient) in &mut self.monomials {
            *coefficient = &*coefficient / &unit;
        }
        let (relation, negated) = match relation {
            Relation::Less if flipped => (Relation::AtMost, true),
            Relation::AtMost if flipped => (Relation::Less, true),
            _ => (relation, false),
        };
        let argument = self.to_term();
        let (relation, bound) = match relation {
            _ if argument.sort() == Sort::Real => (relation, bound),
            Relation::Equal if !bound.is_integer() => return Term::bool(false),
            Relation::Less => (Relation::AtMost, bound.ceil() - Number::ONE),
            _ => (relation, bound.floor()),
        };
        Term::intern(Op::Compare(relation, bound), &[argument], Sort::Bool).negated_if(negated)
    }
}

impl Term {
    pub fn compare(self, relation: Relation, other: Term) -> Term {
        if let (Some(left), Some(right)) = (self.as_number(), other.as_number()) {
            return Term::bool(relation.holds(left, right));
        }
        Linear::sum([(self, Number::ONE), (other, -Number::ONE)], Number::ZERO).compare_to_zero(relation)
    }

    pub fn less_than(self, other: Term) -> Term {
        self.compare(Relation::Less, other)
    }

    pub fn at_most(self, other: Term) -> Term {
        self.compare(Relation::AtMost, other)
    }

    pub fn scaled(self, factor: Number) -> Term {
        Linear::sum([(self, factor)], Number::ZERO).to_term()
    }

    pub fn quotient(self, divisor: Term) -> Term {
        match divisor.as_number() {
            Some(zero) if zero.is_zero() => divisor,
            Some(number) => self.scaled(Number::ONE / number),
            None => Term::intern(Op::Quotient, &[self, divisor], Sort::Real),
        }
    }

    pub fn div_euclid(self, divisor: Term) -> Term {
        match (self.as_number(), divisor.as_number()) {
            (_, Some(zero)) if zero.is_zero() => divisor,
            (Some(dividend), Some(divisor)) => Term::number(dividend.div_euclid(divisor)),
            (_, Some(unit)) if unit.abs().is_one() => self.scaled(unit.clone()),
            _ => Term::intern(Op::Div, &[self, divisor], Sort::Int),
        }
    }

    pub fn rem_euclid(self, divisor: Term) -> Term {
        match (self.as_number(), divisor.as_number()) {
            (_, Some(zero)) if zero.is_zero() => self,
            (Some(dividend), Some(divisor)) => Term::number(dividend.rem_euclid(divisor)),
            (_, Some(unit)) if unit.abs().is_one() => Term::number(0),
            _ => Term::intern(Op::Mod, &[self, divisor], Sort::Int),
        }
    }

    pub fn floor(self) -> Term {
        match self.as_number() {
            Some(number) => Term::number(number.floor()),
            None if self.sort() == Sort::Int => self,
            None => Term::intern(Op::Floor, &[self], Sort::Int),
        }
    }

    /// The formula that says that this number is an integer.
    pub fn is_integer(self) -> Term {
        self.equals(self.floor())
    }
}

impl Add for Term {
    type Output = Term;
    fn add(self, other: Term) -> Term {
        Linear::sum([(self, Number::ONE), (other, Number::ONE)], Number::ZERO).to_term()
    }
}

impl Sub for Term {
    type Output = Term;
    fn sub(self, other: Term) -> Term {
        Linear::sum([(self, Number::ONE), (other, -Number::ONE)], Number::ZERO).to_term()
    }
}

impl Neg for Term {
    type Output = Term;
    fn neg(self) -> Term {
        self.scaled(-Number::ONE)
    }
}

impl Mul for Term {
    type Output = Term;
    fn mul(self, other: Term) -> Term {
        match (self.as_number(), other.as_number()) {
            (Some(factor), _) => other.scaled(factor.clone()),
            (_, Some(factor)) => self.scaled(factor.clone()),
            _ => Term::intern(Op::Product, &[self.min(other), self.max(other)], self.sort().join(other.sort())),
        }
    }
}
