//! The solver against the evaluator, and an incremental context against fresh ones.

use super::*;
use crate::ir::{Evaluator, Interval, Number, Op, Sort};

fn satisfiable(solver: &mut Solver, assumptions: &[Lit]) -> bool {
    solver.check(assumptions, Deadline::NEVER).unwrap()
}

/// Small ranges take the Boolean encoding, wide ones the linear one, and unbounded ones MCSAT.
#[test]
fn every_encoding_of_an_operator_agrees_with_the_evaluator() {
    let ranges = [Interval::new(-7, 7), Interval::new(-40, 40), Interval::ALL];
    for (op, range) in
        [Op::Product, Op::Quotient, Op::Div, Op::Mod].iter().flat_map(|op| ranges.iter().map(move |r| (op, r)))
    {
        let (x, y) = (Var::integer("x", range.clone()), Var::integer("y", range.clone()));
        let term = Term::apply(op, &[Term::var(x), Term::var(y)]);
        let mut solver = Solver::new(Workload::Incremental);
        for (a, b) in [-7, -2, -1, 0, 1, 3, 7].into_iter().flat_map(|a| [-3, -1, 0, 2, 7].map(|b| (a, b))) {
            let state = State::from_iter([(x, Number::from(a).into()), (y, Number::from(b).into())]);
            let expected = Term::constant(Evaluator::new(&state, None).value(term).unwrap());
            assert_eq!(Term::apply(op, &[Term::number(a), Term::number(b)]), expected);
            let operands = solver.lit(Term::var(x).equals(Term::number(a)) & Term::var(y).equals(Term::number(b)), 0);
            let right = solver.lit(term.equals(expected), 0);
            assert!(satisfiable(&mut solver, &[operands, right]), "{a} {op:?} {b} in {range:?}");
            assert!(!satisfiable(&mut solver, &[operands, !right]), "{a} {op:?} {b} in {range:?}");
        }
    }
}

/// Asks for the value of each term, in a random order, with each variable fixed at frames 0 and 1.
fn agree_with_the_evaluator(vars: &[Var], mut terms: Vec<Term>, random: &mut fastrand::Rng) {
    let mut solver = Solver::new(Workload::Incremental);
    for _ in 0..4 {
        let pick = |var: &Var| (*var, random.choice(var.values(usize::MAX).unwrap()).unwrap());
        let pairs: Vec<(Var, Value)> = vars.iter().chain(vars).map(pick).collect();
        let states: Vec<State> = pairs.chunks(vars.len()).map(|pairs| pairs.iter().cloned().collect()).collect();
        let fixed = |(at, (var, value)): (usize, &(Var, Value))| {
            solver.lit(Term::var(*var).equals(Term::constant(value.clone())), at / vars.len())
        };
        let fixed: Vec<Lit> = pairs.iter().enumerate().map(fixed).collect();
        random.shuffle(&mut terms);
        for term in &terms {
            let frame = random.usize(..2);
            let expected = Term::constant(Evaluator::new(&states[frame], None).value(*term).unwrap());
            let right = solver.lit(term.equals(expected), frame);
            assert!(satisfiable(&mut solver, &[&fixed[..], &[right]].concat()), "{term:?}");
            assert!(!satisfiable(&mut solver, &[&fixed[..], &[!right]].concat()), "{term:?}");
        }
    }
}

#[test]
fn nests_of_conditionals_agree_with_the_evaluator() {
    let mut random = fastrand::Rng::with_seed(4);
    let vars = [2, 9, 20, 90].map(|most| Var::integer("v", Interval::new(0, most)));
    for _ in 0..100 {
        let mut terms: Vec<Term> = vars[..random.usize(3..=4)].iter().map(|var| Term::var(*var)).collect();
        for _ in 0..16 {
            let mut recent = || terms[random.usize(terms.len().saturating_sub(4)..terms.len())];
            let (tested, then, otherwise) = (recent(), recent(), recent());
            let [limit, constant] = [(); 2].map(|()| Term::number(random.i32(0..20)));
            let tested = if random.bool() { tested } else { Term::var(vars[random.usize(..3)]) };
            let test = if random.bool() { tested.at_most(limit) } else { tested.equals(limit) };
            terms.push(test.ite(if random.bool() { then } else { constant }, otherwise));
        }
        let sums = terms.iter().map(|term| *term + Term::var(vars[0])).collect();
        agree_with_the_evaluator(&vars, [terms, sums].concat(), &mut random);
    }
}

