//! Which variables make up a location, which are dimensions of its polyhedron, and the way between terms and vectors.

use super::polyhedron::{Constraint, Polyhedron, Sign, TooComplex, Vector, dot, reduced, unit};
use crate::engine::Goal;
use crate::engine::cone::{Cone, is_control};
use crate::engine::forms::{branches, plain_tests, unprimed};
use crate::ir::{Linear, Map, Number, Op, OrderedSet, Relation, Role, Sort, Term, Var};

const MOST_TESTS: usize = 400;

pub(super) struct Space {
    /// The control variables.
    pub discrete: Vec<Var>,
    /// The leaf at each position of a vector. First the number 1, then the state's numbers, then those a step picks.
    pub axes: OrderedSet<Term>,
    /// How many of the axes belong to a state.
    pub size: usize,
    /// By axis, whether it is a symbolic constant.
    pub frozen: Vec<bool>,
    /// Inputs that no step reads in advance. Nothing about them needs to be remembered.
    pub fleeting: OrderedSet<Var>,
    /// Directions in which a state can be moved with no effect on its future, such as all clocks at once.
    pub shifts: Vec<Vector>,
    /// The linear comparisons that the goal makes, read in one state.
    pub goal_tests: OrderedSet<Term>,
    /// The axes that are only ever given constants, and so are control state in all but type.
    pub labels: OrderedSet<Term>,
    /// The comparisons of the goal, and then those of the steps.
    pub tests: OrderedSet<Term>,
}

impl Space {
    pub fn of(goal: &Goal, cone: &Cone) -> Result<Space, TooComplex> {
        let machine = &*goal.machine;
        let text = || cone.step.iter().copied().chain(cone.updates(machine).map(|(_, value)| value));
        let read_ahead: OrderedSet<Var> = text().flat_map(Term::next_vars).collect();
        let is_fleeting = |var: &Var| machine.system.variables[var].role == Role::Input && !read_ahead.contains(var);
        let fleeting: OrderedSet<Var> = cone.state_vars(machine).filter(is_fleeting).collect();
        let discrete = cone.state_vars(machine).filter(|var| is_control(*var) && !fleeting.contains(var)).collect();

        let is_dimension = |var: &Var| var.sort().is_numeric() && !is_control(*var);
        let mut numbers: Vec<Var> = cone.state_vars(machine).filter(is_dimension).collect();
        numbers.sort_by_key(|var| (machine.is_frozen(*var), *var));
        let mut axes: OrderedSet<Term> = [Term::number(1)].into_iter().collect();
        axes.extend(numbers.iter().map(|var| Term::var(*var)));
        let size = axes.len();
        let frozen = [true].into_iter().chain(numbers.iter().map(|var| machine.is_frozen(*var))).collect();
        let picked = numbers.iter().filter(|var| !machine.next_values.contains_key(*var) && !fleeting.contains(*var));
        axes.extend(picked.map(|var| Term::next(*var)));
        let indices = cone.vars.iter().filter(|var| machine.system.is_choice(**var) && var.value_count().is_none());
        axes.extend(indices.filter(|var| is_dimension(var)).map(|var| Term::var(*var)));

        let is_label = |(var, value): &(Var, Term)| {
            numbers.contains(var)
                && branches(*value).iter().all(|own| own.as_value().is_some() || own.as_var() == Some(*var))
        };
        let changing = cone.updates(machine).filter(|(var, _)| !machine.is_frozen(*var));
        let labels = changing.filter(is_label).map(|(var, _)| Term::var(var)).collect();
        let of_goal = comparisons([goal.invariant].into_iter());
        let all = comparisons([goal.invariant].into_iter().chain(text()));
        let (goal_tests, tests) = (linear_tests(&of_goal), linear_tests(&all));
        let mut space = Space { discrete, axes, size, frozen, fleeting, shifts: Vec::new(), goal_tests, labels, tests };
        let updates = numbers.iter().filter_map(|var| Some(Term::var(*var) - *machine.next_values.get(var)?));
        space.shifts = space.symmetries(all.iter().map(|test| test.args()[0]).chain(updates))?;
        Ok(space)
    }

    /// The directions along which none of `forms` changes, whichever branches of their conditionals are taken.
    fn symmetries(&self, forms: impl Iterator<Item = Term>) -> Result<Vec<Vector>, TooComplex> {
        let mut still = Vec::new();
        let mut known = Map::default();
        for form in forms {
            let form = self.first_branch(form, &mut known, &mut still);
            still.push(form);
        }
        let mut directions = Polyhedron::space(self.size);
        for at in (0..self.size).filter(|at| self.frozen[*at]) {
            directions.cut(&Constraint(unit(self.size, at), Sign::Zero))?;
        }
        for form in still {
            directions.cut(&Constraint(self.vector(&form.into()).ok_or(TooComplex)?, Sign::Zero))?;
        }
        Ok(directions.lines().to_vec())
    }

