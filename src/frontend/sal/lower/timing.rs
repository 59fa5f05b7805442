//! Bounded and past operators. A bound that is a number is checked here; a symbolic one may give an empty window.

use super::value::Env;
use super::{Fallible, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::frontend::sal::tree::{Expr, Timing};
use crate::ir::{Sort, Term, Window};

impl Lowerer<'_> {
    pub(super) fn timed(&mut self, operator: Timing, bounds: &[Expr], operands: &[Expr], env: &Env) -> Fallible<Term> {
        let (amounts, clock) = bounds.split_at(bounds.len().min(1 + usize::from(operator.has_window())));
        let clock = clock.first().map(|clock| self.clock(clock, env)).transpose()?;
        let values = amounts.iter().map(|amount| self.amount(amount, clock.is_some(), env));
        let values = values.collect::<Fallible<Vec<_>>>()?;
        let window = match values[..] {
            [low, high] => Some(checked(Window { low, high, clock }, operator, amounts)?),
            _ => None,
        };
        let delay = values.first().copied().unwrap_or(Term::number(1));
        let operands = operands.iter().map(|operand| self.term(operand, env)).collect::<Fallible<Vec<_>>>()?;
        let first = operands[0];
        Ok(match (operator, window) {
            (Timing::Always, Some(window)) => first.always_within(window),
            (Timing::Eventually, Some(window)) => first.eventually_within(window),
            (Timing::Until, Some(window)) => first.until_within(operands[1], window),
            (Timing::Next | Timing::Always | Timing::Eventually | Timing::Until, _) => first.after(delay, clock),
            (Timing::Previous, _) => first.before(delay),
            (Timing::WeakPrevious, _) => !(!first).before(delay),
            (Timing::Historically, _) => first.historically(window),
            (Timing::Once, _) => first.once(window),
            (Timing::Since, _) => first.since(operands[1], window),
        })
    }

    fn clock(&mut self, written: &Expr, env: &Env) -> Fallible<Term> {
        let clock = self.term(written, env)?;
        if clock.is_temporal() || !clock.has_current() {
            let error = Diagnostic::error(written.span, "expected a clock: a number that the state gives");
            return Err(error.help("the bounds come first, and the clock last").into());
        }
        Ok(clock)
    }

    fn amount(&mut self, written: &Expr, is_time: bool, env: &Env) -> Fallible<Term> {
        let bound = self.term(written, env)?;
        let complaint = match bound.as_number() {
            _ if bound.has_current() || bound.has_next() || bound.is_temporal() => "a bound must be a constant".into(),
            Some(number) if number.is_negative() => format!("a bound cannot be negative, but this is {number}"),
            _ if !is_time && bound.sort() != Sort::Int => "a number of steps must be an integer".into(),
            _ => return Ok(bound),
        };
        Err(Diagnostic::error(written.span, complaint).into())
    }
}

fn checked(window: Window, operator: Timing, written: &[Expr]) -> Fallible<Window> {
    if let (Some(low), Some(high)) = (window.low.as_number(), window.high.as_number())
        && high < low
    {
        let message = format!("this window is empty: it runs from {low} to {high}");
        return Err(Diagnostic::error(written[0].span.to(written[1].span), message).into());
    }
    if operator.looks_back() && window.clock.is_some() && window.low != Term::number(0) {
        return Err(Diagnostic::error(written[0].span, "a window on past time must begin at 0").into());
    }
    Ok(window)
}
