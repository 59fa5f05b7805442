//! Random runs of a whole machine: by local search where that works, and by the solver where it does not.
//!
//! Unlike `engine::simulation` it goes on from any state, reachable or not, and may be inexact: its states only guide.

use std::cmp::Reverse;
use std::rc::Rc;

use super::menu::Menu;
use super::picker::{EFFORT, Picker};
use super::repair::{Dice, Repair};
use super::valuation::Valuation;
use crate::engine::Unrolling;
use crate::engine::cone::control_values;
use crate::ir::{Number, Op, Rewriter, Role, Sort, State, Term, Trace, Value, Var};
use crate::solver::{Deadline, Solver, Stop};
use crate::transform::Machine;

/// A shorter stretch of counting is walked rather than jumped.
const SHORTEST_JUMP: i32 = 12;
const MOST_IMBALANCE: usize = 16;

/// A state, with the choices of the step that led to it.
pub(super) struct Sample {
    /// In the order of `Simulator::vars`.
    pub values: Box<[Value]>,
    pub origin: Origin,
    pub depth: usize,
}

pub(super) enum Origin {
    Initial,
    After(Rc<Sample>),
    /// No run to it is on record.
    Unknown,
}

/// A value of a finite variable that never changes, such as a kind of fault. Constraints can make one rare.
struct Configuration {
    leaf: Term,
    value: Value,
    /// How many runs have had it.
    runs: usize,
}

pub(super) struct Simulator {
    machine: Rc<Machine>,
    pub vars: Vec<Var>,
    pub dice: Dice,
    init: Picker,
    step: Picker,
    menu: Menu,
    has_started: bool,
    /// The positions in `vars` of those that are picked at the start and then never change.
    pub frozen: Vec<usize>,
    configurations: Vec<Configuration>,
    /// The positions in `vars` of those that commands assign.
    memory: Vec<usize>,
    /// The leaves that `load` fixes, by their position in `vars`.
    loaded: Vec<(usize, Term)>,
    /// Every comparison in a step, if all of them are linear.
    comparisons: Option<Vec<(Term, &'static Number)>>,
}

impl Simulator {
    /// Runs stay where `premise` holds. No jump passes a change in `watched`.
    pub fn new(machine: &Rc<Machine>, premise: Term, watched: Term, dice: Dice) -> Simulator {
        let vars: Vec<Var> = machine.variables().collect();
        let after = |var: Var| if machine.system.is_choice(var) { Term::var(var) } else { Term::next(var) };
        let starting = machine.init.iter().chain(&machine.invariant).copied().chain(premise.conjuncts()).collect();
        let may_fail = |part: &Term| part.current_vars().iter().any(|var| !machine.is_frozen(*var));
        let kept = premise.conjuncts().into_iter().filter(may_fail);
        let mut priming = Rewriter::priming();
        let stepping = machine
            .step
            .iter()
            .copied()
            .chain(machine.invariant.iter().copied().chain(kept).map(|term| priming.rewrite(term)));
        let stepping: Vec<Term> = stepping.filter(|term| term.has_current() || term.has_next()).collect();
        let comparisons = comparisons(stepping.iter().chain(machine.next_values.values()).copied().chain([watched]));
        let init = Picker::new(&vars, &machine.initial_values, Term::var, starting);
        let mut step = Picker::new(&vars, &machine.next_values, after, stepping);
        step.free.retain(|(var, _)| !var.is_rigid());
        let loaded = vars.iter().enumerate().filter(|(_, var)| !machine.system.is_choice(**var));
        let loaded = loaded.map(|(at, var)| (at, Term::var(*var))).collect();
        let is_parameter = |var: Var| machine.is_frozen(var) && !machine.initial_values.contains_key(&var);
        let frozen: Vec<usize> = (0..vars.len()).filter(|at| is_parameter(vars[*at])).collect();
        let of = |var: Var| {
            control_values(var).into_iter().map(move |value| Configuration { leaf: Term::var(var), value, runs: 0 })
        };
        let configurations = frozen.iter().flat_map(|at| of(vars[*at])).collect();
        let memory = (0..vars.len()).filter(|at| machine.system.role(vars[*at]) == Some(Role::State)).collect();
        Simulator {
            machine: machine.clone(),
            memory,
            configurations,
            vars,
            dice,
            init,
            step,
            menu: Menu::of(&machine.system.step, machine),
            has_started: false,
            frozen,
            loaded,
            comparisons,
        }
    }

