//! Symbolic execution of one step: the paths from a location and a polyhedron, each with its exact image.
//!
//! Terms are evaluated until they need a value or a comparison that the path has not settled, and the path splits
//! there. What is not linear is unknown, and a test of it goes both ways, so the paths cover every real step.

use super::polyhedron::{Constraint, Polyhedron, Sign, TooComplex, Vector, negated, unit};
use super::space::{Space, integral};
use crate::ir::{Linear, Map, Number, Op, Relation, Set, Sort, Term, Value};

/// A value for each control variable, or none if it may have any, and then the truth of each predicate.
pub(super) type Location = Vec<Option<Value>>;

/// What to execute.
#[derive(Default)]
pub(super) struct Program {
    /// The leaves that stand for other terms.
    pub functions: Map<Term, Term>,
    /// The leaves that select a command, on which it is best to split first.
    pub choices: Set<Term>,
    pub constraints: Vec<Term>,
    /// For each part of the next location: its term, and the leaf that may stay open if the term is just that.
    pub location: Vec<(Term, Term)>,
    /// For each axis of the next state, its term unless it is to be forgotten.
    pub numbers: Vec<Option<Term>>,
}

#[derive(Clone)]
enum Symbolic {
    Known(Value),
    /// Not constant.
    Form(Linear),
    /// A leaf with few values, which the path has not needed yet.
    Open(Term),
    Unknown,
}

/// Why evaluation cannot go on.
enum Split {
    /// A leaf, or a formula about unknown values.
    Value(Term),
    /// Alternatives that cover the polyhedron.
    Space(Vec<Constraint>),
}

pub(super) struct Executor<'a> {
    space: &'a Space,
    program: &'a Program,
    known: Map<Term, Symbolic>,
    /// The keys of `known`, oldest first.
    trail: Vec<Term>,
    successors: Vec<(Location, Polyhedron)>,
    /// How many more splits are allowed.
    effort: usize,
}

