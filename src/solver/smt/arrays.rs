//! Arrays with an infinite index, and quantifiers over infinite sorts.
//!
//! Yices has no quantifiers here. A false one gets a witness, and a true one is instantiated at every index that the
//! query uses and at one beyond them all, which stands for the rest. So "unsatisfiable" is always right, while a
//! model may break a quantifier elsewhere; replay then rejects it.

use super::encoder::{Encoded, Encoder};
use crate::ir::{Interval, Map, Number, OrderedMap, Relation, Sort, Table, Term, Value, Var};
use crate::solver::Stop;
use crate::solver::yices::{Expr, Model};

struct Quantifier {
    holds: Expr,
    bound: Var,
    body: Term,
    frame: usize,
    /// How many of the points have been tried.
    instantiated: usize,
}

#[derive(Default)]
pub(super) struct Instances {
    quantifiers: Vec<Quantifier>,
    /// Every index in use, by sort, and whether quantifiers are instantiated there. One that only an instance
    /// uses is not, or `a[i] < a[i + 1]` would never end.
    points: OrderedMap<(Sort, Expr), bool>,
    /// The variable that stands for a point in instances.
    stand_ins: Map<(Sort, Expr), Term>,
    beyond: Map<Sort, Expr>,
    instantiating: bool,
}

impl Encoder {
    fn note_point(&mut self, sort: Sort, point: Expr) {
        let Instances { points, beyond, instantiating, .. } = &mut self.instances;
        if !points.contains_key(&(sort, point)) {
            points.insert((sort, point), !*instantiating);
            if let Some(beyond) = beyond.get(&sort).filter(|_| !*instantiating) {
                self.axioms.push(self.yices.compare(point, Relation::Less, *beyond));
            }
        }
    }

    fn index(&mut self, array: Term, index: Term, frame: usize) -> Expr {
        let Sort::Array { index: sort, .. } = array.sort() else { unreachable!("{array:?} is not an array") };
        let point = self.plain(index, frame);
        self.note_point(*sort, point);
        point
    }

    pub fn select(&mut self, term: Term, frame: usize) -> Encoded {
        let (array, index) = (term.args()[0], term.args()[1]);
        let (array, index) = (self.plain(array, frame), self.index(array, index, frame));
        let element = self.yices.select(array, index);
        self.keep_in_sort(element, term.sort());
        Encoded::Plain(element)
    }

    fn keep_in_sort(&mut self, expr: Expr, sort: Sort) {
        if let Sort::Enum(enumeration) = sort {
            let is = |position: usize| self.yices.eq(expr, self.yices.number(&position.into()));
            self.axioms.push(self.yices.or((0..enumeration.elements().len()).map(is)));
        }
    }

    pub fn store(&mut self, args: &[Term], frame: usize) -> Encoded {
        let index = self.index(args[0], args[1], frame);
        let (array, element) = (self.plain(args[0], frame), self.plain(args[2], frame));
        Encoded::Plain(self.yices.store(array, index, element))
    }

    /// Names an index at which unequal arrays differ, so that the tables of a model differ too.
    pub fn witness_difference(&mut self, equal: Expr, mut left: Expr, mut right: Expr, mut sort: Sort) {
        while let Sort::Array { index, element } = sort {
            let witness = self.unknown(*index, &Interval::ALL);
            let witness = self.flatten(&witness);
            self.note_point(*index, witness);
            (left, right, sort) = (self.yices.select(left, witness), self.yices.select(right, witness), *element);
        }
        self.keep_in_sort(left, sort);
        self.keep_in_sort(right, sort);
        self.axioms.push(self.yices.or([equal, !self.yices.eq(left, right)]));
    }

    pub fn forall(&mut self, bound: Var, body: Term, frame: usize) -> Expr {
        let (sort, holds) = (bound.sort(), self.yices.unknown(Sort::Bool));
        let witness = self.unknown(sort, &Interval::ALL);
        let witness = self.flatten(&witness);
        self.note_point(sort, witness);
        let instance = self.instance(bound, body, frame, witness);
        self.axioms.push(self.yices.or([holds, !instance]));
        self.instances.quantifiers.push(Quantifier { holds, bound, body, frame, instantiated: 0 });
        self.add_far_points(sort);
        holds
    }

    fn add_far_points(&mut self, sort: Sort) {
        match sort {
            Sort::Bool => [Expr::TRUE, Expr::FALSE].into_iter().for_each(|point| self.note_point(sort, point)),
            Sort::Enum(enumeration) => {
                (0..enumeration.elements().len()).for_each(|at| self.note_point(sort, self.yices.number(&at.into())));
            }
            // An uninterpreted type may have no element but those in use.
            Sort::Int | Sort::Real if !self.instances.beyond.contains_key(&sort) => {
                let beyond = self.plain_unknown(sort);
                let near = self.instances.points.iter().filter(|((own, _), instantiate)| *own == sort && **instantiate);
                let limits = near.map(|((_, point), _)| *point).chain([self.yices.number(&Number::ZERO)]);
                self.axioms.extend(limits.map(|point| self.yices.compare(point, Relation::Less, beyond)));
                self.instances.points.insert((sort, beyond), true);
                self.instances.beyond.insert(sort, beyond);
            }
            _ => {}
        }
    }

    fn instance(&mut self, bound: Var, body: Term, frame: usize, point: Expr) -> Expr {
        let stand_in = *self.instances.stand_ins.entry((bound.sort(), point)).or_insert_with(|| {
            let stand_in = Term::var(Var::create(bound.name().into(), bound.sort(), Interval::ALL, true));
            self.known.insert((stand_in, 0), Encoded::Plain(point));
            stand_in
        });
        self.formula(body.replace(Term::var(bound), stand_in), frame)
    }

    pub fn instantiate_quantifiers(&mut self) {
        self.instances.instantiating = true;
        let point_count = self.instances.points.len();
        // Instances of nested quantifiers join the list as it is walked.
        let mut position = 0;
        while let Some(quantifier) = self.instances.quantifiers.get_mut(position) {
            let Quantifier { holds, bound, body, frame, instantiated } = *quantifier;
            quantifier.instantiated = point_count;
            for at in instantiated..point_count {
                if let Some((&(sort, point), true)) = self.instances.points.get_index(at)
                    && sort == bound.sort()
                {
                    let instance = self.instance(bound, body, frame, point);
                    self.axioms.push(self.yices.or([!holds, instance]));
                }
            }
            position += 1;
        }
        self.instances.instantiating = false;
    }

    pub fn table(&self, model: &Model, array: Expr, index: Sort, element: Sort) -> Result<Value, Stop> {
        let at = |point: Expr| self.plain_value(model, self.yices.select(array, point), element);
        let elsewhere = self.instances.beyond.get(&index).map_or(Ok(Value::any(element)), |beyond| at(*beyond))?;
        let mut table = Table::filled(elsewhere);
        for (_, point) in self.instances.points.keys().filter(|(sort, _)| *sort == index) {
            table.set(self.plain_value(model, *point, index)?, at(*point)?);
        }
        Ok(table.into())
    }
}
