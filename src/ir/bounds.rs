//! Closed intervals, and the bounds that follow for a term from the ranges of its variables.

use super::{BitsOp, Linear, Number, Op, Relation, Sort, Term, Word};

/// A missing end is infinite. The interval is empty if the ends cross.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: Option<Number>,
    pub high: Option<Number>,
}

impl Interval {
    pub const ALL: Interval = Interval { low: None, high: None };

    pub fn new(low: impl Into<Number>, high: impl Into<Number>) -> Interval {
        Interval { low: Some(low.into()), high: Some(high.into()) }
    }

    pub fn ends(&self) -> Option<(&Number, &Number)> {
        self.low.as_ref().zip(self.high.as_ref())
    }

    pub fn contains(&self, number: &Number) -> bool {
        self.low.as_ref().is_none_or(|low| low <= number) && self.high.as_ref().is_none_or(|high| number <= high)
    }

    pub fn includes(&self, other: &Interval) -> bool {
        self.hull(other) == *self
    }

    pub fn integer_count(&self) -> Option<Number> {
        self.ends().map(|(low, high)| (high.floor() - low.ceil() + Number::ONE).max(Number::ZERO))
    }

    /// The integers inside, if there are at most `limit`.
    pub fn integers(&self, limit: usize) -> Option<impl DoubleEndedIterator<Item = Number> + use<>> {
        let count = self.integer_count()?.to_usize().filter(|count| *count <= limit)?;
        let first = self.low.as_ref()?.ceil();
        Some((0..count).map(move |offset| &first + Number::from(offset)))
    }

    /// The nearest number inside.
    pub fn clamp(&self, number: Number) -> Number {
        let raised = self.low.clone().filter(|low| *low > number).unwrap_or(number);
        self.high.clone().filter(|high| *high < raised).unwrap_or(raised)
    }

    /// The formula that says that `term` lies inside.
    pub fn holds_of(&self, term: Term) -> Term {
        let above = self.low.iter().map(|low| Term::number(low.clone()).at_most(term));
        Term::all(above.chain(self.high.iter().map(|high| term.at_most(Term::number(high.clone())))))
    }

    pub fn hull(&self, other: &Interval) -> Interval {
        self.combine(other, |a, b| a.min(b).clone(), |a, b| a.max(b).clone())
    }

    fn combine(
        &self,
        other: &Interval,
        low: fn(&Number, &Number) -> Number,
        high: fn(&Number, &Number) -> Number,
    ) -> Self {
        Interval {
            low: self.low.as_ref().zip(other.low.as_ref()).map(|(a, b)| low(a, b)),
            high: self.high.as_ref().zip(other.high.as_ref()).map(|(a, b)| high(a, b)),
        }
    }

    fn map(&self, monotone: impl Fn(&Number) -> Number, decreasing: bool) -> Interval {
        let (low, high) = (self.low.as_ref().map(&monotone), self.high.as_ref().map(&monotone));
        if decreasing { Interval { low: high, high: low } } else { Interval { low, high } }
    }

    fn magnitude(&self) -> Option<Number> {
        self.ends().map(|(low, high)| low.abs().max(high.abs()))
    }

    /// A branch of an `Ite`, narrowed by an integer test that shares terms with it, as in a minimum or a wrap-around.
    fn of_branch(ite: &[Term], taken: bool) -> Interval {
        let branch = ite[if taken { 1 } else { 2 }];
        let mut bounds = branch.bounds().clone();
        let (Op::Compare(Relation::AtMost, limit), &[tested]) = (ite[0].op(), ite[0].args()) else { return bounds };
        if tested.sort() != Sort::Int || branch.as_value().is_some() {
            return bounds;
        }
        let side = if taken {
            Interval { low: None, high: Some(limit.clone()) }
        } else {
            Interval { low: Some(limit + &Number::ONE), high: None }
        };
        for sign in [Number::ONE, -Number::ONE] {
            let rest = Linear::sum([(branch, Number::ONE), (tested, -&sign)], Number::ZERO);
            let rest = Interval::of_sum(rest.monomials().iter().map(|(term, factor)| (*term, factor)), rest.constant());
            let implied = rest.plus_multiple(&side, &sign);
            bounds.low = bounds.low.into_iter().chain(implied.low).max();
            bounds.high = bounds.high.into_iter().chain(implied.high).min();
        }
        // A branch that is never taken would leave crossed ends, which the other rules do not expect.
        if bounds.ends().is_some_and(|(low, high)| low > high) { branch.bounds().clone() } else { bounds }
    }

    fn plus_multiple(&self, other: &Interval, factor: &Number) -> Interval {
        self.combine(&other.map(|end| end * factor, factor.is_negative()), |a, b| a + b, |a, b| a + b)
    }

    fn of_sum<'a>(monomials: impl Iterator<Item = (Term, &'a Number)>, constant: &Number) -> Interval {
        let start = Interval::new(constant.clone(), constant.clone());
        monomials.fold(start, |sum, (term, factor)| sum.plus_multiple(term.bounds(), factor))
    }

    pub(super) fn of(term: Term) -> Interval {
        let arg = |position: usize| term.args()[position].bounds();
        match term.op() {
            Op::Const(_) => term.as_number().map_or(Interval::ALL, |n| Interval::new(n.clone(), n.clone())),
            Op::Var(var) | Op::Next(var) => var.range().clone(),
            Op::Ite if is_never_low(term.args()[0]) => arg(2).clone(),
            Op::Ite => Interval::of_branch(term.args(), true).hull(&Interval::of_branch(term.args(), false)),
            Op::Sum { coefficients, constant } => {
                Interval::of_sum(term.args().iter().copied().zip(coefficients), constant)
            }
            Op::Product => arg(0).ends().zip(arg(1).ends()).map_or(Interval::ALL, |((a, b), (c, d))| {
                let corners = [a * c, a * d, b * c, b * d];
                Interval { low: corners.iter().min().cloned(), high: corners.iter().max().cloned() }
            }),
            Op::Div => match term.args()[1].as_number() {
                Some(divisor) => arg(0).map(|end| end.div_euclid(divisor), divisor.is_negative()),
                None => arg(0).magnitude().map_or(Interval::ALL, |most| Interval::new(-&most, most)),
            },
            Op::Mod => {
                let high = arg(1).magnitude().map(|most| most - Number::ONE);
                let remainders = Interval { low: Some(Number::ZERO), high };
                if arg(1).contains(&Number::ZERO) { remainders.hull(arg(0)) } else { remainders }
            }
            Op::Floor => arg(0).map(Number::floor, false),
            Op::Bits(BitsOp::ToInteger(sign)) => {
                let [least, greatest] = Word::extremes(term.args()[0].width(), *sign);
                Interval::new(least.to_number(*sign), greatest.to_number(*sign))
            }
            _ => Interval::ALL,
        }
    }
}

/// Whether `test` asks for a value below the range of its subject.
fn is_never_low(test: Term) -> bool {
    let Op::Compare(Relation::AtMost, limit) = test.op() else { return false };
    test.args()[0].bounds().low.as_ref().is_some_and(|low| low > limit)
}
