//! Types with their bounds evaluated, and what it means to lie in one.
//!
//! An integer subtype is narrowed to the range that its predicate implies, so `{n : NATURAL | n < 4}` is finite.

use std::cell::OnceCell;
use std::rc::Rc;

use super::listing::Listing;
use super::value::{Env, Value};
use super::{Fallible, Lowerer, MAX_CALLS};
use crate::diagnostic::Diagnostic;
use crate::frontend::sal::tree::{Expr, Ident, TypeDefinition, TypeId};
use crate::frontend::sal::types::{Type, TypeKind};
use crate::ir::{Enumeration, Interval, Number, Op, Relation, Sort, Term, Var};

pub type Domain = Rc<DomainNode>;

pub struct DomainNode {
    pub kind: DomainKind,
    /// Absent inside for an infinite type.
    pub listing: OnceCell<Option<Rc<Listing>>>,
}

pub enum DomainKind {
    /// Every value of a sort other than the integers.
    Whole(Sort),
    Integer {
        low: Option<Term>,
        high: Option<Term>,
    },
    Subtype {
        of: Domain,
        condition: Condition,
    },
    /// Each part with the text that selects it.
    Parts(Vec<(String, Domain)>),
    /// One range, or one for each value of the domain.
    Function {
        domain: Domain,
        ranges: Vec<Domain>,
    },
    Datatype(Rc<Datatype>),
}

/// What a value of a subtype must also belong to.
pub enum Condition {
    Set(Value),
    Type(Domain),
}

pub struct Datatype {
    pub id: TypeId,
    pub tags: Enumeration,
    pub env: Env,
    /// For each constructor, its fields as `Parts`. Made on demand, since a datatype may contain itself.
    pub fields: OnceCell<Rc<[Domain]>>,
}

impl From<DomainKind> for Domain {
    fn from(kind: DomainKind) -> Domain {
        Rc::new(DomainNode { kind, listing: OnceCell::new() })
    }
}

impl DomainNode {
    pub fn base(&self) -> &DomainKind {
        match &self.kind {
            DomainKind::Subtype { of, .. } => of.base(),
            kind => kind,
        }
    }
}

/// The least range that holds the integers between two bounds, whatever the constants in them are.
pub fn hull(low: Option<Term>, high: Option<Term>) -> Interval {
    Interval {
        low: low.and_then(|low| low.bounds().low.as_ref().map(Number::ceil)),
        high: high.and_then(|high| high.bounds().high.as_ref().map(Number::floor)),
    }
}

pub fn range_at(ranges: &[Domain], position: usize) -> &Domain {
    &ranges[position.min(ranges.len() - 1)]
}

/// `a <= b`, decided by the ranges of the variables where they suffice.
fn at_most(a: Term, b: Term) -> Term {
    match (&a.bounds().high, &b.bounds().low) {
        (Some(a), Some(b)) if a <= b => Term::bool(true),
        _ => a.at_most(b),
    }
}