impl Executor<'_> {
    pub fn run(
        space: &Space,
        program: &Program,
        location: &[Option<Value>],
        zone: &Polyhedron,
        effort: usize,
    ) -> Result<Vec<(Location, Polyhedron)>, TooComplex> {
        let settled = space.discrete.iter().zip(location).filter_map(|(var, value)| Some((*var, value.clone()?)));
        let known = settled.map(|(var, value)| (Term::var(var), Symbolic::Known(value))).collect();
        let mut executor = Executor { space, program, known, trail: Vec::new(), successors: Vec::new(), effort };
        executor.explore(0, &zone.embedded(space.size, space.axes.len()))?;
        Ok(executor.successors)
    }

    /// Follows all paths, given that the constraints before `first` hold.
    fn explore(&mut self, mut first: usize, zone: &Polyhedron) -> Result<(), TooComplex> {
        let split = loop {
            match self.program.constraints.get(first).map(|constraint| self.truth(*constraint, zone)) {
                Some(Ok(true)) => first += 1,
                Some(Ok(false)) => return Ok(()),
                Some(Err(split)) => break split,
                None => match self.results(zone) {
                    Ok((location, numbers)) => return self.finish(location, &numbers, zone),
                    Err(split) => break split,
                },
            }
        };
        self.effort = self.effort.checked_sub(1).ok_or(TooComplex)?;
        let mark = self.trail.len();
        match split {
            Split::Value(term) => {
                for value in options(term).unwrap_or_default() {
                    self.remember(term, Symbolic::Known(value));
                    self.explore(first, zone)?;
                    self.undo(mark);
                }
            }
            Split::Space(alternatives) => {
                for constraint in alternatives {
                    let mut part = zone.clone();
                    if part.cut(&constraint)? && !part.is_empty() {
                        self.explore(first, &part)?;
                        self.undo(mark);
                    }
                }
            }
        }
        Ok(())
    }

    fn remember(&mut self, term: Term, value: Symbolic) {
        self.known.insert(term, value);
        self.trail.push(term);
    }

    fn undo(&mut self, mark: usize) {
        self.trail.drain(mark..).for_each(|term| _ = self.known.remove(&term));
    }

    fn results(&mut self, zone: &Polyhedron) -> Result<(Location, Vec<Option<Linear>>), Split> {
        let program = self.program;
        let mut location = Vec::with_capacity(program.location.len());
        for (term, own) in &program.location {
            location.push(match self.lazy(*term, zone)? {
                Symbolic::Known(value) => Some(value),
                Symbolic::Open(leaf) if leaf != *own && leaf != *term => return Err(Split::Value(leaf)),
                Symbolic::Form(form) => self.pin(*term, &form, zone)?,
                _ => None,
            });
        }
        let numbers = program.numbers.iter().map(|term| term.map_or(Ok(None), |term| self.form(term, zone)));
        Ok((location, numbers.collect::<Result<_, _>>()?))
    }

    /// The value of a control variable that is computed from the polyhedron's numbers.
    fn pin(&mut self, leaf: Term, form: &Linear, zone: &Polyhedron) -> Result<Option<Value>, Split> {
        for value in options(leaf).unwrap_or_default() {
            if let Some(number) = value.as_number()
                && self.compare(form.clone().plus_constant(&-number), Relation::Equal, zone)? == Some(true)
            {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn finish(&mut self, location: Location, numbers: &[Option<Linear>], zone: &Polyhedron) -> Result<(), TooComplex> {
        let (size, width) = (self.space.size, self.space.axes.len());
        let rows: Vec<_> = numbers.iter().map(|form| self.space.coefficients(form.as_ref()?)).collect();
        let forgotten = rows.iter().enumerate().filter(|(_, row)| row.is_none()).map(|(at, _)| unit(size, at));
        let entries = rows.iter().flat_map(|row| row.clone().unwrap_or_else(|| vec![Number::ZERO; width]));
        let matrix: Vec<Vector> = integral(&entries.collect::<Vec<_>>())?.chunks(width).map(Vector::from).collect();
        self.successors.push((location, zone.image(&matrix, forgotten.chain(self.space.shifts.iter().cloned()))?));
        Ok(())
    }

    fn truth(&mut self, formula: Term, zone: &Polyhedron) -> Result<bool, Split> {
        match self.value(formula, zone)? {
            Symbolic::Known(value) => Ok(value.is_true()),
            _ => Err(Split::Value(formula)),
        }
    }

    fn form(&mut self, term: Term, zone: &Polyhedron) -> Result<Option<Linear>, Split> {
        Ok(match self.value(term, zone)? {
            Symbolic::Known(Value::Number(number)) => Some(Linear::sum([], number)),
            Symbolic::Form(form) => Some(form),
            _ => None,
        })
    }

    fn value(&mut self, term: Term, zone: &Polyhedron) -> Result<Symbolic, Split> {
        match self.lazy(term, zone)? {
            Symbolic::Open(leaf) => Err(Split::Value(leaf)),
            value => Ok(value),
        }
    }

    fn lazy(&mut self, term: Term, zone: &Polyhedron) -> Result<Symbolic, Split> {
        if let Some(value) = term.as_value() {
            return Ok(Symbolic::Known(value.clone()));
        }
        if let Some(value) = self.known.get(&term) {
            return Ok(value.clone());
        }
        let value = self.compute(term, zone)?;
        match value {
            Symbolic::Open(_) => {}
            Symbolic::Unknown if term.sort() == Sort::Bool => return Err(Split::Value(term)),
            _ => self.remember(term, value.clone()),
        }
        Ok(value)
    }

    fn compute(&mut self, term: Term, zone: &Polyhedron) -> Result<Symbolic, Split> {
        let args = term.args();
        let known = |truth: bool| Symbolic::Known(truth.into());
        Ok(match term.op() {
            Op::Var(_) | Op::Next(_) => match self.program.functions.get(&term) {
                Some(function) => self.lazy(*function, zone)?,
                None if self.space.axes.contains(&term) => Symbolic::Form(term.into()),
                None if options(term).is_some() => Symbolic::Open(term),
                None => Symbolic::Unknown,
            },
            Op::Not => known(!self.truth(args[0], zone)?),
            Op::And => known(!self.any_is(false, args, zone)?),
            Op::Or => known(self.any_is(true, args, zone)?),
            Op::Ite => {
                let branch = if self.truth(args[0], zone)? { args[1] } else { args[2] };
                self.lazy(branch, zone)?
            }
            Op::Eq => match (self.value(args[0], zone)?, self.value(args[1], zone)?) {
                (Symbolic::Known(left), Symbolic::Known(right)) => known(left == right),
                _ => Symbolic::Unknown,
            },
            Op::Compare(relation, bound) => match self.value(args[0], zone)? {
                Symbolic::Known(Value::Number(number)) => known(relation.holds(&number, bound)),
                Symbolic::Form(form) => {
                    self.compare(form.plus_constant(&-bound), *relation, zone)?.map_or(Symbolic::Unknown, known)
                }
                _ => Symbolic::Unknown,
            },
            Op::Sum { coefficients, constant } => {
                let mut sum = Linear::sum([], constant.clone());
                for (arg, coefficient) in args.iter().zip(coefficients) {
                    let Some(form) = self.form(*arg, zone)? else { return Ok(Symbolic::Unknown) };
                    sum = sum.plus_multiple(coefficient, &form);
                }
                of_form(sum)
            }
            Op::Product | Op::Quotient | Op::Div | Op::Mod | Op::Floor => self.fold(term, zone)?,
            _ => Symbolic::Unknown,
        })
    }

    /// An operator that may be linear on this path.
    fn fold(&mut self, term: Term, zone: &Polyhedron) -> Result<Symbolic, Split> {
        let mut operands = Vec::new();
        for arg in term.args() {
            let Some(form) = self.form(*arg, zone)? else { return Ok(Symbolic::Unknown) };
            operands.push(form.to_term());
        }
        let form = Linear::from(Term::apply(term.op(), &operands));
        Ok(if self.space.coefficients(&form).is_some() { of_form(form) } else { Symbolic::Unknown })
    }

    /// Splits only if no formula settles it, and on a value rather than on the polyhedron.
    fn any_is(&mut self, truth: bool, formulas: &[Term], zone: &Polyhedron) -> Result<bool, Split> {
        let choices = &self.program.choices;
        let rank = |split: &Split| match split {
            Split::Value(leaf) => (false, !choices.contains(leaf), leaf.has_next()),
            Split::Space(_) => (true, true, true),
        };
        let mut outcome = Ok(false);
        for formula in formulas {
            match self.truth(*formula, zone) {
                Ok(value) if value == truth => return Ok(true),
                Err(split) if outcome.as_ref().err().is_none_or(|best| rank(&split) < rank(best)) => {
                    outcome = Err(split)
                }
                _ => {}
            }
        }
        outcome
    }

    /// Whether `form relation 0` holds throughout the polyhedron or nowhere in it. `None` if it has no vector.
    fn compare(&self, form: Linear, relation: Relation, zone: &Polyhedron) -> Result<Option<bool>, Split> {
        let Some(above) = self.space.vector(&form) else { return Ok(None) };
        let below = negated(&above);
        let (less, at_most) = (Constraint(below.clone(), Sign::Positive), Constraint(below, Sign::NotNegative));
        let (more, at_least) =
            (Constraint(above.clone(), Sign::Positive), Constraint(above.clone(), Sign::NotNegative));
        let mut cases = match relation {
            Relation::Less => vec![less, at_least],
            Relation::AtMost => vec![at_most, more],
            Relation::Equal => vec![Constraint(above, Sign::Zero), less, more],
        };
        if let Some(case) = cases.iter().position(|case| zone.entails(case)) {
            return Ok(Some(case == 0));
        }
        for Constraint(vector, sign) in &mut cases {
            if *sign == Sign::Positive && self.space.is_integral(vector) {
                (vector[0], *sign) = (vector[0] - 1, Sign::NotNegative);
            }
        }
        Err(Split::Space(cases))
    }
}

fn of_form(form: Linear) -> Symbolic {
    if form.monomials().is_empty() { Symbolic::Known(form.constant().clone().into()) } else { Symbolic::Form(form) }
}

/// The values of a formula, or of a leaf that has few.
fn options(term: Term) -> Option<Vec<Value>> {
    match term.op() {
        Op::Var(var) | Op::Next(var) => var.values(64),
        _ => Some(vec![false.into(), true.into()]),
    }
}
