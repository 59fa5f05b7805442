//! The values of a finite type, and quantifiers. A value may belong to a type only for some values of the
//! uninterpreted constants, so each one that is listed has a condition.

use std::rc::Rc;

use super::domain::{Domain, DomainKind, hull, range_at};
use super::value::{Callable, Env, Value, Variant};
use super::{Fallible, Lowerer, MAX_ELEMENTS};
use crate::frontend::sal::tree::{Function, LocalId};
use crate::ir::{Map, Number, Sort, Term};

/// A range whose bounds depend on constants is listed only if it cannot be larger than this.
const MAX_CONDITIONAL: usize = 256;

pub struct Listing {
    pub values: Vec<Value>,
    pub conditions: Vec<Term>,
    /// Of the scalar values.
    positions: Map<Term, usize>,
}

impl Listing {
    fn new(entries: Vec<(Value, Term)>) -> Rc<Listing> {
        let (values, conditions): (Vec<_>, _) = entries.into_iter().filter(|entry| !entry.1.is_false()).unzip();
        let scalar =
            |(at, value): (usize, &Value)| if let Value::Scalar(term) = value { Some((*term, at)) } else { None };
        Rc::new(Listing { positions: values.iter().enumerate().filter_map(scalar).collect(), values, conditions })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Value, Term)> {
        self.values.iter().zip(self.conditions.iter().copied())
    }

    pub fn position(&self, constant: Term) -> Option<usize> {
        self.positions.get(&constant).copied()
    }

    pub fn same_as(&self, other: &Listing) -> bool {
        let same = |pair: (&Value, &Value)| match pair {
            (Value::Scalar(a), Value::Scalar(b)) => a == b,
            (a, b) => a.scalars() == b.scalars(),
        };
        std::ptr::eq(self, other)
            || self.conditions == other.conditions && self.values.iter().zip(&other.values).all(same)
    }
}

pub type Body<'b, 'a, T> = &'b mut dyn FnMut(&mut Lowerer<'a>, &T) -> Fallible<Term>;

impl<'a> Lowerer<'a> {
    /// At most how many values there are, if finitely many. Nothing is listed to find out.
    pub(super) fn size(&mut self, domain: &Domain) -> Fallible<Option<usize>> {
        Ok(match domain.base() {
            DomainKind::Whole(Sort::Bool) => Some(2),
            DomainKind::Whole(Sort::Enum(enumeration)) => Some(enumeration.elements().len()),
            DomainKind::Whole(_) | DomainKind::Subtype { .. } => None,
            DomainKind::Integer { low, high } => {
                let fixed = [low, high].into_iter().flatten().all(|end| end.as_number().is_some());
                let count = hull(*low, *high).integer_count().map(|count| count.to_usize().unwrap_or(usize::MAX));
                count.filter(|count| fixed || *count <= MAX_CONDITIONAL)
            }
            DomainKind::Parts(parts) => {
                let mut total = Some(1usize);
                for (_, part) in parts {
                    total = total.zip(self.size(part)?).map(|(a, b)| a.saturating_mul(b));
                }
                total
            }
            DomainKind::Function { domain, ranges } => match (self.size(domain)?, ranges.first()) {
                (Some(count), Some(range)) => self.size(range)?.map(|size| size.saturating_pow(count.min(64) as u32)),
                (count, _) => count.map(|_| 1),
            },
            DomainKind::Datatype(datatype) if self.expanding.contains(&datatype.id) => None,
            DomainKind::Datatype(datatype) => self.expand(datatype, |this, constructors| {
                let add =
                    |total: Option<usize>, fields| Ok(total.zip(this.size(fields)?).map(|(a, b)| a.saturating_add(b)));
                constructors.iter().try_fold(Some(0), add)
            })?,
        })
    }

    /// `None` for an infinite type.
    pub(super) fn listing(&mut self, domain: &Domain) -> Fallible<Option<Rc<Listing>>> {
        if let Some(known) = domain.listing.get() {
            return Ok(known.clone());
        }
        let listing = match self.size(domain)? {
            None => None,
            Some(size) if size > MAX_ELEMENTS => {
                return self
                    .refuse(format!("this ranges over more than {MAX_ELEMENTS} values, which is too many to expand"));
            }
            Some(size) => {
                self.spend(size)?;
                let mut entries = Vec::with_capacity(size);
                for value in self.candidates(domain)? {
                    let condition = self.contains(domain, &value)?;
                    entries.push((value, condition));
                }
                Some(Listing::new(entries))
            }
        };
        Ok(domain.listing.get_or_init(|| listing).clone())
    }

    fn values(&mut self, domain: &Domain) -> Fallible<Vec<Value>> {
        Ok(self.listing(domain)?.map(|listing| listing.values.clone()).unwrap_or_default())
    }

