//! Lays a type out as IR variables, each named by its access path, and brings any value into that layout.
//!
//! The fields that a datatype's constructor does not use are pinned to defaults, so that equal values are equal states.

use super::domain::{Domain, DomainKind, hull, range_at};
use super::value::{Callable, Key, Value, Variant};
use super::{Fallible, Lowerer, MAX_ELEMENTS};
use crate::frontend::sal::tree::ConstantId;
use crate::ir::{self, Interval, Notation, Number, Op, Shape, Sort, Term, Var};

/// In `Leaf::text`, stands for an index of an array over an infinite type.
pub const HOLE: char = '\u{1}';
/// In `Leaf::text`, stands before the name of an uninterpreted constant, which may need its context.
pub const QUALIFIER: char = '\u{2}';

/// How SAL writes one IR variable.
#[derive(Clone)]
pub struct Leaf {
    pub text: String,
    pub constant: Option<ConstantId>,
    /// For a datatype's field: when it is in use. Otherwise SAL leaves it unspecified, while the IR pins it.
    pub in_use: Term,
}

/// A value made of new variables, and what its type says beyond their ranges.
#[derive(Clone)]
pub struct Free {
    pub value: Value,
    pub domain: Domain,
    pub typed: Term,
}

impl Free {
    pub fn vars(&self) -> Vec<Var> {
        self.value.scalars().into_iter().filter_map(Term::as_var).collect()
    }
}

#[derive(Clone)]
struct Site<'s> {
    leaf: Leaf,
    rigid: bool,
    /// The index sorts of the enclosing arrays over infinite types.
    indices: &'s [Sort],
}

impl<'s> Site<'s> {
    fn at(&self, text: String) -> Site<'s> {
        Site { leaf: Leaf { text, ..self.leaf }, ..*self }
    }
}