    /// The valuation on which state formulas read `sample`.
    pub fn load(&mut self, sample: &Sample) -> &mut Valuation {
        for (at, leaf) in &self.loaded {
            self.step.valuation.fix(*leaf, sample.values[*at].clone());
        }
        &mut self.step.valuation
    }

    /// Whether the two differ in more than their inputs and choices.
    pub fn has_moved(&self, before: &Sample, after: &Sample) -> bool {
        self.memory.iter().any(|at| before.values[*at] != after.values[*at])
    }

    /// In the state last loaded.
    pub fn holds(&mut self, formula: Term) -> bool {
        self.step.valuation.holds(formula)
    }

    /// A random initial state. Where those are hard to hit, it is a few changes away from the one before.
    pub fn start(&mut self, deadline: Deadline) -> Result<Option<Sample>, Stop> {
        let Simulator { init, dice, machine, .. } = self;
        if !self.has_started || !init.is_satisfied() {
            init.free.iter().for_each(|(var, leaf)| init.valuation.choose(*leaf, dice.value(*var)));
            let exact = || Unrolling::from_initial(machine);
            if !Repair::solve(&mut init.valuation, dice, &init.constraints, EFFORT)
                && !init.solve_exactly(exact, &[], dice, deadline)?
            {
                return Ok(None);
            }
            self.has_started = true;
        }
        init.shake(dice);
        self.balance(deadline)?;
        Ok(Some(self.init.sample(None)))
    }

    /// Moves the initial state to a configuration that has been far rarer than the others, if there is one.
    fn balance(&mut self, deadline: Deadline) -> Result<(), Stop> {
        let Simulator { init, dice, machine, configurations, .. } = self;
        configurations.sort_by_key(|configuration| Reverse(configuration.runs));
        if let [commonest, .., rarest] = &configurations[..]
            && (rarest.runs + 1) * MOST_IMBALANCE <= commonest.runs
            && !init.solve_exactly(
                || Unrolling::from_initial(machine),
                &[(rarest.leaf, rarest.value.clone())],
                dice,
                deadline,
            )?
        {
            configurations.pop();
        }
        for Configuration { leaf, value, runs } in configurations {
            *runs += usize::from(init.valuation.value(*leaf) == value);
        }
        Ok(())
    }

    /// An initial state that agrees with `model` on the values that never change, if one is easy to find.
    pub fn start_like(&mut self, model: &Sample) -> Option<Sample> {
        let Simulator { init, dice, vars, frozen, .. } = self;
        frozen.iter().for_each(|at| init.valuation.choose(Term::var(vars[*at]), model.values[*at].clone()));
        let found = self.has_started
            && !frozen.is_empty()
            && Repair::solve(&mut init.valuation, dice, &init.constraints, EFFORT / 10);
        found.then(|| init.sample(None))
    }

    /// A random successor. Each input changes with the probability `unrest`. A dead end is only probably one
    /// unless the search is `thorough`.
    pub fn advance(
        &mut self,
        from: &Rc<Sample>,
        unrest: f32,
        thorough: bool,
        deadline: Deadline,
    ) -> Result<Option<Sample>, Stop> {
        self.load(from);
        let Simulator { step, dice, machine, loaded, .. } = self;
        let mut chosen = Vec::new();
        for (var, leaf) in &step.free {
            let role = machine.system.variables[var].role;
            let changes = role == Role::Choice || dice.rng.f32() < unrest;
            let value = match role {
                Role::Choice | Role::Input if changes => dice.value(*var),
                _ => step.valuation.value(Term::var(*var)).clone(),
            };
            chosen.extend((role == Role::State && changes).then_some((*var, *leaf)));
            step.valuation.choose(*leaf, value);
        }
        if !self.menu.pick(&mut step.valuation, &mut dice.rng) {
            return Ok(None);
        }
        if !Repair::solve(&mut step.valuation, dice, &step.constraints, EFFORT) {
            let exact = || Unrolling::from_anywhere(machine).extended(1);
            let scalars = loaded.iter().filter(|(at, _)| !matches!(from.values[*at], Value::Array(_)));
            let state: Vec<_> = scalars.map(|(at, leaf)| (*leaf, from.values[*at].clone())).collect();
            if !thorough || !step.solve_exactly(exact, &state, dice, deadline)? {
                return Ok(None);
            }
        }
        chosen.into_iter().for_each(|(var, leaf)| _ = step.vary(leaf, dice.value(var)));
        Ok(Some(step.sample(Some(from))))
    }

