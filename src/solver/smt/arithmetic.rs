//! Encoding arithmetic. A product or a division stays linear whenever one operand has few values.

use super::cases::Cases;
use super::encoder::{Encoded, Encoder};
use crate::ir::{Number, Op, Relation, Sort, Term};
use crate::solver::yices::Expr;

/// An operand with at most this many values is split into cases rather than left to the nonlinear solver.
const MOST_SPLITS: usize = 1024;

impl Encoder {
    pub fn compare(&mut self, argument: Term, relation: Relation, bound: &Number, frame: usize) -> Expr {
        // Relating two lists of cases directly is linear in their lengths; their sum would be quadratic.
        if let (Op::Sum { coefficients, .. }, &[left, right]) = (argument.op(), argument.args())
            && let (Encoded::Cases(left), Encoded::Cases(right)) = (self.encode(left, frame), self.encode(right, frame))
        {
            let test = |a: &Number, b: &Number| relation.holds(&(&coefficients[0] * a + &coefficients[1] * b), bound);
            return left.related(&self.yices, &right, test);
        }
        match self.encode(argument, frame) {
            Encoded::Cases(cases) => cases.satisfies(&self.yices, |value| relation.holds(value, bound)),
            Encoded::Plain(expr) => self.yices.compare(expr, relation, self.yices.number(bound)),
        }
    }

    pub fn sum(&mut self, args: &[Term], coefficients: &[Number], constant: &Number, frame: usize) -> Encoded {
        let parts: Vec<Encoded> = args.iter().map(|arg| self.encode(*arg, frame)).collect();
        let as_cases =
            parts.iter().zip(coefficients).try_fold(Cases::constant(constant.clone()), |sum, (part, factor)| {
                let Encoded::Cases(cases) = part else { return None };
                sum.combine(&self.yices, cases, |sum, value| sum + factor * value)
            });
        if let Some(cases) = as_cases {
            return Encoded::Cases(cases);
        }
        let mut terms = vec![self.yices.number(constant)];
        for (part, factor) in parts.iter().zip(coefficients) {
            let plain = self.flatten(part);
            terms.push(self.yices.scaled(plain, factor));
        }
        Encoded::Plain(self.yices.sum(&terms))
    }

    pub fn floor(&mut self, argument: Term, frame: usize) -> Encoded {
        match self.encode(argument, frame) {
            Encoded::Cases(cases) => Encoded::Cases(cases.map(&self.yices, Number::floor)),
            Encoded::Plain(expr) => {
                let one = self.yices.number(&Number::ONE);
                Encoded::Plain(self.integer_quotient(expr, one, one))
            }
        }
    }

    /// A product, quotient, `Div` or `Mod`.
    pub fn binary(&mut self, op: &Op, left: Term, right: Term, frame: usize) -> Encoded {
        let (first, second) = (self.encode(left, frame), self.encode(right, frame));
        if let (Encoded::Cases(first), Encoded::Cases(second)) = (&first, &second) {
            let folded = |a: &Number, b: &Number| {
                let result = Term::apply(op, &[Term::number(a.clone()), Term::number(b.clone())]);
                result.as_number().expect("constants fold").clone()
            };
            if let Some(cases) = first.combine(&self.yices, second, folded) {
                return Encoded::Cases(cases);
            }
        }
        let split = match self.split(right, &second) {
            Some(cases) => Some((&first, cases)),
            None if *op == Op::Product => self.split(left, &first).map(|cases| (&second, cases)),
            None => None,
        };
        Encoded::Plain(match split {
            Some((other, cases)) => {
                let (other, yices) = (self.flatten(other), self.yices.clone());
                cases.choose(&yices, |value| self.by_constant(op, other, value))
            }
            None => {
                let (first, second) = (self.flatten(&first), self.flatten(&second));
                self.nonlinear(op, first, second)
            }
        })
    }

    fn split(&mut self, term: Term, encoded: &Encoded) -> Option<Cases> {
        match encoded {
            Encoded::Cases(cases) => Some(cases.clone()),
            Encoded::Plain(expr) => {
                let values = term.bounds().integers(MOST_SPLITS).filter(|_| term.sort() == Sort::Int)?;
                let case = |value| (self.yices.eq(*expr, self.yices.number(&value)), value);
                Some(Cases::merge(&self.yices, values.map(case).map(|(holds, value)| (value, holds)).collect()))
            }
        }
    }

    fn by_constant(&mut self, op: &Op, left: Expr, right: &Number) -> Expr {
        match op {
            Op::Product => self.yices.scaled(left, right),
            Op::Mod if right.is_zero() => left,
            _ if right.is_zero() => self.yices.number(right),
            Op::Quotient => self.yices.scaled(left, &(Number::ONE / right)),
            _ => self.division(op, left, self.yices.number(right), self.yices.number(&right.abs())),
        }
    }

    fn nonlinear(&mut self, op: &Op, left: Expr, right: Expr) -> Expr {
        self.theories.nonlinear = true;
        let yices = self.yices.clone();
        let zero = yices.number(&Number::ZERO);
        match op {
            Op::Product => yices.product(left, right),
            Op::Quotient => {
                let quotient = self.plain_unknown(Sort::Real);
                let exact = yices.eq(yices.product(quotient, right), left);
                self.axioms.push(yices.ite(yices.eq(right, zero), yices.eq(quotient, zero), exact));
                quotient
            }
            _ => {
                let size =
                    yices.ite(yices.compare(right, Relation::Less, zero), yices.scaled(right, &-Number::ONE), right);
                self.division(op, left, right, size)
            }
        }
    }

    /// `Div` or `Mod`, where `size` is the divisor's absolute value.
    fn division(&mut self, op: &Op, dividend: Expr, divisor: Expr, size: Expr) -> Expr {
        let quotient = self.integer_quotient(dividend, divisor, size);
        if *op == Op::Div { quotient } else { self.remainder(dividend, divisor, quotient) }
    }

    fn remainder(&self, dividend: Expr, divisor: Expr, quotient: Expr) -> Expr {
        self.yices.sum(&[dividend, self.yices.scaled(self.yices.product(divisor, quotient), &-Number::ONE)])
    }

    /// Defined by its remainder, since Yices's own operators differ between its solvers.
    fn integer_quotient(&mut self, dividend: Expr, divisor: Expr, size: Expr) -> Expr {
        if let Some(quotient) = self.quotients.get(&(dividend, divisor)) {
            return *quotient;
        }
        let quotient = self.plain_unknown(Sort::Int);
        let (yices, remainder) = (&self.yices, self.remainder(dividend, divisor, quotient));
        let zero = yices.number(&Number::ZERO);
        let fits = [yices.compare(zero, Relation::AtMost, remainder), yices.compare(remainder, Relation::Less, size)];
        self.axioms.push(yices.ite(yices.eq(divisor, zero), yices.eq(quotient, zero), yices.and(fits)));
        self.quotients.insert((dividend, divisor), quotient);
        quotient
    }
}