impl Lowerer<'_> {
    pub(super) fn domain(&mut self, ty: &Type, env: &Env) -> Fallible<Domain> {
        self.nested(|this| this.unconditionally(|this| this.domain_of_kind(&ty.0, env)))
    }

    fn domain_of_kind(&mut self, kind: &TypeKind, env: &Env) -> Fallible<Domain> {
        let kind = match kind {
            TypeKind::Any => return self.refuse("a value of the type `any` cannot be analysed"),
            TypeKind::Bool => DomainKind::Whole(Sort::Bool),
            TypeKind::Real => DomainKind::Whole(Sort::Real),
            TypeKind::Integer { low, high } => {
                DomainKind::Integer { low: self.bound(low, env)?, high: self.bound(high, env)? }
            }
            TypeKind::Subtype { of, predicate } => {
                let of = self.domain(of, env)?;
                self.subtype(of, Value::closure(predicate, env, false))
            }
            TypeKind::Tuple(parts) => self.parts(parts.iter().zip(1..).map(|(ty, at)| (format!(".{at}"), ty)), env)?,
            TypeKind::Record(fields) => self.parts(fields.iter().map(|(name, ty)| (format!(".{name}"), ty)), env)?,
            TypeKind::Function { domain, range, index } => {
                let domain = self.domain(domain, env)?;
                let ranges = match index {
                    None => vec![self.domain(range, env)?],
                    Some(index) => (self.instances(&domain)?.values.iter())
                        .map(|value| self.domain(range, &env.with(*index, value.clone())))
                        .collect::<Fallible<_>>()?,
                };
                DomainKind::Function { domain, ranges }
            }
            TypeKind::Named { id, .. } => return self.named_domain(*id, env),
            TypeKind::Members(ty) => return self.domain(ty, env),
            TypeKind::Let(bindings, ty) => {
                let env = self.quietly(|this| this.bind_all(bindings, env))?;
                return self.domain(ty, &env);
            }
            TypeKind::Shared { index, last, ty } => {
                let over = self.domain(&self.tables[*index].ty, env)?;
                let values = &self.instances(&over)?.values;
                let value = if *last { values.last() } else { values.first() };
                return self.domain(ty, &value.map_or(env.clone(), |value| env.with(*index, value.clone())));
            }
        };
        Ok(kind.into())
    }

    fn bound(&mut self, bound: &Option<Expr>, env: &Env) -> Fallible<Option<Term>> {
        bound.as_ref().map(|bound| self.quietly(|this| this.term(bound, env))).transpose()
    }

    fn parts<'t>(&mut self, parts: impl Iterator<Item = (String, &'t Type)>, env: &Env) -> Fallible<DomainKind> {
        parts.map(|(name, ty)| Ok((name, self.domain(ty, env)?))).collect::<Fallible<_>>().map(DomainKind::Parts)
    }

    pub(super) fn named_domain(&mut self, id: TypeId, env: &Env) -> Fallible<Domain> {
        if let Some(known) = self.cache.domains.get(&id) {
            return Ok(known.clone());
        }
        let declaration = &self.tables[id];
        let env = env.for_declaration(declaration.open);
        let domain: Domain = match &declaration.definition {
            TypeDefinition::Alias(ty) => self.domain(ty, &env)?,
            TypeDefinition::Parameter => return Err(self.missing_parameter(&declaration.name)),
            TypeDefinition::Uninterpreted => {
                DomainKind::Whole(*self.cache.sorts.entry(id).or_insert_with(|| Sort::opaque(&declaration.name.name)))
                    .into()
            }
            TypeDefinition::Enumeration(names) => {
                DomainKind::Whole(Sort::Enum(self.enumeration(id, names.iter()))).into()
            }
            TypeDefinition::Datatype(constructors) => {
                let tags = self.enumeration(id, constructors.iter().map(|constructor| &constructor.name));
                DomainKind::Datatype(Datatype { id, tags, env, fields: OnceCell::new() }.into()).into()
            }
            TypeDefinition::Symmetric { size, .. } => {
                let high = self.quietly(|this| this.term(size, &env))?;
                DomainKind::Integer { low: Some(Term::number(1)), high: Some(high) }.into()
            }
        };
        if !declaration.open {
            self.cache.domains.insert(id, domain.clone());
        }
        Ok(domain)
    }

    fn enumeration(&mut self, id: TypeId, names: impl Iterator<Item: ToString>) -> Enumeration {
        if let Some(Sort::Enum(known)) = self.cache.sorts.get(&id) {
            return *known;
        }
        let enumeration = Enumeration::new(&*self.tables[id].name.name, names.map(|name| name.to_string()).collect());
        self.cache.sorts.insert(id, Sort::Enum(enumeration));
        self.cache.enumerations.insert(enumeration, id);
        enumeration
    }

    pub(super) fn missing_parameter(&self, name: &Ident) -> Box<Diagnostic> {
        let context =
            self.checker.scopes.iter().find(|scope| scope.source.file == name.span.file).map(|s| &s.source.context);
        let parameters: Vec<&str> = context.iter().flat_map(|c| &c.parameters).map(|p| &*p.name.name).collect();
        let own_name = context.and_then(|context| context.name.as_ref()).map_or("", |own| &own.name);
        let help = format!(
            "add `--set {}=VALUE`, or give all the parameters, as in '{own_name}{{{}}}!NAME'",
            name.name,
            parameters.join(", ")
        );
        Diagnostic::error(name.span, format!("the context's parameter `{}` has no value", name.name)).help(help).into()
    }

    pub(super) fn fields(&mut self, datatype: &Datatype) -> Fallible<Rc<[Domain]>> {
        if let Some(known) = datatype.fields.get() {
            return Ok(known.clone());
        }
        let mut domains = Vec::new();
        if let TypeDefinition::Datatype(constructors) = &self.tables[datatype.id].definition {
            for constructor in constructors {
                domains.push(
                    self.parts(constructor.fields.iter().map(|(name, ty)| (name.to_string(), ty)), &datatype.env)?
                        .into(),
                );
            }
        }
        Ok(datatype.fields.get_or_init(|| domains.into()).clone())
    }

    /// Runs `expand` on the fields of a datatype, which must not come back to it.
    pub(super) fn expand<T>(
        &mut self,
        datatype: &Datatype,
        expand: impl FnOnce(&mut Self, &[Domain]) -> Fallible<T>,
    ) -> Fallible<T> {
        if self.expanding.contains(&datatype.id) {
            let name = &self.tables[datatype.id].name;
            let error = Diagnostic::error(
                self.place,
                format!("a variable of the recursive datatype `{}` cannot be analysed", name.name),
            );
            return Err(error.label(name.span, "declared here").help("use an array and a length").into());
        }
        let fields = self.fields(datatype)?;
        self.expanding.push(datatype.id);
        let result = expand(self, &fields);
        self.expanding.pop();
        result
    }

    fn subtype(&mut self, of: Domain, predicate: Value) -> DomainKind {
        let DomainKind::Integer { low, high } = *of.base() else {
            return DomainKind::Subtype { of, condition: Condition::Set(predicate) };
        };
        let probe = Term::var(Var::create("probe".into(), Sort::Int, Interval::ALL, true));
        // A recursive predicate may need a constant to stop. Then it narrows nothing, and should say so soon.
        let calls = std::mem::replace(&mut self.calls, MAX_CALLS - 100);
        let holds = self.quietly(|this| this.holds(&predicate, &probe.into()));
        self.calls = calls;
        let Ok(holds) = holds else { return DomainKind::Subtype { of, condition: Condition::Set(predicate) } };
        let (implied, own) = (implied_range(holds, probe, true), hull(low, high));
        let exact = implied.holds_of(probe) == holds;
        let range = intersection(&implied, &own);
        let narrowed = DomainKind::Integer { low: range.low.map(Term::number), high: range.high.map(Term::number) };
        let (mut kind, mut predicates) = (narrowed, if exact { Vec::new() } else { vec![Condition::Set(predicate)] });
        if !matches!(of.kind, DomainKind::Integer { .. })
            || [low, high].iter().flatten().any(|end| end.as_number().is_none())
        {
            predicates.push(Condition::Type(of));
        }
        while let Some(condition) = predicates.pop() {
            kind = DomainKind::Subtype { of: kind.into(), condition };
        }
        kind
    }

    /// The formula that says that `value` lies in `domain`, given that variables lie in their ranges.
    pub(super) fn contains(&mut self, domain: &Domain, value: &Value) -> Fallible<Term> {
        self.quietly(|this| this.typed(domain, value, false))
    }

    /// With `pin`, also that the unused fields of datatypes have their default values.
    pub(super) fn typed(&mut self, domain: &Domain, value: &Value, pin: bool) -> Fallible<Term> {
        self.spend(1)?;
        let mut conjuncts = Vec::new();
        match (&domain.kind, value) {
            (DomainKind::Integer { low, high }, &Value::Scalar(term)) => {
                conjuncts.extend(low.map(|low| at_most(low, term)));
                conjuncts.extend(high.map(|high| at_most(term, high)));
                conjuncts.push(term.is_integer());
            }
            (DomainKind::Subtype { of, condition }, _) => {
                conjuncts.push(self.typed(of, value, pin)?);
                if !conjuncts[0].is_false() {
                    conjuncts.push(match condition {
                        Condition::Set(predicate) => self.holds(predicate, value)?,
                        Condition::Type(other) => self.typed(other, value, pin)?,
                    });
                }
            }
            (DomainKind::Parts(domains), Value::Parts(parts)) => {
                for ((_, domain), part) in domains.iter().zip(parts.iter()) {
                    conjuncts.push(self.typed(domain, part, pin)?);
                }
            }
            (DomainKind::Datatype(datatype), Value::Variant(variant)) => {
                let domains = self.fields(datatype)?;
                for (at, fields) in variant.fields.iter().enumerate() {
                    let Some(fields) = fields else { continue };
                    let used = variant.is(at);
                    let typed = self.typed(&domains[at], fields, pin)?;
                    conjuncts.extend(typed.conjuncts().into_iter().map(|conjunct| used.implies(conjunct)));
                    if pin {
                        let defaults = self.default(&domains[at])?.scalars();
                        let pairs = fields.scalars().into_iter().zip(defaults);
                        conjuncts.extend(pairs.map(|(scalar, default)| used | scalar.equals(default)));
                    }
                }
            }
            (DomainKind::Function { domain, ranges }, _) => {
                let mut position = 0;
                conjuncts.push(self.quantify(domain, "i", true, &mut |this, index| {
                    let (element, range) = (this.element(value, index)?, range_at(ranges, position));
                    position += 1;
                    this.typed(range, &element, pin)
                })?);
            }
            _ => {}
        }
        Ok(Term::all(conjuncts))
    }
}