#[test]
fn a_count_of_flags_agrees_with_the_evaluator() {
    let mut random = fastrand::Rng::with_seed(5);
    for count in [6, 7, 12, 40] {
        let vars: Vec<Var> = (0..=count).map(|_| Var::integer("v", Interval::new(0, 2))).collect();
        let flag = |var: &Var| {
            let [value, then, otherwise] = [0..3, 1..4, -2..1].map(|range| Term::number(random.i32(range)));
            Term::var(*var).equals(value).ite(then, otherwise).scaled(if random.bool() { 2 } else { -1 }.into())
        };
        let sum = vars[1..].iter().map(flag).fold(Term::var(vars[0]) + Term::number(3), |sum, flag| sum + flag);
        agree_with_the_evaluator(&vars, vec![sum; 4], &mut random);
    }
}

#[test]
fn random_call_sequences_agree_with_fresh_contexts() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut unsatisfiable = 0;
    for _ in 0..300 {
        let vars = [Var::integer("a", Interval::new(0, 3)), Var::new("b", Sort::Int), Var::new("c", Sort::Real)];
        let clause = |random: &mut fastrand::Rng| {
            Term::any((0..random.usize(1..3)).map(|_| {
                let [left, right] = [0, 1].map(|_| Term::var(vars[random.usize(0..3)]));
                let right = right.scaled(random.i32(0..3).into()) + Term::number(random.i32(-3..4));
                if random.bool() { left.at_most(right) } else { left.equals(right) }.negated_if(random.bool())
            }))
        };
        let mut solver = Solver::new(Workload::Incremental);
        let mut levels = vec![Vec::new()];
        for _ in 0..30 {
            match random.u8(0..7) {
                0 => (solver.push(), levels.push(Vec::new())).0,
                1 if levels.len() > 1 => (solver.pop(), levels.pop()).0,
                2 | 3 => {
                    let formula = clause(&mut random);
                    solver.assert(formula, 0);
                    levels.last_mut().unwrap().push(formula);
                }
                _ => {
                    let assumed: Vec<Term> = (0..random.usize(0..3)).map(|_| clause(&mut random)).collect();
                    let lits: Vec<Lit> = assumed.iter().map(|formula| solver.lit(*formula, 0)).collect();
                    let asserted = Term::all(levels.iter().flatten().copied());
                    if satisfiable(&mut solver, &lits) {
                        let state = solver.state(vars, 0).unwrap();
                        assert_eq!(Evaluator::new(&state, None).holds(asserted & Term::all(assumed)), Ok(true));
                    } else {
                        let core: Vec<Lit> = solver.core().collect();
                        let needed = assumed.iter().zip(&lits).filter(|(_, lit)| core.contains(lit));
                        let mut fresh = Solver::new(Workload::Fresh);
                        fresh.assert(asserted & Term::all(needed.map(|(formula, _)| *formula)), 0);
                        assert!(!satisfiable(&mut fresh, &[]));
                        unsatisfiable += 1;
                    }
                }
            }
        }
    }
    assert!(unsatisfiable > 500);
}

#[test]
fn values_past_a_machine_word_come_back_exactly() {
    let x = Var::new("x", Sort::Real);
    let huge: Number = format!("-{}/7", "123456789".repeat(40)).parse().unwrap();
    let mut solver = Solver::new(Workload::Incremental);
    solver.assert(Term::var(x).equals(Term::number(huge.clone())), 0);
    assert!(satisfiable(&mut solver, &[]));
    assert_eq!(solver.value(x, 0), Ok(huge.into()));
}

