//! Evaluating terms over many rounds at once, when every number is a linear function of the round.
//!
//! A term is *even* over some rounds if it is a number that is linear in the round, or else constant. Its values in
//! the first and the last round then give all the others. Agreeing at both ends is not enough: `x /= 5` does.

use std::borrow::Cow;
use std::ops::Range;

use super::{EvalError, Evaluator, Map, Number, Op, Relation, Role, State, System, Term};

/// Past this many ranges the terms count as irregular, which bounds the cost of any stretch.
const MOST_RANGES: usize = 256;

/// A state and, for terms that read it, the next one.
pub type Reading<'a> = (Cow<'a, State>, Option<Cow<'a, State>>);

/// Cuts `0..rounds` into ranges over each of which all of `terms` are even.
/// In what `at` gives for a round, every variable but the defined ones must be even.
pub fn even_ranges<'a>(
    system: &System,
    terms: &[Term],
    rounds: usize,
    at: impl Fn(usize) -> Result<Reading<'a>, EvalError>,
) -> Result<Vec<Range<usize>>, EvalError> {
    let mut ranges = Vec::new();
    let mut from = 0;
    while from < rounds {
        if ranges.len() == MOST_RANGES {
            return Err(EvalError::Irregular);
        }
        let first = at(from)?;
        let (mut even_to, mut uneven_to, mut tried) = (from, rounds, rounds - 1);
        while even_to + 1 < uneven_to {
            let last = at(tried)?;
            let ends = [&first, &last].map(|(state, next)| Evaluator::new(state, next.as_deref()));
            let mut sweep = Sweep { system, ends, length: Number::from(tried - from), even: Map::default() };
            *(if sweep.all_even(terms)? { &mut even_to } else { &mut uneven_to }) = tried;
            tried = even_to.midpoint(uneven_to);
        }
        ranges.push(from..even_to + 1);
        from = even_to + 1;
    }
    Ok(ranges)
}

struct Sweep<'a> {
    system: &'a System,
    ends: [Evaluator<'a>; 2],
    /// The last round less the first.
    length: Number,
    even: Map<Term, bool>,
}

impl Sweep<'_> {
    fn all_even(&mut self, terms: &[Term]) -> Result<bool, EvalError> {
        terms.iter().try_fold(true, |all, term| Ok(all && self.is_even(*term)?))
    }

    fn is_constant(&mut self, term: Term) -> Result<bool, EvalError> {
        Ok(self.is_even(term)? && self.ends_agree(term)?)
    }

    fn ends_agree(&mut self, term: Term) -> Result<bool, EvalError> {
        Ok(self.ends[0].value(term)? == self.ends[1].value(term)?)
    }

    fn is_even(&mut self, term: Term) -> Result<bool, EvalError> {
        if let Some(even) = self.even.get(&term) {
            return Ok(*even);
        }
        let even = self.decide(term)?;
        self.even.insert(term, even);
        Ok(even)
    }

    fn decide(&mut self, term: Term) -> Result<bool, EvalError> {
        let args = term.args();
        Ok(match term.op() {
            Op::Var(var) | Op::Next(var) => match self.system.role(*var) {
                Some(Role::Defined(value)) => self.is_even(if term.has_next() { value.primed() } else { value })?,
                _ => true,
            },
            Op::Const(_) | Op::Not | Op::Sum { .. } => self.all_even(args)?,
            op @ (Op::And | Op::Or) => {
                for arg in args {
                    if self.ends[0].holds(*arg) == Ok(*op == Op::Or) && self.is_even(*arg)? {
                        return Ok(true);
                    }
                }
                self.all_even(args)?
            }
            Op::Ite => {
                let branch = if self.ends[0].holds(args[0])? { args[1] } else { args[2] };
                self.all_even(&[args[0], branch])?
            }
            Op::Compare(Relation::Equal, bound) => {
                let [first, last] = self.numbers(args[0])?;
                first.cmp(bound) == last.cmp(bound) && self.is_even(args[0])?
            }
            Op::Compare(..) | Op::Floor => self.ends_agree(term)? && self.is_even(args[0])?,
            Op::Product => self.all_even(args)? && (self.ends_agree(args[0])? || self.ends_agree(args[1])?),
            Op::Quotient => self.is_even(args[0])? && self.is_constant(args[1])?,
            Op::Div | Op::Mod => self.is_even(args[0])? && self.is_constant(args[1])? && self.divides_evenly(args)?,
            Op::Forall(bound) => {
                let reads = term.current_vars().into_iter().filter(|var| var != bound).map(Term::var);
                let mut reads = reads.chain(term.next_vars().into_iter().map(Term::next));
                reads.try_fold(true, |all, read| Ok::<_, EvalError>(all && self.is_constant(read)?))?
            }
            Op::Temporal(..) => return Err(EvalError::Temporal),
            _ => args.iter().try_fold(true, |all, arg| Ok::<_, EvalError>(all && self.is_constant(*arg)?))?,
        })
    }

    fn numbers(&mut self, term: Term) -> Result<[Number; 2], EvalError> {
        Ok([self.ends[0].number(term)?, self.ends[1].number(term)?])
    }

    /// Whether the quotient or the remainder of a linear dividend by a constant divisor is constant.
    fn divides_evenly(&mut self, args: &[Term]) -> Result<bool, EvalError> {
        let ([first, last], divisor) = (self.numbers(args[0])?, self.ends[0].number(args[1])?);
        Ok(divisor.is_zero()
            || first.div_euclid(&divisor) == last.div_euclid(&divisor)
            || ((last - first) / &self.length / divisor).is_integer())
    }
}
