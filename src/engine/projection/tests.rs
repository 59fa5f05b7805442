//! Projections of random formulas, judged by the evaluator and by the solver.

use fastrand::Rng;

use super::{Projector, eliminate};
use crate::ir::{Enumeration, Evaluator, Interval, Number, Relation, Sort, State, Term, Value, Var};
use crate::solver::{Deadline, Solver, Workload};

/// Makes formulas over two variables of each kind. Their current values are kept and their next values eliminated.
struct Generator {
    rng: Rng,
    numbers: Vec<Var>,
    others: Vec<[Var; 2]>,
    array: Option<Var>,
}

impl Generator {
    fn new(seed: u64, sorts: &[Sort], with_array: bool) -> Generator {
        let number = |sort: &Sort| match sort {
            Sort::Int => [Var::integer("i", Interval::new(-9, 70)), Var::integer("j", Interval::new(-3, 4))],
            _ => ["x", "y"].map(|name| Var::new(name, *sort)),
        };
        let colour = Sort::Enum(Enumeration::new("colour", ["r", "g", "b"].map(String::from).into()));
        Generator {
            rng: Rng::with_seed(seed),
            numbers: sorts.iter().flat_map(number).collect(),
            others: [Sort::Bool, colour, Sort::opaque("data")]
                .map(|sort| ["p", "q"].map(|name| Var::new(name, sort)))
                .into(),
            array: with_array.then(|| Var::new("a", Sort::array(Sort::Int, Sort::Int))),
        }
    }

    fn read(&mut self, var: Var) -> Term {
        if self.rng.bool() { Term::var(var) } else { Term::next(var) }
    }

    fn number(&mut self, depth: usize) -> Term {
        if depth == 0 {
            let var = self.numbers[self.rng.usize(..self.numbers.len())];
            return self.read(var).scaled(Number::from([1, 1, -1, 2, -3][self.rng.usize(..5)] as i64));
        }
        let (operand, constant) = (self.number(depth - 1), Term::number(self.rng.i64(-4..5)));
        match (self.rng.u8(..10), operand.sort(), self.array) {
            (0, ..) => self.formula(0).ite(operand, self.number(0)),
            (1, Sort::Int, _) => operand.div_euclid(constant),
            (2, Sort::Int, _) => operand.rem_euclid(constant),
            (3, Sort::Real, _) if self.numbers.len() > 2 => operand.floor(),
            (4 | 5, Sort::Int, Some(array)) => self.read(array).store(constant, self.number(0)).select(operand),
            (6, ..) => operand + constant,
            _ => operand + self.number(0),
        }
    }

    fn formula(&mut self, depth: usize) -> Term {
        let formula = match (depth, self.rng.u8(..4)) {
            (0, 0) => {
                let [first, second] = self.others[self.rng.usize(..self.others.len())];
                self.read(first).equals(self.read(second))
            }
            (0, _) => {
                let relation = [Relation::Less, Relation::AtMost, Relation::Equal][self.rng.usize(..3)];
                let depth = self.rng.usize(..3);
                self.number(depth).compare(relation, Term::number(self.rng.i64(-5..6)))
            }
            (_, 0) => self.formula(depth - 1).ite(self.formula(0), self.formula(depth - 1)),
            _ => self.formula(depth - 1) | self.formula(depth - 1),
        };
        formula.negated_if(self.rng.bool())
    }
}

fn model(formula: Term, vars: &[Var]) -> Option<[State; 2]> {
    let mut solver = Solver::new(Workload::Fresh);
    solver.assert(formula, 0);
    let found = solver.check(&[], Deadline::NEVER).unwrap();
    found.then(|| [0, 1].map(|frame| solver.state(vars.iter().copied(), frame).unwrap()))
}

/// Says that the scalars have these values, and the array at each index that the formulas can read.
fn pinned(state: &State) -> Term {
    Term::all(state.iter().map(|(var, value)| match value {
        Value::Array(table) => Term::all((-300..300).map(|index: i64| {
            let element = Term::constant(table.get(&Number::from(index).into()).clone());
            Term::var(*var).select(Term::number(index)).equals(element)
        })),
        _ => Term::var(*var).equals(Term::constant(value.clone())),
    }))
}

/// Returns how many of the formulas had a model.
fn check_projections(sorts: &[Sort], with_array: bool, seeds: u64) -> u64 {
    let check = |seed: &u64| {
        let mut generator = Generator::new(*seed, sorts, with_array);
        let formula = Term::all((0..3 + seed % 7).map(|at| generator.formula(at as usize % 3 / 2)));
        let vars: Vec<Var> = formula.current_vars().into_iter().chain(formula.next_vars()).collect();
        let Some([current, next]) = model(formula, &vars) else { return false };
        let mut evaluator = Evaluator::new(&current, Some(&next));
        let projection = Term::all(Projector::new(Term::has_next).project(&[formula], &mut evaluator).unwrap());
        assert!(!projection.has_next() && evaluator.holds(projection).unwrap(), "seed {seed}: {projection:?}");
        for _ in 0..if with_array { 1 } else { 4 } {
            let elsewhere = generator.number(0).at_most(generator.number(1));
            if let Some([point, _]) = model(projection & elsewhere, &vars) {
                assert!(model(formula & pinned(&point), &[]).is_some(), "seed {seed}: {projection:?} of {formula:?}");
            }
        }
        true
    };
    (0..seeds).filter(check).count() as u64
}

#[test]
fn a_projection_holds_in_the_model_and_implies_the_existential() {
    for sorts in [&[Sort::Real][..], &[Sort::Int], &[Sort::Int, Sort::Real]] {
        assert!(check_projections(sorts, false, 200) > 50);
    }
}

#[test]
fn array_reads_are_projected_soundly() {
    assert!(check_projections(&[Sort::Int], true, 24) > 8);
}

#[test]
fn a_product_is_fixed_to_its_value() {
    let (x, y) = (Var::new("x", Sort::Real), Var::new("y", Sort::Real));
    let state = |var: Var, value: i64| State::from_iter([(var, Number::from(value).into())]);
    let formula = (Term::var(x) * Term::next(y)).at_most(Term::number(6));
    let projection =
        Projector::new(Term::has_next).project(&[formula], &mut Evaluator::new(&state(x, 1), Some(&state(y, 2))));
    assert_eq!(projection, Ok(vec![Term::var(x).at_most(Term::number(3))]));
}

#[test]
fn elimination_is_exact() {
    let (x, n) = (Term::var(Var::new("x", Sort::Int)), Term::next(Var::new("n", Sort::Int)));
    let [zero, three, six] = [0, 3, 6].map(|number: i64| Term::number(number));
    let found = eliminate(
        x.equals(three * n) & zero.less_than(n) | x.less_than(n) & n.less_than(zero),
        Term::has_next,
        Deadline::NEVER,
    );
    let expected = x.rem_euclid(three).equals(zero) & zero.less_than(x) | x.less_than(Term::number(-1));
    assert!(model(!found.clone().unwrap().equals(expected), &[]).is_none());
    assert!(model(found.unwrap() & x.equals(six), &[]).is_some());
}