impl Lowerer<'_> {
    pub(super) fn free(
        &mut self,
        domain: &Domain,
        name: &str,
        rigid: bool,
        constant: Option<ConstantId>,
    ) -> Fallible<Free> {
        let text = if constant.is_some() { format!("{QUALIFIER}{name}") } else { name.to_string() };
        let site = Site { leaf: Leaf { text, constant, in_use: Term::bool(true) }, rigid, indices: &[] };
        let value = self.lay_out(domain, &site, &mut 0)?;
        let typed = self.quietly(|this| this.typed(domain, &value, true))?;
        Ok(Free { value, domain: domain.clone(), typed })
    }

    fn lay_out(&mut self, domain: &Domain, site: &Site, count: &mut usize) -> Fallible<Value> {
        let text = &site.leaf.text;
        Ok(match domain.base() {
            DomainKind::Whole(sort) => self.scalar(site, *sort, Interval::ALL, count)?.into(),
            DomainKind::Integer { low, high } => self.scalar(site, Sort::Int, hull(*low, *high), count)?.into(),
            DomainKind::Subtype { of, .. } => self.lay_out(of, site, count)?,
            DomainKind::Parts(parts) => {
                let lay_out = |(name, part): &(String, Domain)| {
                    let text = if name.starts_with('.') { format!("{text}{name}") } else { format!("{name}({text})") };
                    self.lay_out(part, &site.at(text), count)
                };
                Value::Parts(parts.iter().map(lay_out).collect::<Fallible<_>>()?)
            }
            DomainKind::Function { domain, ranges } => match self.listing(domain)? {
                Some(keys) => {
                    let mut elements = Vec::with_capacity(keys.values.len());
                    for (at, key) in keys.values.iter().enumerate() {
                        let site = site.at(format!("{text}[{}]", self.written(key, Some(domain))));
                        elements.push(self.lay_out(range_at(ranges, at), &site, count)?);
                    }
                    Callable::Table { domain: domain.clone(), keys, elements }.into()
                }
                None => {
                    let index = self.free(domain, &HOLE.to_string(), true, None)?.value.scalars();
                    let holes = vec![HOLE.to_string(); index.len()].join(", ");
                    let indices: Vec<Sort> =
                        site.indices.iter().copied().chain(index.iter().map(|i| i.sort())).collect();
                    if indices.iter().any(|sort| matches!(sort, Sort::Array { .. })) {
                        return self.refuse("a variable indexed by functions over an infinite type cannot be analysed");
                    }
                    let text = if index.len() == 1 && site.leaf.constant.is_none() {
                        format!("{text}[{holes}]")
                    } else {
                        format!("{text}({holes})")
                    };
                    let arrays = self.lay_out(&ranges[0], &Site { indices: &indices, ..site.at(text) }, count)?;
                    Callable::Stored { domain: domain.clone(), range: ranges[0].clone(), arrays }.into()
                }
            },
            DomainKind::Datatype(datatype) => self.expand(datatype, |this, constructors| {
                let tag = this.scalar(site, Sort::Enum(datatype.tags), Interval::ALL, count)?;
                let mut fields = Vec::new();
                for (at, constructor) in constructors.iter().enumerate() {
                    let mut site = site.clone();
                    if site.indices.is_empty() {
                        site.leaf.in_use = site.leaf.in_use & tag.equals(Term::element(datatype.tags, at));
                    }
                    fields.push(Some(this.lay_out(constructor, &site, count)?));
                }
                Ok(Value::Variant(Variant { datatype: datatype.clone(), tag, fields, pinned: true }.into()))
            })?,
        })
    }

    fn scalar(&mut self, site: &Site, sort: Sort, range: Interval, count: &mut usize) -> Fallible<Term> {
        *count += 1;
        if *count > MAX_ELEMENTS {
            return self.refuse(format!("this has more than {MAX_ELEMENTS} elements, which is too many to expand"));
        }
        self.spend(20)?;
        let Site { leaf, rigid, indices } = site;
        let plain = indices.is_empty() && leaf.constant.is_none() && leaf.in_use.is_true();
        let mut name = leaf.text.clone();
        if !plain {
            name = name.replace(QUALIFIER, "").replace(HOLE, "_");
            while let Some(at) =
                name.rfind(['[', '(']).filter(|at| name[at + 1..name.len() - 1].split(", ").all(|index| index == "_"))
            {
                name.truncate(at);
            }
        }
        let range = if indices.is_empty() { range } else { Interval::ALL };
        let var =
            Var::create(name, indices.iter().rfold(sort, |element, index| Sort::array(*index, element)), range, *rigid);
        if !plain {
            self.cache.leaves.insert(var, leaf.clone());
        }
        Ok(Term::var(var))
    }

    /// A constant value as SAL writes it.
    pub(super) fn written(&self, value: &Value, domain: Option<&Domain>) -> String {
        let list = |parts: &[Value], domains: &[(String, Domain)]| -> Vec<String> {
            parts
                .iter()
                .enumerate()
                .map(|(at, part)| self.written(part, domains.get(at).map(|entry| &entry.1)))
                .collect()
        };
        match (value, domain.map(|domain| domain.base())) {
            (Value::Scalar(term), _) => match term.op() {
                Op::Const(ir::Value::Bool(truth)) => truth.to_string().to_uppercase(),
                Op::Const(constant) => constant.to_string(),
                Op::Var(var) => var.name().to_string(),
                _ => "_".to_string(),
            },
            (Value::Parts(parts), Some(DomainKind::Parts(domains)))
                if domains.first().is_some_and(|first| first.0 != ".1") =>
            {
                let fields = domains
                    .iter()
                    .zip(list(parts, domains))
                    .map(|((name, _), part)| format!("{} := {part}", &name[1..]));
                format!("(# {} #)", fields.collect::<Vec<_>>().join(", "))
            }
            (Value::Parts(parts), Some(DomainKind::Parts(domains))) => format!("({})", list(parts, domains).join(", ")),
            (Value::Parts(parts), _) => format!("({})", list(parts, &[]).join(", ")),
            (Value::Variant(variant), _) => {
                let name = self.written(&variant.tag.into(), None);
                match variant.fields.iter().enumerate().find(|(at, _)| variant.is(*at).is_true()) {
                    Some((_, Some(Value::Parts(parts)))) if !parts.is_empty() => {
                        format!("{name}({})", list(parts, &[]).join(", "))
                    }
                    _ => name,
                }
            }
            (Value::Function(callable), _) => match &**callable {
                Callable::Table { elements, .. } => format!("[{}]", list(elements, &[]).join(", ")),
                _ => "_".to_string(),
            },
        }
    }

    /// The structure of a variable, for traces.
    pub(super) fn shape(&mut self, value: &Value, domain: &Domain) -> Fallible<Shape> {
        let mut parts = Vec::new();
        match (value, domain.base(), value.callable()) {
            (Value::Scalar(term), ..) => return Ok(Shape::Scalar(*term)),
            (Value::Parts(values), DomainKind::Parts(domains), _) => {
                for (value, (name, domain)) in values.iter().zip(domains) {
                    parts.push((name.clone(), self.shape(value, domain)?));
                }
            }
            (Value::Variant(variant), ..) => {
                let mut fields = Vec::new();
                for (value, domain) in variant.fields.iter().flatten().zip(self.fields(&variant.datatype)?.iter()) {
                    let Shape::Parts(named) = self.shape(value, domain)? else { continue };
                    fields.push(named.into_iter().map(|(_, shape)| shape).collect::<Vec<_>>());
                }
                if matches!(variant.tag.sort(), Sort::Enum(_)) {
                    return Ok(Shape::Variant { tag: variant.tag, fields });
                }
                // In an array over an infinite type there is no one constructor to show.
                let name = |term: Term| term.as_var().map_or(String::new(), |var| format!(" {}", var.name()));
                parts.extend(value.scalars().into_iter().map(|term| (name(term), Shape::Scalar(term))));
            }
            (_, DomainKind::Function { ranges, .. }, Some(Callable::Table { domain, keys, elements })) => {
                for (at, (key, element)) in keys.values.iter().zip(elements).enumerate() {
                    parts.push((
                        format!("[{}]", self.written(key, Some(domain))),
                        self.shape(element, range_at(ranges, at))?,
                    ));
                }
            }
            (_, _, Some(Callable::Stored { domain, range, arrays })) => {
                let (index, mut shape) = (self.free(domain, "index", true, None)?, self.shape(arrays, range)?);
                let in_range = Term::all(index.vars().into_iter().map(|var| var.admits(Term::var(var))));
                limit_entries(&mut shape, &index.vars(), index.typed & in_range);
                return Ok(shape);
            }
            _ => {}
        }
        Ok(Shape::Parts(parts))
    }

    /// The value that an unused field has: one that each variable admits, though the type's predicates may not.
    pub(super) fn default(&mut self, domain: &Domain) -> Fallible<Value> {
        Ok(match domain.base() {
            DomainKind::Whole(Sort::Opaque(_)) => self.arbitrary(domain)?,
            DomainKind::Whole(sort) => Term::constant(ir::Value::any(*sort)).into(),
            DomainKind::Integer { low, high } => Term::number(hull(*low, *high).clamp(Number::ZERO)).into(),
            DomainKind::Subtype { of, .. } => self.default(of)?,
            DomainKind::Parts(parts) => {
                Value::Parts(parts.iter().map(|part| self.default(&part.1)).collect::<Fallible<_>>()?)
            }
            DomainKind::Function { domain: index, ranges } => match self.listing(index)? {
                Some(keys) => {
                    let elements =
                        (0..keys.values.len()).map(|at| self.default(range_at(ranges, at))).collect::<Fallible<_>>()?;
                    Callable::Table { domain: index.clone(), keys, elements }.into()
                }
                None => self.arbitrary(domain)?,
            },
            DomainKind::Datatype(datatype) => self.expand(datatype, |this, constructors| {
                let fields =
                    constructors.iter().map(|fields| this.default(fields).map(Some)).collect::<Fallible<_>>()?;
                let tag = Term::element(datatype.tags, 0);
                Ok(Value::Variant(Variant { datatype: datatype.clone(), tag, fields, pinned: true }.into()))
            })?,
        })
    }

    /// A hidden constant, as the default of a type that has no constant terms.
    fn arbitrary(&mut self, domain: &Domain) -> Fallible<Value> {
        let key = (u8::MAX, Key::from_slice(&[std::rc::Rc::as_ptr(domain).addr()]));
        if !self.cache.unspecified.contains_key(&key) {
            let free = Free { typed: Term::bool(true), ..self.free(domain, "unused", true, None)? };
            self.cache.unspecified.insert(key.clone(), (free, Vec::new()));
        }
        Ok(self.cache.unspecified[&key].0.value.clone())
    }

    /// `value` laid out as a variable of this type is. An array over an infinite type stays as it is.
    pub(super) fn conform(&mut self, value: &Value, domain: &Domain) -> Fallible<Value> {
        self.spend(1)?;
        Ok(match (domain.base(), value) {
            (DomainKind::Parts(domains), Value::Parts(parts)) => Value::Parts(
                parts.iter().zip(domains).map(|(part, entry)| self.conform(part, &entry.1)).collect::<Fallible<_>>()?,
            ),
            (DomainKind::Function { domain, ranges }, _) => {
                let Some(keys) = self.listing(domain)? else { return Ok(value.clone()) };
                let mut elements = self.tabulate(value, &keys)?;
                for (at, element) in elements.iter_mut().enumerate() {
                    *element = self.conform(element, range_at(ranges, at))?;
                }
                Callable::Table { domain: domain.clone(), keys, elements }.into()
            }
            (DomainKind::Datatype(datatype), Value::Variant(variant)) if !variant.pinned => {
                let mut fields = Vec::new();
                for (at, domain) in self.fields(datatype)?.iter().enumerate() {
                    let default = self.default(domain)?;
                    fields.push(Some(match &variant.fields[at] {
                        Some(given) => self
                            .when(|| variant.is(at), |this| this.conform(given, domain))?
                            .or_else(variant.is(at), &default),
                        None => default,
                    }));
                }
                Value::Variant(Variant { datatype: datatype.clone(), tag: variant.tag, fields, pinned: true }.into())
            }
            _ => value.clone(),
        })
    }
}

/// Notes that each array in `shape` has these indices first, which `belong` to their type.
fn limit_entries(shape: &mut Shape, outer: &[Var], belong: Term) {
    let entries = |inner: &[Var], belong| Notation::Entries { indices: [outer, inner].concat().leak(), belong };
    match shape {
        Shape::Scalar(array) => *shape = Shape::Noted(*array, entries(&[], belong)),
        Shape::Noted(array, Notation::Entries { indices, belong: inner }) => {
            *shape = Shape::Noted(*array, entries(indices, belong & *inner))
        }
        Shape::Parts(parts) => parts.iter_mut().for_each(|(_, part)| limit_entries(part, outer, belong)),
        _ => {}
    }
}
