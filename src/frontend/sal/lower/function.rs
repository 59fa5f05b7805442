//! Applies and updates functions, in all their representations.
//!
//! Arrays and uninterpreted functions have no value outside their domains. A LAMBDA has: its parameter's type changes
//! no value.

use smallvec::SmallVec;

use super::domain::{Domain, DomainKind};
use super::listing::Listing;
use super::value::{Callable, Closure, Env, Key, Value};
use super::{Fallible, Lowerer, MAX_CALLS};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::sal::tree::{Binary, ConstantDefinition, Expr, Step};
use crate::ir::{FaultKind, Sort, Term};

/// The result of an application, which counts only where it is `defined`.
pub struct Partial {
    pub value: Option<Value>,
    pub defined: Term,
}

impl From<Value> for Partial {
    fn from(value: Value) -> Partial {
        Partial { value: Some(value), defined: Term::bool(true) }
    }
}

impl Partial {
    fn or_else(self, test: Term, otherwise: Partial) -> Partial {
        let value = match (self.value, otherwise.value) {
            (Some(a), Some(b)) => Some(a.or_else(test, &b)),
            (a, b) => a.or(b),
        };
        Partial { value, defined: test.ite(self.defined, otherwise.defined) }
    }
}

/// A `Step` with its index evaluated.
pub enum Selection {
    Index(Value, Span),
    Part(usize),
}

/// Positions in a table, each with the condition under which an index means it.
type Matches = SmallVec<[(usize, Term); 1]>;

/// The key of an unspecified element, beside the operators that divide.
pub(super) const READ: u8 = Binary::Equal as u8;

