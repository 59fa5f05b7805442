//! The limits that all languages share. `docs/limits.md` states them, with those of each language.
//!
//! A loop that the input can make long must spend from an `Allowance`, unless it makes terms, which count by
//! themselves.

use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{OrderedMap, System, Term, Var, effort};

/// In a literal, and the size of its exponent.
pub const MAX_DIGITS: usize = 10_000;
/// To flatten one module or assertion. See `ir::effort`.
const MAX_STEPS: usize = 20_000_000;
/// Later errors get no "did you mean", which takes time for every name that is declared.
pub const MOST_HELPED_ERRORS: usize = 50;

pub fn too_many_digits(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("a number may have at most {MAX_DIGITS} digits"))
}

pub fn too_deep(span: Span, limit: usize) -> Diagnostic {
    Diagnostic::error(span, format!("this is nested more than {limit} levels deep"))
}

pub struct Allowance {
    effort_before: usize,
    spent: usize,
}

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance { effort_before: effort(), spent: 0 }
    }
}

impl Allowance {
    /// Says whether the work is still within the limit.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.spent = self.spent.saturating_add(steps);
        self.spent.saturating_add(effort() - self.effort_before) <= MAX_STEPS
    }

    pub fn refusal(place: Span) -> Diagnostic {
        Diagnostic::error(place, "the model is too large to expand")
            .label(place, format!("the limit of {MAX_STEPS} steps is reached here"))
    }
}

/// Each definition with those that it reads written out, as every engine needs them. A few lines can square a number
/// sixty times.
pub fn inline_definitions(system: &System, whole: Span) -> Result<OrderedMap<Var, Term>, Diagnostic> {
    let mut allowance = Allowance::default();
    let refusal = |var: Var| Allowance::refusal(system.variables[&var].span.unwrap_or(whole));
    system
        .inlining()
        .map(|(var, value)| if allowance.spend(0) { Ok((var, value)) } else { Err(refusal(var)) })
        .collect()
}
