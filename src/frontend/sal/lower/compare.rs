//! Equality of compound values. Functions are equal when they agree on their domain, whatever they hold outside it.

use super::domain::{Domain, DomainKind};
use super::value::{Callable, Value};
use super::{Fallible, Lowerer};
use crate::ir::Term;

impl Lowerer<'_> {
    pub(super) fn equal(&mut self, a: &Value, b: &Value) -> Fallible<Term> {
        let mut conjuncts = Vec::new();
        match (a, b) {
            (Value::Scalar(a), Value::Scalar(b)) => return Ok(a.equals(*b)),
            (Value::Parts(a), Value::Parts(b)) => {
                self.spend(a.len())?;
                for (a, b) in a.iter().zip(b.iter()) {
                    conjuncts.push(self.equal(a, b)?);
                }
            }
            (Value::Variant(a), Value::Variant(b)) => {
                conjuncts.push(a.tag.equals(b.tag));
                for (at, pair) in a.fields.iter().zip(&b.fields).enumerate() {
                    if let (Some(x), Some(y)) = pair {
                        let used = if b.is(at).is_true() { b.is(at) } else { a.is(at) };
                        conjuncts.push(used.implies(self.nested(|this| this.equal(x, y))?));
                    }
                }
            }
            _ => return self.nested(|this| this.equal_functions(a, b)),
        }
        Ok(Term::all(conjuncts))
    }

    fn equal_functions(&mut self, a: &Value, b: &Value) -> Fallible<Term> {
        if let Some(Callable::Stored { domain, range, arrays: x }) = a.callable()
            && let Some(Callable::Stored { arrays: y, .. }) = b.callable()
            && is_whole(domain)
            && is_flat(range)
            && x.same_sorts(y)
        {
            return Ok(Term::all(x.scalars().into_iter().zip(y.scalars()).map(|(x, y)| x.equals(y))));
        }
        let domain = match (self.domain_of(a)?, self.domain_of(b)?) {
            (Some(first), Some(second)) => match (self.listing(&first)?, self.listing(&second)?) {
                (Some(x), Some(y)) if x.values.len() != y.values.len() => {
                    return self.refuse("these arrays have different index types");
                }
                (None, Some(_)) => second,
                _ => first,
            },
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => {
                let mut points = Vec::new();
                [a, b].into_iter().for_each(|set| members(set, &mut points));
                return points
                    .into_iter()
                    .map(|point| self.agree(a, b, point))
                    .collect::<Fallible<Vec<_>>>()
                    .map(Term::all);
            }
        };
        self.quantify(&domain, "i", true, &mut |this, index| this.agree(a, b, index))
    }

    fn agree(&mut self, a: &Value, b: &Value, index: &Value) -> Fallible<Term> {
        let (a, b) = (self.element(a, index)?, self.element(b, index)?);
        self.equal(&a, &b)
    }
}

/// Every value that may be in a set that is built from lists.
fn members<'v>(set: &'v Value, points: &mut Vec<&'v Value>) {
    match set.callable() {
        Some(Callable::Members(listed)) => points.extend(listed),
        Some(Callable::Updated { base, index, .. }) => {
            points.push(index);
            members(base, points);
        }
        Some(Callable::Either { then, otherwise, .. }) => {
            [then, otherwise].into_iter().for_each(|set| members(set, points))
        }
        _ => {}
    }
}

/// Whether the type has every value of the sorts of its scalars.
fn is_whole(domain: &Domain) -> bool {
    match &domain.kind {
        DomainKind::Whole(_) | DomainKind::Integer { low: None, high: None } => true,
        DomainKind::Parts(parts) => parts.iter().all(|part| is_whole(&part.1)),
        _ => false,
    }
}

/// Whether two values of the type are equal just when all their scalars are.
fn is_flat(domain: &Domain) -> bool {
    match domain.base() {
        DomainKind::Parts(parts) => parts.iter().all(|part| is_flat(&part.1)),
        DomainKind::Function { domain, ranges } => is_whole(domain) && ranges.iter().all(is_flat),
        DomainKind::Datatype(_) => false,
        _ => true,
    }
}