#[test]
fn a_quantifier_constrains_every_element_of_a_model() {
    let array = Var::new("a", Sort::array(Sort::Int, Sort::Int));
    let (bound, index) = (Var::create("i".into(), Sort::Int, Interval::ALL, true), Var::new("n", Sort::Int));
    let five_at = |index: Var| Term::var(array).select(Term::var(index)).equals(Term::number(5));
    let everywhere = Term::forall(bound, five_at(bound));
    let mut solver = Solver::new(Workload::Incremental);
    solver.assert(everywhere, 0);
    let differs = solver.lit(!five_at(index), 0);
    assert!(!satisfiable(&mut solver, &[differs]));
    assert!(satisfiable(&mut solver, &[]));
    let state = solver.state([array], 0).unwrap();
    assert_eq!(Evaluator::new(&state, None).holds(everywhere), Ok(true));
}

#[test]
fn an_interrupted_search_gives_no_answer_and_leaves_the_solver_usable() {
    let pigeons: Vec<Term> = (0..16).map(|_| Term::var(Var::integer("hole", Interval::new(1, 15)))).collect();
    let apart =
        Term::all((0..16).flat_map(|i| (0..i).map(move |j| (i, j))).map(|(i, j)| !pigeons[i].equals(pigeons[j])));
    let mut solver = Solver::new(Workload::Incremental);
    let lit = solver.lit(apart, 0);
    assert_eq!(solver.check(&[lit], Deadline::after(std::time::Duration::from_millis(20))), Err(Stop::OutOfTime));
    assert!(satisfiable(&mut solver, &[!lit]));
}

#[test]
fn cadical_agrees_with_the_evaluator_on_finite_terms() {
    let mut random = fastrand::Rng::with_seed(2);
    let vars = [0, 1, 2].map(|_| Var::integer("v", Interval::new(0, 3)));
    let states: Vec<State> =
        (0..64).map(|n| (0..3).map(|at| (vars[at], Number::from(n >> (2 * at) & 3).into())).collect()).collect();
    let mut answers = [0, 0];
    for _ in 0..300 {
        let mut atom = || {
            let [a, b] = [0, 1].map(|_| Term::var(vars[random.usize(0..3)]));
            (a + b).at_most(Term::number(random.i32(0..6))).negated_if(random.bool())
        };
        let (fact, assumed) = (atom().ite(atom(), atom()) & (atom() | atom()), atom().equals(atom()) & atom());
        let mut encoder = Encoder::new(Substitution::default());
        let [fact_lit, assumed_lit] = [fact, assumed].map(|formula| encoder.formula(formula, 0));
        let mut solver = propositional::Propositional::new(encoder.yices.clone());
        let answer = solver.check([&encoder.axioms, &[fact_lit]], &[assumed_lit], Deadline::NEVER).unwrap();
        let holds = |state: &State| Evaluator::new(state, None).holds(fact & assumed).unwrap();
        assert_eq!(answer, states.iter().any(holds));
        if answer {
            let model = solver.model();
            assert!(holds(&vars.map(|var| (var, encoder.value(&model, var, 0).unwrap())).into_iter().collect()));
        }
        answers[usize::from(answer)] += 1;
    }
    assert!(answers.iter().all(|count| *count > 30), "{answers:?}");
}

#[test]
fn an_uninterpreted_type_may_have_one_element() {
    let sort = Sort::opaque("T");
    let (bound, only) = (Var::create("w".into(), sort, Interval::ALL, true), Var::new("t", sort));
    let mut solver = Solver::new(Workload::Incremental);
    solver.assert(Term::forall(bound, Term::var(bound).equals(Term::var(only))), 0);
    assert!(satisfiable(&mut solver, &[]));
}

#[test]
fn integer_searches_can_be_stopped_at_any_moment() {
    let mut random = fastrand::Rng::with_seed(3);
    let vars: Vec<Term> = (0..40).map(|_| Term::var(Var::integer("n", Interval::new(0, 1000)))).collect();
    let mut solver = Solver::new(Workload::Incremental);
    for _ in 0..20 {
        let sum = vars.iter().fold(Term::number(0), |sum, var| sum + var.scaled(random.i32(-99..100).into()));
        solver.assert(Interval::new(1, 3).holds_of(sum), 0);
    }
    let stops =
        (1..20).filter(|millis| solver.check(&[], Deadline::after(std::time::Duration::from_millis(*millis))).is_err());
    assert!(stops.count() > 0);
}