    /// The values of a finite type, and perhaps others.
    fn candidates(&mut self, domain: &Domain) -> Fallible<Vec<Value>> {
        Ok(match domain.base() {
            DomainKind::Whole(Sort::Enum(sort)) => {
                (0..sort.elements().len()).map(|at| Term::element(*sort, at).into()).collect()
            }
            DomainKind::Whole(_) | DomainKind::Subtype { .. } => {
                vec![Term::bool(false).into(), Term::bool(true).into()]
            }
            DomainKind::Integer { low, high } => {
                let integers = hull(*low, *high).integers(MAX_ELEMENTS).into_iter().flatten();
                integers.map(|integer: Number| Term::number(integer).into()).collect()
            }
            DomainKind::Parts(parts) => self
                .product(parts.iter().map(|part| &part.1))?
                .into_iter()
                .map(|row| Value::Parts(row.into()))
                .collect(),
            DomainKind::Function { domain, ranges } => {
                let Some(keys) = self.listing(domain)? else { return Ok(Vec::new()) };
                let rows = self.product((0..keys.values.len()).map(|at| range_at(ranges, at)))?;
                let table = |elements| Callable::Table { domain: domain.clone(), keys: keys.clone(), elements }.into();
                rows.into_iter().map(table).collect()
            }
            DomainKind::Datatype(datatype) => {
                let mut values = Vec::new();
                for (at, fields) in self.fields(datatype)?.iter().enumerate() {
                    values.extend(self.values(fields)?.into_iter().map(|fields| Variant::of(datatype, at, fields)));
                }
                values
            }
        })
    }

    fn product<'d>(&mut self, factors: impl Iterator<Item = &'d Domain>) -> Fallible<Vec<Vec<Value>>> {
        let mut rows = vec![Vec::new()];
        for factor in factors {
            let values = self.values(factor)?;
            self.spend(rows.len() * values.len() * rows.first().map_or(1, |row| row.len() + 1))?;
            rows = rows
                .iter()
                .flat_map(|row| values.iter().map(|value| [&row[..], std::slice::from_ref(value)].concat()))
                .collect();
        }
        Ok(rows)
    }

    /// The indices of an indexed composition.
    pub(super) fn instances(&mut self, domain: &Domain) -> Fallible<Rc<Listing>> {
        match self.listing(domain)? {
            Some(listing) if listing.conditions.iter().all(|condition| condition.is_true()) => Ok(listing),
            _ => self.refuse("an indexed composition needs a finite type that depends on no uninterpreted constant"),
        }
    }

    /// FORALL or EXISTS. A finite one is a chain of AND or OR, so it evaluates no further than it must.
    pub(super) fn quantify(
        &mut self,
        domain: &Domain,
        name: &str,
        universal: bool,
        body: Body<'_, 'a, Value>,
    ) -> Fallible<Term> {
        let Some(listing) = self.listing(domain)? else { return self.quantify_unlisted(domain, name, universal, body) };
        let mut conjuncts = Vec::new();
        for (value, belongs) in listing.entries() {
            let reached = || Term::all(conjuncts.iter().copied()) & belongs;
            let conjunct = self.when(reached, |this| body(this, value))?.negated_if(!universal);
            let conjunct = if belongs.is_true() { conjunct } else { belongs.implies(conjunct) };
            conjuncts.push(conjunct);
            if conjunct.is_false() {
                break;
            }
        }
        Ok(match universal {
            true => Term::all(conjuncts),
            false => Term::any(conjuncts.into_iter().map(|conjunct| !conjunct)),
        })
    }

    fn quantify_unlisted(
        &mut self,
        domain: &Domain,
        name: &str,
        universal: bool,
        body: Body<'_, 'a, Value>,
    ) -> Fallible<Term> {
        let bound = self.free(domain, name, true, None)?;
        let holds = self.quietly(|this| body(this, &bound.value))?.negated_if(!universal);
        if holds.is_temporal() {
            return self.refuse("a temporal operator cannot stand under a quantifier over an infinite type");
        }
        let body = bound.typed.implies(holds);
        Ok(bound.vars().into_iter().rfold(body, |body, var| Term::forall(var, body)).negated_if(!universal))
    }

    /// Quantifies over each of `parameters` in turn.
    pub(super) fn quantify_all(
        &mut self,
        parameters: &[LocalId],
        env: &Env,
        universal: bool,
        body: Body<'_, 'a, Env>,
    ) -> Fallible<Term> {
        let Some((first, rest)) = parameters.split_first() else { return body(self, env) };
        let local = &self.tables[*first];
        self.place = local.name.span;
        let domain = self.domain(&local.ty, env)?;
        self.quantify(&domain, &local.name.name, universal, &mut |this, value| {
            this.quantify_all(rest, &env.with(*first, value.clone()), universal, body)
        })
    }

    pub(super) fn quantified(&mut self, over: &Function, env: &Env, universal: bool) -> Fallible<Term> {
        self.quantify_all(&over.parameters, env, universal, &mut |this, env| this.term(&over.body, env))
    }
}
