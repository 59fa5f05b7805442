//! Turns definitions and assignments into what they say of each IR variable.
//!
//! They are simultaneous equations. Two that may hit the same element, by indices that are not constant, must then
//! agree; neither wins.

use super::domain::DomainKind;
use super::function::{fits, store_at};
use super::value::{Callable, Env, Value};
use super::{Fallible, Lowerer};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::sal::tree::{Assignment, Definition, LocalId};
use crate::ir::{Interval, Op, OrderedMap, Term, Update, Var};

/// What some definitions write, and what else they require.
#[derive(Clone, Default)]
pub struct Effects {
    pub writes: OrderedMap<Var, Vec<Write>>,
    relation: Vec<Term>,
}

#[derive(Clone)]
pub struct Write {
    when: Term,
    /// Into an array over an infinite type. With none, the whole variable is written.
    indices: Vec<Term>,
    /// Absent when only the relation constrains the value.
    value: Option<Term>,
    span: Span,
}

/// Where a definition stands.
#[derive(Clone, Copy)]
struct Site<'s> {
    /// It assigns next values.
    primed: bool,
    when: Term,
    /// The variables of the enclosing FORALLs over infinite types.
    bound: &'s [Var],
}

impl Lowerer<'_> {
    pub(super) fn effects(
        &mut self,
        definitions: &[Definition],
        env: &Env,
        primed: bool,
        effects: &mut Effects,
    ) -> Fallible<()> {
        self.definitions(definitions, env, Site { primed, when: Term::bool(true), bound: &[] }, effects)
    }

    fn definitions(
        &mut self,
        definitions: &[Definition],
        env: &Env,
        site: Site,
        effects: &mut Effects,
    ) -> Fallible<()> {
        definitions.iter().try_for_each(|definition| match definition {
            Definition::Assign(assignment) if site.bound.is_empty() => {
                self.when(|| site.when, |this| this.assignment(assignment, env, site, effects))
            }
            Definition::Assign(assignment) => self.quietly(|this| this.assignment(assignment, env, site, effects)),
            Definition::Forall(indices, inner) => self.for_each_index(indices, inner, env, site, effects),
        })
    }

    fn for_each_index(
        &mut self,
        indices: &[LocalId],
        inner: &[Definition],
        env: &Env,
        site: Site,
        effects: &mut Effects,
    ) -> Fallible<()> {
        let Some((first, rest)) = indices.split_first() else { return self.definitions(inner, env, site, effects) };
        let local = &self.tables[*first];
        self.place = local.name.span;
        let domain = self.domain(&local.ty, env)?;
        let Some(listing) = self.listing(&domain)? else {
            let index = self.free(&domain, &local.name.name, true, None)?;
            let bound = [site.bound, &index.vars()].concat();
            let in_range = Term::all(index.vars().into_iter().map(|var| var.admits(Term::var(var))));
            let site = Site { when: site.when & index.typed & in_range, bound: &bound, ..site };
            return self.for_each_index(rest, inner, &env.with(*first, index.value), site, effects);
        };
        listing.entries().try_for_each(|(value, belongs)| {
            self.for_each_index(
                rest,
                inner,
                &env.with(*first, value.clone()),
                Site { when: site.when & belongs, ..site },
                effects,
            )
        })
    }

    fn assignment(&mut self, assignment: &Assignment, env: &Env, site: Site, effects: &mut Effects) -> Fallible<()> {
        let Assignment { slot, path, chooses, value, span } = assignment;
        let (path, value) = (self.path(path, env)?, self.value(value, env)?);
        self.place = *span;
        let Some(variable) = env.state(*slot, false) else { return self.refuse("expected a state variable") };
        for (reached, place) in self.locate(variable, &path)? {
            let site = Site { when: site.when & reached, ..site };
            self.when(
                || reached,
                |this| match chooses {
                    true => this.constrain(&place, site, *span, effects, |this, target| this.member(target, &value)),
                    false => this.assign(&place, &value, site, *span, effects),
                },
            )?;
        }
        Ok(())
    }

    /// Lets `place` take any value of which `holds` holds.
    fn constrain(
        &mut self,
        place: &Value,
        site: Site,
        span: Span,
        effects: &mut Effects,
        holds: impl FnOnce(&mut Self, &Value) -> Fallible<Term>,
    ) -> Fallible<()> {
        let holds = holds(self, &if site.primed { place.primed() } else { place.clone() })?;
        effects.relation.push(site.bound.iter().rfold(site.when.implies(holds), |body, var| Term::forall(*var, body)));
        place.scalars().into_iter().try_for_each(|scalar| self.write(scalar, None, site, span, effects))
    }

    fn assign(&mut self, place: &Value, value: &Value, site: Site, span: Span, effects: &mut Effects) -> Fallible<()> {
        self.spend(4)?;
        let pairs: Vec<(Value, Value)> = match (place, value, place.callable(), value.callable()) {
            _ if !site.bound.is_empty() => {
                return self.constrain(place, site, span, effects, |this, target| this.equal(target, value));
            }
            (Value::Scalar(scalar), Value::Scalar(new), ..)
                if scalar.as_var().is_some() || fits(*new, scalar.sort()) =>
            {
                return self.write(*scalar, Some(*new), site, span, effects);
            }
            (Value::Parts(places), Value::Parts(parts), ..) => {
                places.iter().cloned().zip(parts.iter().cloned()).collect()
            }
            (Value::Variant(target), ..) => {
                let domain = DomainKind::Datatype(target.datatype.clone()).into();
                let Value::Variant(new) = self.conform(value, &domain)? else {
                    return self.refuse("expected a datatype");
                };
                let fields = target.fields.iter().flatten().cloned().zip(new.fields.iter().flatten().cloned());
                [(target.tag.into(), new.tag.into())].into_iter().chain(fields).collect()
            }
            (_, _, Some(Callable::Table { keys, elements, .. }), _) => {
                elements.iter().cloned().zip(self.tabulate(value, keys)?).collect()
            }
            (_, _, Some(Callable::Stored { arrays, .. }), Some(Callable::Stored { arrays: new, .. }))
                if arrays.same_sorts(new) =>
            {
                arrays.scalars().into_iter().map(Value::from).zip(new.scalars().into_iter().map(Value::from)).collect()
            }
            _ => return self.constrain(place, site, span, effects, |this, target| this.equal(target, value)),
        };
        pairs.iter().try_for_each(|(place, value)| self.assign(place, value, site, span, effects))
    }

    fn write(
        &mut self,
        mut scalar: Term,
        value: Option<Term>,
        site: Site,
        span: Span,
        effects: &mut Effects,
    ) -> Fallible<()> {
        let mut indices = Vec::new();
        while let (Op::Select, &[array, index]) = (scalar.op(), scalar.args()) {
            indices.insert(0, index);
            scalar = array;
        }
        let Some(var) = scalar.as_var() else { return self.refuse("expected a state variable") };
        let mut write = Write { when: site.when, indices, value, span };
        if !site.bound.is_empty() {
            // The elements that the FORALL misses keep their values. They are known if it ranges over the indices.
            let is_index = |var: &Var| write.indices.contains(&Term::var(*var));
            if site.primed && (write.indices.len() != site.bound.len() || !site.bound.iter().all(is_index)) {
                return self.refuse(
                    "under a FORALL over an infinite type, the indices that are assigned must be its variables",
                );
            }
            if site.primed {
                let anywhere: Vec<Var> = site
                    .bound
                    .iter()
                    .map(|var| Var::create(var.name().into(), var.sort(), Interval::ALL, true))
                    .collect();
                let element = scalar.select_all(&write.indices);
                let kept = (site.when | element.primed().equals(element)).rewrite(|term| {
                    site.bound.iter().position(|var| Term::var(*var) == term).map(|at| Term::var(anywhere[at]))
                });
                effects.relation.push(anywhere.iter().rfold(kept, |body, var| Term::forall(*var, body)));
            }
            write = Write { when: Term::bool(true), indices: Vec::new(), value: None, span };
        }
        let writes = effects.writes.entry(var).or_default();
        let is_whole = |write: &Write| write.when.is_true() && write.indices.is_empty();
        if let Some(first) =
            writes.iter().find(|first| is_whole(first) && is_whole(&write) && (site.primed || site.bound.is_empty()))
        {
            let error = Diagnostic::error(span, format!("`{}` is assigned twice", var.name()));
            return Err(if first.span == span { error } else { error.label(first.span, "also here") }.into());
        }
        self.spend(writes.len())?;
        writes.push(write);
        Ok(())
    }
}

