//! The numbers that one location may have: a polyhedron that only grows, and stops growing.
//!
//! A join keeps the equalities of both sides, and bounds a list of forms: the differences, the model's own comparisons,
//! and some facets of the convex hull. A bound that keeps rising jumps to the model's constants and is then dropped.

use super::polyhedron::{Bound, Constraint, Polyhedron, Sign, TooComplex, Vector, cancel, negated, reduced};
use super::space::{Space, integral};
use crate::engine::sets::prune;
use crate::ir::{Linear, Map, Number, Op, OrderedSet, Sort, Term};

/// How often a bound may jump to a constant.
const JUMPS: usize = 3;
/// After this many joins beyond its patience, a region only loses constraints.
const LAST_JOINS: usize = 40;
const MOST_TESTED: usize = 48;
const LARGEST_COEFFICIENT: i64 = 1000;

/// How regions are joined.
pub(super) struct Widening {
    /// Forms with no constant.
    templates: OrderedSet<Vector>,
    /// Sorted.
    thresholds: Vec<Number>,
    /// How often a bound may rise before it jumps.
    patience: usize,
    /// Whether a facet may relate more than two variables that change. Facets then stand in for the differences.
    any_facet: bool,
}

impl Widening {
    pub fn new(space: &Space, updates: impl Iterator<Item = Term>, patience: usize, any_facet: bool) -> Widening {
        let axes = || (1..space.size).map(|at| space.axes[at]);
        let changing = || axes().zip(&space.frozen[1..]).filter(|(_, frozen)| !**frozen).map(|(axis, _)| axis);
        let differences = changing().flat_map(|left| changing().filter(move |r| left < *r).map(move |r| left - r));
        let directions = |forms: &mut dyn Iterator<Item = Term>| -> OrderedSet<Vector> {
            forms.filter_map(|form| direction(&space.state_vector(&Linear::from(form))?)).collect()
        };
        let mut forms = directions(&mut axes().chain(differences.filter(|_| !any_facet)));
        let tested = directions(&mut space.tests.iter().map(|test| test.args()[0]));
        forms.extend(tested.iter().take(MOST_TESTED).cloned());
        if any_facet {
            // What the goal bounds, with one variable replaced by something that a test bounds it with.
            let wanted = directions(&mut space.goal_tests.iter().map(|test| test.args()[0]));
            let pairs = wanted.iter().flat_map(|goal| tested.iter().map(move |test| (goal, test)));
            let shared = pairs.flat_map(|(goal, test)| (1..space.size).map(move |at| (goal, test, at)));
            let shared = shared.filter(|(goal, test, at)| goal[*at] != 0 && test[*at] != 0);
            let combined =
                shared.filter_map(|(goal, test, at)| cancel(goal, goal[at].into(), test, test[at].into()).ok());
            forms.extend(combined.filter_map(|form| direction(&form)).take(MOST_TESTED));
        }
        let templates = forms.into_iter().flat_map(|form| [negated(&form), form]).collect();

        let mut constants = vec![Number::ZERO];
        Term::walk(space.tests.iter().copied().chain(updates), |term| {
            match term.op() {
                Op::Compare(_, bound) if space.mentions_axis(term) => {
                    let next = (term.args()[0].sort() == Sort::Int).then(|| bound + Number::ONE);
                    constants.extend(next.into_iter().chain([bound.clone()]));
                }
                Op::Sum { constant, .. } if space.mentions_axis(term) => constants.push(constant.clone()),
                _ => {}
            }
            true
        });
        let mut thresholds: Vec<Number> = constants.into_iter().flat_map(|constant| [-&constant, constant]).collect();
        thresholds.sort();
        thresholds.dedup();
        Widening { templates, thresholds, patience, any_facet }
    }

    /// The least bound at a constant of the model that includes `bound`.
    fn threshold(&self, bound: &Bound) -> Option<Bound> {
        let value = self.thresholds.iter().find(|threshold| **threshold >= bound.value)?.clone();
        Some(Bound { reached: bound.reached && value == bound.value, value })
    }
}

#[derive(Default)]
pub(super) struct Region {
    pub constraints: Vec<Constraint>,
    /// What the constraints describe. Absent while the region is empty.
    pub zone: Option<Polyhedron>,
    /// How often the bound of each form has risen.
    rises: Map<Vector, usize>,
    joins: usize,
}

impl Region {
    pub fn includes(&self, other: &Polyhedron) -> bool {
        self.zone.is_some() && self.constraints.iter().all(|constraint| other.entails(constraint))
    }

    pub fn join(&mut self, other: &Polyhedron, space: &Space, widening: &Widening) -> Result<(), TooComplex> {
        self.joins += 1;
        let mut constraints = std::mem::take(&mut self.constraints);
        if self.joins > widening.patience + LAST_JOINS {
            constraints.retain(|constraint| other.entails(constraint));
        } else {
            constraints = self.bounds(&constraints, other, space, widening)?;
        }
        let mut zone = Polyhedron::universe(space.size)?;
        for constraint in constraints {
            if zone.cut(&constraint)? {
                self.constraints.push(constraint);
            }
        }
        self.zone = Some(zone);
        Ok(())
    }

