//! One step, exactly: by drawing and evaluating, or by the solver if no draw will do. What the solver proposes is
//! evaluated like any draw, so every state comes from the evaluator.

use std::rc::Rc;

use super::dice::Dice;
use super::plan::Plan;
use super::{Pin, Request};
use crate::engine::Unrolling;
use crate::ir::{Evaluator, Map, Number, Op, OrderedSet, Relation, Set, Sort, State, Term, Value, Var};
use crate::solver::{Deadline, Lit, Solver, Stop};
use crate::transform::Machine;

const TRIES: usize = 24;
/// Each use leaves atoms behind, which slow the solver down.
const SOLVER_USES: usize = 64;
/// How many of its draws the solver is asked to keep. Each that it cannot costs a check.
const RANDOM_WISHES: usize = 8;

pub struct Stepper {
    pub machine: Rc<Machine>,
    pub step: Rc<Plan>,
    pub choices: Set<Var>,
    pub dice: Dice,
    initial: Rc<Plan>,
    reals: Vec<Var>,
    /// What tells the solver the current state: the scalars, and what the step reads of arrays.
    readings: Vec<Term>,
    solver: Option<(Solver, usize)>,
}

#[derive(Default)]
pub struct Move {
    /// `None` if no step meets the demands.
    pub state: Option<State>,
    /// A fault has not been ruled out for the steps that were tried.
    pub is_suspect: bool,
}

impl Stepper {
    pub fn new(machine: Rc<Machine>, seed: u64, watched: &[Term]) -> Stepper {
        let (initial, step) = (Plan::initial(&machine), Plan::step(&machine));
        let choices: Set<Var> = machine.system.step_choices().collect();
        let dice = Dice::new(seed, initial.terms().chain(step.terms()).chain(watched.iter().copied()));
        let is_scalar = |term: &Term| !matches!(term.sort(), Sort::Array { .. });
        let held: OrderedSet<Var> = machine.variables().filter(|var| !choices.contains(var)).collect();
        let mut readings: Vec<Term> = held.iter().copied().map(Term::var).filter(is_scalar).collect();
        Term::walk(step.terms(), |term| {
            let is_reading = *term.op() == Op::Select && is_scalar(&term) && !term.has_next();
            readings.extend((is_reading && term.current_vars().is_subset(&held)).then_some(term));
            true
        });
        let reals = held.iter().copied().filter(|var| var.sort() == Sort::Real).collect();
        Stepper { machine, step: step.into(), choices, dice, initial: initial.into(), reals, readings, solver: None }
    }

    /// With no state to come `from`, finds an initial one. `suspect` is a formula on the step.
    pub fn find(&mut self, from: Option<&State>, request: &Request, suspect: Term) -> Result<Move, Stop> {
        let (plan, nothing) = (if from.is_some() { &self.step } else { &self.initial }.clone(), State::default());
        let (before, fixed) = (from.unwrap_or(&nothing), request.fixed_values());
        let mut found = Move::default();
        for _ in 0..TRIES {
            let drawn = self.draw(&plan, before, &fixed)?;
            let state = self.evaluate(&plan, before, drawn, suspect, &mut found.is_suspect)?;
            if let Some(state) = state.filter(|state| holds(&request.demands, state))
                && holds(&request.wishes, found.state.insert(state))
            {
                return Ok(found);
            }
        }
        found.is_suspect = true;
        let solved = self.solve(&plan, from, request, &fixed).and_then(|values| {
            let Some(values) = values else { return Ok(None) };
            let state = self.evaluate(&plan, before, values, Term::bool(false), &mut false)?;
            let state = state.filter(|state| holds(&request.demands, state));
            state.map(Some).ok_or_else(|| {
                Stop::GaveUp("the solver's step does not hold up, as may happen with infinite arrays".into())
            })
        });
        if found.state.is_none() || matches!(solved, Ok(Some(_))) {
            found.state = solved?;
        }
        Ok(found)
    }

    fn draw(&mut self, plan: &Plan, before: &State, fixed: &Map<Var, Value>) -> Result<Vec<Value>, Stop> {
        let mut evaluator = Evaluator::new(before, None);
        let mut values = Vec::new();
        for draw in &plan.draws {
            values.push(match fixed.get(&draw.var).filter(|value| draw.var.admits_value(value)) {
                Some(value) => value.clone(),
                None if draw.options.is_empty() => self.dice.value(draw.var, before, &self.reals),
                None => {
                    let open = (0..draw.options.len()).filter(|at| evaluator.holds(draw.options[*at]) != Ok(false));
                    Number::from(self.dice.rng.choice(open.collect::<Vec<_>>()).unwrap_or(0)).into()
                }
            });
        }
        Ok(values)
    }