impl Effects {
    /// One update for each variable, and the relation. In a step (`primed`), what is not written keeps its value.
    pub fn resolve(self, primed: bool, types: &[Term]) -> (Vec<Update>, Term) {
        let Effects { writes, mut relation } = self;
        let update = |(var, writes): (Var, Vec<Write>)| {
            let value = match &writes[..] {
                [only] if only.when.is_true() && only.indices.is_empty() => only.value,
                _ if primed => stepped(var, &writes, &mut relation),
                _ => {
                    relation.extend(writes.iter().map(|write| write.equation(Term::var(var))));
                    None
                }
            };
            let value = value.or_else(|| partly_assigned(var, &writes, primed, types, &mut relation));
            Update { var, value, span: Some(writes[0].span) }
        };
        let updates = writes.into_iter().map(update).collect();
        (updates, Term::all(relation))
    }
}

impl Write {
    fn place(&self, variable: Term) -> Term {
        variable.select_all(&self.indices)
    }

    fn equation(&self, variable: Term) -> Term {
        self.value.map_or(Term::bool(true), |value| self.when.implies(self.place(variable).equals(value)))
    }
}

/// An equation for a scalar that is chosen in some cases and assigned in others, if an assignment may be a fault.
/// Where it is chosen, the equation says nothing and the relation holds it to its type.
fn partly_assigned(var: Var, writes: &[Write], primed: bool, types: &[Term], relation: &mut Vec<Term>) -> Option<Term> {
    let equations = writes.iter().filter(|write| write.indices.is_empty());
    let equations = Vec::from_iter(equations.filter_map(|write| Some((write.when, write.value?))));
    if equations.is_empty() {
        return None;
    }
    let predicates = Term::all(types.iter().copied().filter(|predicate| predicate.current_vars().contains(&var)));
    if predicates.is_true() && equations.iter().all(|(_, value)| var.always_admits(*value)) {
        return None;
    }
    let new = |term: Term| if primed { term.primed() } else { term };
    relation.push(Term::any(equations.iter().map(|(when, _)| *when)) | new(predicates & var.admits(Term::var(var))));
    Some(equations.iter().fold(new(Term::var(var)), |chosen, (when, value)| when.ite(*value, chosen)))
}

/// The next value of a variable that is written in part or only sometimes, unless some of it is chosen.
fn stepped(var: Var, writes: &[Write], relation: &mut Vec<Term>) -> Option<Term> {
    let (current, next) = (Term::var(var), Term::next(var));
    let value = writes.iter().fold(current, |old, write| {
        write.when.ite(store_at(old, &write.indices, write.value.unwrap_or_else(|| write.place(next))), old)
    });
    if writes.iter().any(|write| write.value.is_none()) {
        relation.extend(writes.iter().map(|write| write.equation(next)));
        relation.push(match writes.iter().all(|write| write.indices.is_empty()) {
            true => Term::any(writes.iter().map(|write| write.when)) | next.equals(current),
            false => next.equals(value),
        });
        return None;
    }
    for (at, write) in writes.iter().enumerate() {
        for later in &writes[at + 1..] {
            let same_place = Term::all(write.indices.iter().zip(&later.indices).map(|(a, b)| a.equals(*b)));
            let agree = match (write.value, later.value) {
                (Some(a), Some(b)) if write.indices.len() == later.indices.len() => a.equals(b),
                _ => write.equation(value),
            };
            relation.push(Term::all([write.when, later.when, same_place]).implies(agree));
        }
    }
    Some(value)
}
