//! Hidden variables for the operations that have no value.
//!
//! After a fault any value will do, so that is an input. An accessor of another constructor is no fault, and must stay
//! a function of its argument: it reads a hidden constant table.

use super::domain::{Domain, DomainKind};
use super::function::READ;
use super::value::{Env, Key, Value, Variant};
use super::variable::Free;
use super::{Fallible, Lowerer};
use crate::frontend::sal::tree::Expr;
use crate::ir::{Guess, Term, Var};

/// A constructor with more values gets no table. A larger one would burden every proof that never reads it.
const MOST_TABULATED: usize = 64;
/// The key of a table, beside those of the operators.
const TABLE: u8 = u8::MAX - 1;

impl Lowerer<'_> {
    /// What `accessor` gives where its `argument` was not made by the constructor `own`.
    pub(super) fn foreign_field(
        &mut self,
        (accessor, own): (&Value, usize),
        (argument, variant): (&Value, &Variant),
        expr: &Expr,
        env: &Env,
        like: Option<&Value>,
    ) -> Fallible<Value> {
        let mut result = self.unspecified(READ, vec![accessor.clone(), argument.clone()], expr, env, like)?;
        self.cache.guessed.extend(result.scalars().into_iter().filter_map(Term::as_var).map(|var| (var, expr.span)));
        let Ok(range) = self.domain(&expr.ty, env) else { return Ok(result) };
        let constructors = self.fields(&variant.datatype)?;
        let others = variant.fields.iter().enumerate().filter(|(at, _)| *at != own);
        let mut arms = Vec::new();
        for (at, fields) in others.filter_map(|(at, fields)| Some((at, fields.as_ref()?))) {
            let domain = &constructors[at];
            let is_small = self.size(domain)?.is_some_and(|size| (1..=MOST_TABULATED).contains(&size));
            let is_typed = if is_small { self.contains(domain, fields)? } else { Term::bool(false) };
            let entry = match is_typed.is_false() {
                true => None,
                false => Some(self.table(accessor, at, domain, &range).and_then(|table| self.element(&table, fields))?),
            };
            arms.push((variant.is(at), entry.map_or(result.clone(), |entry| entry.or_else(is_typed, &result))));
        }
        result = arms.pop().map_or(result, |(_, last)| last);
        Ok(arms.iter().fold(result, |rest, (test, value)| value.or_else(*test, &rest)))
    }

    fn table(&mut self, accessor: &Value, constructor: usize, domain: &Domain, range: &Domain) -> Fallible<Value> {
        let mut key = (TABLE, Key::from_slice(&[constructor]));
        accessor.key(&mut key.1);
        if !self.cache.unspecified.contains_key(&key) {
            let function = DomainKind::Function { domain: domain.clone(), ranges: vec![range.clone()] }.into();
            let free = self.free(&function, "unspecified", true, None)?;
            self.cache.unspecified.insert(key.clone(), (free, vec![accessor.clone()]));
        }
        Ok(self.cache.unspecified[&key].0.value.clone())
    }

    /// A counterexample cannot rest on an input that stands in for a table.
    pub(super) fn guess(&self, var: Var) -> Option<Guess> {
        let reason = "the value of an accessor that is applied to another constructor".into();
        Some(Guess { var, reason, span: *self.cache.guessed.get(&var)?, avoided: Term::bool(true) })
    }

    /// A hidden input for the result of `expr` where it has none. Equal operations on equal operands share it.
    pub(super) fn unspecified(
        &mut self,
        operation: u8,
        operands: Vec<Value>,
        expr: &Expr,
        env: &Env,
        like: Option<&Value>,
    ) -> Fallible<Value> {
        let mut key = (operation, Key::new());
        operands.iter().for_each(|operand| operand.key(&mut key.1));
        if let Some((known, _)) = self.cache.unspecified.get(&key) {
            return Ok(known.value.clone());
        }
        self.place = expr.span;
        // The type may mention a name that is not bound here.
        let free = match (self.domain(&expr.ty, env), like) {
            (Ok(domain), _) => self.free(&domain, "unspecified", false, None)?,
            (Err(_), Some(like)) => {
                let value = like.map(&mut |term| Term::var(Var::new("unspecified", term.sort())));
                Free { value, domain: DomainKind::Parts(Vec::new()).into(), typed: Term::bool(true) }
            }
            (Err(error), None) => return Err(error),
        };
        let value = free.value.clone();
        self.cache.unspecified.insert(key, (free, operands));
        Ok(value)
    }
}