/// Whether `facts` confine an integer so that `goal`, a bound on it or a disequality, holds.
pub fn bounded_by(facts: &[Term], goal: Term) -> bool {
    let atom = if *goal.op() == Op::Not { goal.args()[0] } else { goal };
    let (Op::Compare(relation, bound), &[subject]) = (atom.op(), atom.args()) else { return false };
    if subject.sort() != Sort::Int {
        return false;
    }
    let narrow = |range: Interval, fact: &Term| intersection(&range, &implied_range(*fact, subject, true));
    let mut range = facts.iter().fold(subject.bounds().clone(), narrow);
    for (end, inward) in [(&mut range.low, Number::ONE), (&mut range.high, -Number::ONE)] {
        let excluded = end.as_ref().filter(|end| facts.contains(&!subject.equals(Term::number((*end).clone()))));
        *end = excluded.map(|end| end + inward).or(end.clone());
    }
    match relation {
        Relation::Equal => atom != goal && !range.contains(bound),
        _ => implied_range(goal, subject, true).includes(&range),
    }
}

fn intersection(a: &Interval, b: &Interval) -> Interval {
    Interval { low: a.low.iter().chain(&b.low).max().cloned(), high: a.high.iter().chain(&b.high).min().cloned() }
}

/// A range in which the integer `probe` lies whenever `formula` has the value `truth`.
fn implied_range(formula: Term, probe: Term, truth: bool) -> Interval {
    // Only the top levels are read: a formula may share its subterms exponentially often.
    fn within(formula: Term, probe: Term, truth: bool, levels: usize) -> Interval {
        let parts = formula.args().iter().map(|part| within(*part, probe, truth, levels - 1));
        let range = match (formula.op(), truth) {
            _ if levels == 0 => None,
            (Op::Not, _) => Some(within(formula.args()[0], probe, !truth, levels)),
            (Op::And, true) | (Op::Or, false) => parts.reduce(|a, b| intersection(&a, &b)),
            (Op::And, false) | (Op::Or, true) => parts.reduce(|a, b| a.hull(&b)),
            (Op::Compare(relation, bound), _) if formula.args() == [probe] => match (relation, truth) {
                (Relation::Equal, true) => Some(Interval::new(bound.clone(), bound.clone())),
                (Relation::AtMost, true) => Some(Interval { low: None, high: Some(bound.clone()) }),
                (Relation::AtMost, false) => Some(Interval { low: Some(bound + Number::ONE), high: None }),
                _ => None,
            },
            _ => None,
        };
        range.unwrap_or(Interval::ALL)
    }
    within(formula, probe, truth, 4)
}