    /// The state that the values lead to. It holds the choices that led to it.
    fn evaluate(
        &self,
        plan: &Plan,
        before: &State,
        drawn: Vec<Value>,
        suspect: Term,
        is_suspect: &mut bool,
    ) -> Result<Option<State>, Stop> {
        let mut evaluator = Evaluator::new(before, None);
        let mut new = Vec::with_capacity(plan.draws.len() + plan.functions.len());
        for (draw, value) in plan.draws.iter().zip(drawn) {
            evaluator.bind(draw.leaf, value.clone());
            new.push((draw.var, value));
        }
        for (var, target, function) in &plan.functions {
            let value = evaluator.value(*function)?;
            evaluator.bind(*target, value.clone());
            new.push((*var, value));
        }
        *is_suspect |= evaluator.holds(suspect) != Ok(false);
        for condition in &plan.conditions {
            if !evaluator.holds(*condition)? {
                return Ok(None);
            }
        }
        let mut state = before.clone();
        state.extend(new);
        self.machine.complete(std::slice::from_mut(&mut state), false)?;
        Ok(Some(state))
    }

    /// Says that frame 0 is `state`.
    pub fn describe(&self, solver: &mut Solver, state: &State) -> Result<Vec<Lit>, Stop> {
        let mut evaluator = Evaluator::new(state, None);
        self.readings
            .iter()
            .map(|term| Ok(solver.lit(term.equals(Term::constant(evaluator.value(*term)?)), 0)))
            .collect()
    }

    /// The pin as a formula on the step or, if `initial`, on the first state.
    pub fn formula(&self, (term, value): &Pin, initial: bool) -> Term {
        let formula = self.machine.inline(*term).equals(Term::constant(value.clone()));
        if initial || term.current_vars().iter().any(|var| self.choices.contains(var)) {
            formula
        } else {
            formula.primed()
        }
    }

    fn solve(
        &mut self,
        plan: &Plan,
        from: Option<&State>,
        request: &Request,
        fixed: &Map<Var, Value>,
    ) -> Result<Option<Vec<Value>>, Stop> {
        let (mut solver, uses) = match self.solver.take().filter(|(_, uses)| from.is_some() && *uses < SOLVER_USES) {
            Some(kept) => kept,
            None if from.is_none() => (Unrolling::from_initial(&self.machine).solver, SOLVER_USES),
            None => (Unrolling::from_anywhere(&self.machine).extended(1).solver, 0),
        };
        let drawn = plan.draws.iter().zip(self.draw(plan, from.unwrap_or(&State::default()), fixed)?);
        let mut random: Vec<_> = drawn.filter(|(_, value)| !matches!(value, Value::Array(_))).collect();
        self.dice.rng.shuffle(&mut random);
        random.sort_by_key(|(draw, _)| draw.options.is_empty());
        let random: Vec<Pin> =
            random.into_iter().take(RANDOM_WISHES).map(|(draw, value)| (Term::var(draw.var), value)).collect();

        let mut given = from.map_or(Ok(Vec::new()), |state| self.describe(&mut solver, state))?;
        let mut lit = |pin: &Pin| solver.lit(self.formula(pin, from.is_none()), 0);
        given.extend(request.demands.iter().map(&mut lit));
        let wishes = request.wishes.iter().chain(&random).map(lit).collect();
        let frame = |var: Var| usize::from(from.is_some() && !self.choices.contains(&var));
        let is_possible = grant(&mut solver, &given, wishes)?;
        let values = is_possible
            .then(|| plan.draws.iter().map(|draw| solver.value(draw.var, frame(draw.var))).collect())
            .transpose();
        self.solver = Some((solver, uses + 1));
        values
    }
}

fn holds(pins: &[Pin], state: &State) -> bool {
    let mut evaluator = Evaluator::new(state, None);
    pins.iter().all(|(term, value)| evaluator.value(*term).as_ref() == Ok(value))
}

/// Whether `given` can hold. If so, the model keeps to the wishes, of which later ones give way first.
fn grant(solver: &mut Solver, given: &[Lit], mut wishes: Vec<Lit>) -> Result<bool, Stop> {
    while !solver.check(&[given, &wishes].concat(), Deadline::NEVER)? {
        let core: Set<Lit> = solver.core().collect();
        let Some(culprit) = wishes.iter().rposition(|wish| core.contains(wish)) else { return Ok(false) };
        wishes.remove(culprit);
    }
    Ok(true)
}

impl Request {
    /// The values that the pins plainly give to variables, such as the selectors of a command that is to fire.
    fn fixed_values(&self) -> Map<Var, Value> {
        let mut fixed = Map::default();
        for (term, value) in self.wishes.iter().rev().chain(&self.demands) {
            fixed.extend(term.as_var().map(|var| (var, value.clone())));
            for part in if value.is_true() { term.conjuncts() } else { Vec::new() } {
                if let (Op::Compare(Relation::Equal, number), &[subject]) = (part.op(), part.args()) {
                    fixed.extend(subject.as_var().map(|var| (var, number.clone().into())));
                }
            }
        }
        fixed
    }
}