impl Lowerer<'_> {
    /// The application `expr` of the model, which may fault.
    pub(super) fn read(&mut self, function: Value, argument: Value, expr: &Expr, env: &Env) -> Fallible<Value> {
        self.place = expr.span;
        let Partial { value, defined } = self.apply(&function, &argument)?;
        let defined = self.unsettled(defined)?;
        if let Some(value) = value.as_ref().filter(|_| defined.is_true()) {
            return Ok(value.clone());
        }
        let unspecified = if let (Some(Callable::Primitive(id, _)), Value::Variant(variant)) =
            (function.callable(), &argument)
            && let ConstantDefinition::Accessor { constructor, .. } = self.tables[*id].definition
        {
            self.foreign_field((&function, constructor), (&argument, variant), expr, env, value.as_ref())?
        } else {
            self.hazard(FaultKind::IndexOutOfRange, expr.span, !defined);
            self.unspecified(READ, vec![function, argument], expr, env, value.as_ref())?
        };
        Ok(value.map_or(unspecified.clone(), |value| value.or_else(defined, &unspecified)))
    }

    /// The value at an index that lies in the domain.
    pub(super) fn element(&mut self, function: &Value, index: &Value) -> Fallible<Value> {
        match self.apply(function, index)? {
            Partial { value: Some(value), defined } if !defined.is_false() => Ok(value),
            _ => self.refuse("these arrays have different index types"),
        }
    }

    pub(super) fn holds(&mut self, predicate: &Value, argument: &Value) -> Fallible<Term> {
        let Partial { value, defined } = self.unrecorded(|this| this.apply(predicate, argument))?;
        value.map_or(Ok(Term::bool(false)), |value| Ok(defined & self.as_term(&value)?))
    }

    pub(super) fn tabulate(&mut self, function: &Value, keys: &Listing) -> Fallible<Vec<Value>> {
        match function.callable() {
            Some(Callable::Table { keys: own, elements, .. }) if own.same_as(keys) => Ok(elements.clone()),
            _ => {
                keys.entries().map(|(key, belongs)| self.when(|| belongs, |this| this.element(function, key))).collect()
            }
        }
    }

    fn apply(&mut self, function: &Value, argument: &Value) -> Fallible<Partial> {
        let Some(callable) = function.callable() else { return self.refuse("expected a function") };
        match callable {
            Callable::Table { domain, keys, elements } => {
                let (matches, defined) = self.matches(domain, keys, argument)?;
                let last = matches.last().map(|(at, _)| elements[*at].clone());
                let earlier = matches.iter().rev().skip(1);
                let value = last.map(|last| earlier.fold(last, |rest, (at, test)| elements[*at].or_else(*test, &rest)));
                Ok(Partial { value, defined })
            }
            Callable::Stored { domain, arrays, .. } => {
                let indices = self.indices(domain, arrays, argument)?;
                let value = arrays.map(&mut |array| array.select_all(&indices));
                Ok(Partial { value: Some(value), defined: self.contains(domain, argument)? })
            }
            Callable::Closure(closure) if closure.is_array => {
                let domain = self.closure_domain(closure)?;
                let defined = self.contains(&domain, argument)?;
                let value = (!defined.is_false()).then(|| self.when(|| defined, |this| this.call(closure, argument)));
                Ok(Partial { value: value.transpose()?, defined })
            }
            Callable::Closure(closure) => Ok(self.call(closure, argument)?.into()),
            Callable::Members(members) => {
                let tests: Vec<_> =
                    members.iter().map(|member| self.equal(argument, member)).collect::<Fallible<_>>()?;
                Ok(Value::from(Term::any(tests)).into())
            }
            Callable::Updated { base, when, index, element } => {
                let hit = *when & self.equal(argument, index)?;
                self.branch(hit, |_| Ok(element.clone().into()), |this| this.apply(base, argument))
            }
            Callable::Either { test, then, otherwise } => {
                self.branch(*test, |this| this.apply(then, argument), |this| this.apply(otherwise, argument))
            }
            Callable::Primitive(id, env) => self.primitive(*id, argument, env),
        }
    }

    fn branch(
        &mut self,
        test: Term,
        then: impl FnOnce(&mut Self) -> Fallible<Partial>,
        otherwise: impl FnOnce(&mut Self) -> Fallible<Partial>,
    ) -> Fallible<Partial> {
        self.nested(|this| match test.as_bool() {
            Some(true) => then(this),
            Some(false) => otherwise(this),
            None => Ok(this.when(|| test, then)?.or_else(test, this.when(|| !test, otherwise)?)),
        })
    }

    fn call(&mut self, closure: &Closure, argument: &Value) -> Fallible<Value> {
        let mut key = Key::from_slice(&[self.reads_new_state.into()]);
        argument.key(&mut key);
        if let Some((known, visits, _)) = closure.results.borrow().get(&key) {
            self.recorder.visits.extend_from_slice(visits);
            return Ok(self.replay(known.clone()));
        }
        if self.calls >= MAX_CALLS {
            let error = Diagnostic::error(self.place, format!("this recursion does not end within {MAX_CALLS} calls"));
            return Err(error
                .help("the test that ends a recursion must depend on constants only, not on the state")
                .into());
        }
        let env = match (&closure.function.parameters[..], argument) {
            ([only], _) => closure.env.with(*only, argument.clone()),
            (several, Value::Parts(parts)) => several
                .iter()
                .zip(parts.iter())
                .fold(closure.env.clone(), |env, (id, part)| env.with(*id, part.clone())),
            _ => return self.refuse("expected a tuple of arguments"),
        };
        self.spend(8)?;
        self.calls += 1;
        let body = |this: &mut Self| this.unconditionally(|this| this.value(&closure.function.body, &env));
        let memo = self.visiting(|this| this.collecting(body));
        self.calls -= 1;
        let (memo, visits) = memo?;
        self.recorder.visits.extend_from_slice(&visits);
        closure.results.borrow_mut().insert(key, (memo.clone(), visits, argument.clone()));
        Ok(self.replay(memo))
    }

    /// The positions that `index` may have among `keys`, each with its condition, and when it has one at all.
    fn matches(&mut self, domain: &Domain, keys: &Listing, index: &Value) -> Fallible<(Matches, Term)> {
        if let Value::Scalar(term) = index
            && term.as_value().is_some()
        {
            let found = keys.position(*term);
            let defined = found.map_or(Term::bool(false), |at| keys.conditions[at]);
            return Ok((found.map(|at| (at, Term::bool(true))).into_iter().collect(), defined));
        }
        self.spend(keys.values.len())?;
        let mut matches = Matches::new();
        for (at, key) in keys.values.iter().enumerate() {
            let test = match (index, key) {
                (Value::Scalar(index), Value::Scalar(key))
                    if key.as_number().is_some_and(|key| !index.bounds().contains(key)) =>
                {
                    continue;
                }
                _ => self.equal(index, key)?,
            };
            if !test.is_false() {
                matches.push((at, test));
            }
        }
        let defined = if matches.is_empty() { Term::bool(false) } else { self.contains(domain, index)? };
        Ok((matches, defined))
    }

    /// The scalars of `index`, for selecting from `arrays`.
    fn indices(&mut self, domain: &Domain, arrays: &Value, index: &Value) -> Fallible<Vec<Term>> {
        let mut indices = self.conform(index, domain)?.scalars();
        let mut sort = arrays.scalars().first().map(|array| array.sort());
        for index in &mut indices {
            let Some(Sort::Array { index: wanted, element }) = sort else { break };
            if *wanted == Sort::Int {
                *index = index.floor();
            }
            sort = Some(*element);
        }
        Ok(indices)
    }

    fn closure_domain(&mut self, closure: &Closure) -> Fallible<Domain> {
        if let Some(known) = closure.domain.get() {
            return Ok(known.clone());
        }
        let parameters = closure.function.parameters.iter().zip(1..);
        let mut parts: Vec<_> = (parameters
            .map(|(id, at)| Ok((format!(".{at}"), self.domain(&self.tables[*id].ty, &closure.env)?))))
        .collect::<Fallible<_>>()?;
        let domain = if parts.len() == 1 { parts.remove(0).1 } else { DomainKind::Parts(parts).into() };
        Ok(closure.domain.get_or_init(|| domain).clone())
    }

    /// `None` for a list of members, which fits any domain.
    pub(super) fn domain_of(&mut self, function: &Value) -> Fallible<Option<Domain>> {
        Ok(match function.callable() {
            Some(Callable::Table { domain, .. } | Callable::Stored { domain, .. }) => Some(domain.clone()),
            Some(Callable::Closure(closure)) => Some(self.closure_domain(closure)?),
            Some(Callable::Updated { base, .. }) => self.domain_of(base)?,
            Some(Callable::Either { then, otherwise, .. }) => match self.domain_of(then)? {
                None => self.domain_of(otherwise)?,
                found => found,
            },
            Some(Callable::Primitive(id, env)) => match self.domain(&self.tables[*id].ty, env)?.base() {
                DomainKind::Function { domain, .. } => Some(domain.clone()),
                _ => None,
            },
            Some(Callable::Members(_)) | None => None,
        })
    }

    /// `element IN set`, which includes lying in the set's domain.
    pub(super) fn member(&mut self, element: &Value, set: &Value) -> Fallible<Term> {
        if let Some(Callable::Either { test, then, otherwise }) = set.callable() {
            let then = self.when(|| *test, |this| this.member(element, then))?;
            return Ok(test.ite(then, self.when(|| !*test, |this| this.member(element, otherwise))?));
        }
        let belongs = self.belongs(element, set)?;
        Ok(belongs & self.when(|| belongs, |this| this.holds(set, element))?)
    }

    fn belongs(&mut self, index: &Value, function: &Value) -> Fallible<Term> {
        self.domain_of(function)?.map_or(Ok(Term::bool(true)), |domain| self.contains(&domain, index))
    }

    pub(super) fn path(&mut self, steps: &[Step], env: &Env) -> Fallible<Vec<Selection>> {
        let select = |step: &Step| match step {
            Step::Part(at) => Ok(Selection::Part(*at)),
            Step::Apply(index) => Ok(Selection::Index(self.value(index, env)?, index.span)),
        };
        steps.iter().map(select).collect()
    }

    /// The places that `path` may reach from `base`, each with its condition.
    pub(super) fn locate(&mut self, base: &Value, path: &[Selection]) -> Fallible<Vec<(Term, Value)>> {
        let mut places = vec![(Term::bool(true), base.clone())];
        for selection in path {
            for (reached, place) in std::mem::take(&mut places) {
                match (selection, &place, place.callable()) {
                    (Selection::Part(at), Value::Parts(parts), _) => places.push((reached, parts[*at].clone())),
                    (Selection::Index(index, span), _, Some(Callable::Table { domain, keys, elements })) => {
                        let (matches, defined) = self.matches(domain, keys, index)?;
                        self.hazard(FaultKind::IndexOutOfRange, *span, reached & !defined);
                        let place = |(at, test): (usize, Term)| {
                            (Term::all([reached, test, keys.conditions[at]]), elements[at].clone())
                        };
                        places.extend(matches.into_iter().map(place));
                    }
                    (Selection::Index(index, span), ..) => {
                        let Partial { value, defined } = self.apply(&place, index)?;
                        self.hazard(FaultKind::IndexOutOfRange, *span, reached & !defined);
                        places.extend(value.map(|value| (reached & defined, value)));
                    }
                    _ => return self.refuse("expected a record or a tuple"),
                }
            }
        }
        Ok(places)
    }

    /// `base WITH path := new`. An index out of range changes nothing.
    pub(super) fn update(&mut self, base: &Value, path: &[Selection], new: &Value) -> Fallible<Value> {
        let Some((selection, rest)) = path.split_first() else { return Ok(new.clone()) };
        let (index, span) = match (selection, base) {
            (Selection::Index(index, span), _) => (index, *span),
            (Selection::Part(at), Value::Parts(parts)) => {
                let mut parts = parts.to_vec();
                parts[*at] = self.update(&parts[*at], rest, new)?;
                return Ok(Value::Parts(parts.into()));
            }
            _ => return self.refuse("expected a record or a tuple"),
        };
        self.place = span;
        if let Some(Callable::Table { domain, keys, elements }) = base.callable() {
            let (matches, defined) = self.matches(domain, keys, index)?;
            self.hazard(FaultKind::IndexOutOfRange, span, !defined);
            self.spend(elements.len() / 4)?;
            let mut elements = elements.clone();
            for (at, test) in matches {
                let updated = self.when(|| test, |this| this.update(&elements[at], rest, new))?;
                elements[at] = updated.or_else(test, &elements[at]);
            }
            return Ok(Callable::Table { domain: domain.clone(), keys: keys.clone(), elements }.into());
        }
        let when = self.belongs(index, base)?;
        self.hazard(FaultKind::IndexOutOfRange, span, !when);
        let element = match rest {
            _ if when.is_false() => return Ok(base.clone()),
            [] => new.clone(),
            _ => self.when(|| when, |this| this.element(base, index).and_then(|old| this.update(&old, rest, new)))?,
        };
        let stored = self.store(base, when, index, &element)?;
        Ok(stored
            .unwrap_or_else(|| Callable::Updated { base: base.clone(), when, index: index.clone(), element }.into()))
    }

    /// An update that stays in the theory of arrays, if `base` is in it and the element fits.
    fn store(&mut self, base: &Value, when: Term, index: &Value, element: &Value) -> Fallible<Option<Value>> {
        let Some(Callable::Stored { domain, range, arrays }) = base.callable() else { return Ok(None) };
        let (indices, mut scalars) = (self.indices(domain, arrays, index)?, self.conform(element, range)?.scalars());
        let old = self.element(base, index)?.scalars();
        if old.len() != scalars.len() || !old.iter().zip(&scalars).all(|(old, new)| fits(*new, old.sort())) {
            return Ok(None);
        }
        scalars.reverse();
        let arrays =
            arrays.map(&mut |array| scalars.pop().map_or(array, |new| when.ite(store_at(array, &indices, new), array)));
        Ok(Some(Callable::Stored { domain: domain.clone(), range: range.clone(), arrays }.into()))
    }
}

/// Whether an array with elements of this sort can hold `term`.
pub fn fits(term: Term, sort: Sort) -> bool {
    term.sort() == sort || (term.sort(), sort) == (Sort::Int, Sort::Real)
}

pub fn store_at(array: Term, indices: &[Term], element: Term) -> Term {
    match indices.split_first() {
        Some((first, rest)) => array.store(*first, store_at(array.select(*first), rest, element)),
        None => element,
    }
}