    /// The first state in the solver's model of an unrolling.
    pub fn read_first(&mut self, solver: &mut Solver, initial: bool) -> Result<Sample, Stop> {
        if initial {
            self.init.read(solver, 0)?;
            return Ok(self.init.sample(None));
        }
        let values = self.vars.iter().map(|var| solver.value(*var, 0)).collect::<Result<_, _>>()?;
        Ok(Sample { values, origin: Origin::Unknown, depth: 0 })
    }

    /// The state behind `from`, which stands at `frame` of the solver's model.
    pub fn read_next(&mut self, solver: &mut Solver, from: &Rc<Sample>, frame: usize) -> Result<Sample, Stop> {
        self.load(from);
        self.step.read(solver, frame)?;
        Ok(self.step.sample(Some(from)))
    }

    /// After `read_next`: by position, the earlier variables that allow the step and give `effect` its value.
    pub fn causes(&mut self, effect: Term) -> Vec<bool> {
        let leaves = self.step.valuation.reasons(self.step.constraints.iter().copied().chain([effect.primed()]));
        self.vars.iter().map(|var| leaves.contains(&Term::var(*var))).collect()
    }

    /// After `advance` from `before` to `after`: if that step only counts, the state shortly before it stops doing so.
    pub fn jump(&mut self, before: &Sample, after: &Sample) -> Option<Sample> {
        let mut strides = Vec::new();
        for (at, _) in self.loaded.iter().filter(|(at, _)| self.machine.next_values.contains_key(&self.vars[*at])) {
            match (&before.values[*at], &after.values[*at]) {
                (old, new) if old == new => {}
                (Value::Number(old), Value::Number(new)) => strides.push((*at, new - old)),
                _ => return None,
            }
        }
        let moved = |steps: &Number| {
            let mut values = after.values.clone();
            for (at, stride) in &strides {
                values[*at] = (stride * steps + values[*at].as_number().unwrap_or(&Number::ZERO)).into();
            }
            Sample { values, origin: Origin::Unknown, depth: after.depth }
        };
        let comparisons = self.comparisons.clone().filter(|_| !strides.is_empty())?;
        let mut readings = Vec::new();
        for steps in [Number::ZERO, Number::ONE] {
            let valuation = self.load(&moved(&steps));
            readings.push(comparisons.iter().map(|(argument, _)| valuation.number(*argument)).collect::<Vec<_>>());
            if !self.step.is_satisfied() || self.step.sample(None).values != moved(&(steps + Number::ONE)).values {
                return None;
            }
        }
        let crossings = comparisons.iter().zip(&readings[0]).zip(&readings[1]).filter(|((_, old), new)| old != new);
        let crossings = crossings.map(|(((_, bound), old), new)| (*bound - old) / (new - old));
        let steps = crossings.filter(|steps| !steps.is_negative()).min()?.floor() - Number::from(2);
        (steps >= SHORTEST_JUMP.into()).then(|| moved(&steps))
    }

    /// The run that ends in `last`, if it is on record.
    pub fn trace(&self, last: &Sample) -> Result<Option<Trace>, Stop> {
        let mut run = vec![last];
        loop {
            match &run[run.len() - 1].origin {
                Origin::Initial => break,
                Origin::After(before) => run.push(before),
                Origin::Unknown => return Ok(None),
            }
        }
        let state = |sample: &&Sample| self.vars.iter().copied().zip(sample.values.iter().cloned()).collect();
        let mut states: Vec<State> = run.iter().rev().map(state).collect();
        for var in self.machine.system.step_choices() {
            for at in 1..states.len() {
                let choice = states[at][&var].clone();
                states[at - 1].insert(var, choice);
            }
        }
        self.machine.complete(&mut states, true)?;
        Ok(Some(Trace { states, ..Trace::default() }))
    }
}

fn comparisons(roots: impl Iterator<Item = Term>) -> Option<Vec<(Term, &'static Number)>> {
    let (mut found, mut linear) = (Vec::new(), true);
    Term::walk(roots, |term| {
        match term.op() {
            Op::Compare(_, bound) => found.push((term.args()[0], bound)),
            Op::Const(_) | Op::Var(_) | Op::Next(_) | Op::Ite | Op::Sum { .. } => {}
            _ => linear &= term.sort() == Sort::Bool,
        }
        true
    });
    linear.then_some(found)
}