    fn bounds(
        &mut self,
        old: &[Constraint],
        other: &Polyhedron,
        space: &Space,
        widening: &Widening,
    ) -> Result<Vec<Constraint>, TooComplex> {
        let parts: Vec<&Polyhedron> = self.zone.iter().chain([other]).collect();
        let wants_facets = widening.any_facet || space.frozen[1..].contains(&true);
        let is_young = self.joins <= 2 * widening.patience + 2;
        let hull = Polyhedron::hull_dual(&parts, space.size, wants_facets && is_young)?;
        let equalities = echelon(hull.lines())?;
        let mut forms: OrderedSet<Vector> = OrderedSet::default();
        for facet in hull.rays() {
            let facet = equalities.iter().try_fold(facet.clone(), |facet, equality| eliminate(&facet, equality))?;
            forms.extend(direction(&negated(&facet)).filter(|form| is_plain(form, space, widening.any_facet)));
        }
        forms.extend(old.iter().filter(|old| old.1 != Sign::Zero).filter_map(|old| direction(&negated(&old.0))));
        let forms = widening.templates.iter().chain(forms.iter().filter(|form| !widening.templates.contains(*form)));

        let mut constraints: Vec<Constraint> =
            equalities.into_iter().map(|form| Constraint(form, Sign::Zero)).collect();
        for form in forms {
            if let Some(bound) = self.bound(form, other, space, widening) {
                let entries = [bound.value].into_iter().chain(form[1..].iter().map(|entry| Number::from(-entry)));
                let sign = if bound.reached { Sign::NotNegative } else { Sign::Positive };
                constraints.push(Constraint(integral(&entries.collect::<Vec<_>>())?, sign));
            }
        }
        Ok(constraints)
    }

    fn bound(&mut self, form: &Vector, other: &Polyhedron, space: &Space, widening: &Widening) -> Option<Bound> {
        let mut bound = other.upper_bound(form)?;
        if let Some(zone) = &self.zone {
            let old = zone.upper_bound(form)?;
            if old >= bound {
                return Some(old);
            }
            let rises = self.rises.entry(form.clone()).or_default();
            *rises += 1;
            if *rises > widening.patience {
                bound = widening.threshold(&bound).filter(|_| *rises <= widening.patience + JUMPS)?;
                bound.reached |= space.is_integral(form);
            }
        }
        Some(bound)
    }

    /// The constraints, without those that the others imply.
    pub fn essentials(&self, space: &Space) -> Result<Vec<Constraint>, TooComplex> {
        let mut kept = self.constraints.clone();
        prune(&mut kept, |constraint, others| {
            if constraint.1 == Sign::Zero {
                return Ok(false);
            }
            let mut zone = Polyhedron::universe(space.size)?;
            others.iter().try_for_each(|other| zone.cut(other).map(drop))?;
            Ok(zone.entails(constraint))
        })?;
        Ok(kept)
    }
}

/// The form without its constant, unless nothing is left.
fn direction(form: &Vector) -> Option<Vector> {
    let entries = [0].into_iter().chain(form[1..].iter().map(|entry| i128::from(*entry)));
    reduced(entries).ok().filter(|form| form.iter().any(|entry| *entry != 0))
}

/// Whether a facet is worth keeping: by default a bound on one variable or on a difference, in symbolic constants.
fn is_plain(form: &Vector, space: &Space, any_facet: bool) -> bool {
    let changing = form.iter().zip(&space.frozen).filter(|(entry, frozen)| **entry != 0 && !**frozen);
    form.iter().all(|entry| entry.abs() <= LARGEST_COEFFICIENT)
        && match changing.map(|(entry, _)| *entry).collect::<Vec<_>>()[..] {
            [] | [_] => true,
            [left, right] if left == -right => true,
            _ => any_facet,
        }
}

/// The form without the first variable of `equality`.
fn eliminate(form: &Vector, equality: &Vector) -> Result<Vector, TooComplex> {
    match (1..equality.len()).find(|at| equality[*at] != 0) {
        Some(at) if form[at] != 0 => cancel(form, form[at].into(), equality, equality[at].into()),
        _ => Ok(form.clone()),
    }
}

/// The same equalities, each with a first variable that no other has.
fn echelon(equalities: &[Vector]) -> Result<Vec<Vector>, TooComplex> {
    let mut done: Vec<Vector> = Vec::new();
    for equality in equalities {
        let equality = done.iter().try_fold(equality.clone(), |form, other| eliminate(&form, other))?;
        done = done.iter().map(|other| eliminate(other, &equality)).collect::<Result<_, _>>()?;
        done.push(equality);
    }
    Ok(done)
}