    /// The linear part of a number over the state's axes. Adds how other branches differ from it to `still`.
    fn first_branch(&self, term: Term, known: &mut Map<Term, Term>, still: &mut Vec<Term>) -> Term {
        if let Some(form) = known.get(&term) {
            return *form;
        }
        let mut of = |term: Term| self.first_branch(term, known, still);
        let form = match term.op() {
            Op::Var(var) | Op::Next(var) if self.is_in_state(Term::var(*var)) => Term::var(*var),
            Op::Sum { coefficients, .. } => {
                let parts = term.args().iter().map(|arg| of(*arg)).zip(coefficients.iter().cloned());
                Linear::sum(parts, Number::ZERO).to_term()
            }
            Op::Ite => {
                let (then, otherwise) = (of(term.args()[1]), of(term.args()[2]));
                still.push(then - otherwise);
                then
            }
            _ => Term::number(0),
        };
        known.insert(term, form);
        form
    }

    fn is_in_state(&self, leaf: Term) -> bool {
        self.axes.get_index_of(&leaf).is_some_and(|at| at < self.size)
    }

    /// The coefficients by axis, if the form has no other leaves.
    pub fn coefficients(&self, form: &Linear) -> Option<Vec<Number>> {
        let mut coefficients = vec![Number::ZERO; self.axes.len()];
        coefficients[0] = form.constant().clone();
        for (leaf, coefficient) in form.monomials() {
            coefficients[self.axes.get_index_of(leaf)?] = coefficient.clone();
        }
        Some(coefficients)
    }

    /// A positive multiple of the form.
    pub fn vector(&self, form: &Linear) -> Option<Vector> {
        integral(&self.coefficients(form)?).ok()
    }

    /// The form, if it is linear in a state's numbers and no shift changes it.
    pub fn state_vector(&self, form: &Linear) -> Option<Vector> {
        let mut vector = self.vector(form).filter(|vector| vector[self.size..].iter().all(|entry| *entry == 0))?;
        vector.truncate(self.size);
        self.shifts.iter().all(|shift| dot(shift, &vector) == 0).then_some(vector)
    }

    pub fn mentions_axis(&self, term: Term) -> bool {
        term.args().iter().any(|arg| {
            self.axes[1..].iter().any(|axis| axis == arg)
                || matches!(arg.op(), Op::Sum { .. }) && self.mentions_axis(*arg)
        })
    }

    /// Whether the condition is a comparison that a shift changes, such as that time is not negative.
    pub fn is_absolute(&self, condition: Term) -> bool {
        match (condition.op(), condition.args()) {
            (Op::Not, &[inner]) => self.is_absolute(inner),
            (Op::Compare(..), &[argument]) => {
                self.vector(&argument.into()).is_some_and(|form| self.shifts.iter().any(|shift| dot(shift, &form) != 0))
            }
            _ => false,
        }
    }

    pub fn is_integral(&self, form: &[i64]) -> bool {
        form.iter().zip(&self.axes).all(|(entry, axis)| *entry == 0 || axis.sort() == Sort::Int)
    }

    pub fn formula(&self, Constraint(vector, sign): &Constraint) -> Term {
        let below_zero =
            Linear::sum(self.axes.iter().copied().zip(vector.iter().map(|c| Number::from(-c))), Number::ZERO);
        below_zero.compare_to_zero(match sign {
            Sign::Zero => Relation::Equal,
            Sign::NotNegative => Relation::AtMost,
            Sign::Positive => Relation::Less,
        })
    }
}

fn comparisons(roots: impl Iterator<Item = Term>) -> Vec<Term> {
    let mut found = Vec::new();
    Term::walk(roots, |term| {
        found.extend(matches!(term.op(), Op::Compare(..)).then_some(term));
        true
    });
    found
}

fn linear_tests(comparisons: &[Term]) -> OrderedSet<Term> {
    let tests = comparisons.iter().take(MOST_TESTS).flat_map(|test| plain_tests(*test)).map(unprimed);
    tests.map(Term::atom).filter(|test| test.as_bool().is_none()).collect()
}

/// The least positive multiple that has only integers.
pub(super) fn integral(numbers: &[Number]) -> Result<Vector, TooComplex> {
    let scale = Number::common_denominator(numbers);
    let entries = numbers.iter().map(|number| (number * &scale).to_i64().map(i128::from));
    reduced(entries.collect::<Option<Vec<_>>>().ok_or(TooComplex)?.into_iter())
}
