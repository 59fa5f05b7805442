//! A counterexample counts only if it would be one whatever values the system's guesses had.
//!
//! Dependence follows the run: the branch that an `Ite` does not take has no influence, and neither have the other
//! operands of an `And` or `Or` that one operand decides. It errs only towards dependence.

use super::Rejection;
use crate::ir::{EvalError, Evaluator, Map, Op, OrderedMap, OrderedSet, Role, State, System, Term, Trace, Update, Var};

/// Dependence is followed step by step, so the stretches of a trace are written out.
pub(super) const MOST_UNLISTED_STEPS: usize = 100_000;

/// The index of a source that a value depends on.
type Taint = Option<usize>;
pub(super) type Taints = Map<Var, usize>;

/// `formula` is read in every state if it is temporal, and otherwise on the last step or in the last state.
pub(super) fn check_independence(
    system: &System,
    trace: &Trace,
    formula: Term,
    on_step: bool,
) -> Result<(), Rejection> {
    if system.guesses.is_empty() {
        return Ok(());
    }
    if trace.steps() - (trace.states.len() - 1) > MOST_UNLISTED_STEPS {
        return Err(EvalError::Irregular.into());
    }
    let trace = trace.cut_evenly(system, &[], usize::MAX)?;
    let dependence = Dependence::new(system, system.guesses.iter().map(|guess| guess.var));
    let mut tainted = dependence.at_start(&trace.states[0], &OrderedSet::default());
    let mut found = None;
    for (position, state) in trace.states.iter().enumerate() {
        let next = trace.states.get(position + 1);
        let mut flow = dependence.flow(&tainted, state, next);
        let initial = if position == 0 { system.init.conditions() } else { Vec::new() };
        found = found.or_else(|| initial.iter().chain(&system.constraints).find_map(|condition| flow.of(*condition)));
        if formula.is_temporal() || position + usize::from(on_step) == trace.steps() {
            found = found.or(flow.of(formula));
        }
        if next.is_some() {
            found = found.or(flow.of_conditions());
            tainted = flow.after();
        }
    }
    // A lasso that closes on a guessed value may not close in reality.
    let unclosed =
        trace.loop_start.and_then(|_| system.with_role(Role::State).find_map(|var| tainted.get(&var).copied()));
    found.or(unclosed).map_or(Ok(()), |guess| Err(Rejection::Guessed(system.guesses[guess].clone())))
}

/// Follows some variables, the sources, through the steps of a system.
pub(super) struct Dependence<'a> {
    system: &'a System,
    writers: OrderedMap<Var, Vec<(Term, &'a Update)>>,
    conditions: Term,
    sources: Taints,
}

impl<'a> Dependence<'a> {
    pub fn new(system: &'a System, sources: impl Iterator<Item = Var>) -> Dependence<'a> {
        let (writers, conditions) = (system.step.writers(), Term::all(system.step.conditions()));
        Dependence { system, writers, conditions, sources: sources.zip(0..).collect() }
    }

    /// The taints of an initial state, in which the `unset` variables are sources too.
    pub fn at_start(&self, state: &State, unset: &OrderedSet<Var>) -> Taints {
        let (mut tainted, writers) = (self.sources.clone(), self.system.init.writers());
        tainted.extend(unset.iter().copied().zip(self.sources.len()..));
        loop {
            let mut flow = self.flow(&tainted, state, None);
            let clean = writers.iter().filter(|(var, _)| !tainted.contains_key(*var));
            let found: Taints = clean
                .filter_map(|(var, updates)| {
                    Some((*var, flow.acting(updates)?.value.and_then(|value| flow.of(value))?))
                })
                .collect();
            if found.is_empty() {
                return tainted;
            }
            tainted.extend(found);
        }
    }

    pub fn flow<'f>(&'f self, tainted: &'f Taints, state: &'f State, next: Option<&'f State>) -> Flow<'f> {
        Flow { dependence: self, evaluator: Evaluator::new(state, next), tainted, known: Map::default() }
    }
}

/// The taints of terms in one state, and on the step out of it.
pub(super) struct Flow<'a> {
    pub evaluator: Evaluator<'a>,
    dependence: &'a Dependence<'a>,
    tainted: &'a Taints,
    known: Map<Term, Taint>,
}

impl Flow<'_> {
    /// Of the guards and relations that allow the step.
    pub fn of_conditions(&mut self) -> Taint {
        self.of(self.dependence.conditions)
    }

    /// The taints of the next state.
    pub fn after(mut self) -> Taints {
        let (mut after, system) = (self.dependence.sources.clone(), self.dependence.system);
        after.extend(system.with_role(Role::State).filter_map(|var| Some((var, self.of(Term::next(var))?))));
        after
    }

    fn acting<'u>(&mut self, updates: &[(Term, &'u Update)]) -> Option<&'u Update> {
        updates.iter().find(|(fires, _)| self.evaluator.holds(*fires) == Ok(true)).map(|(_, update)| *update)
    }

    pub fn of(&mut self, term: Term) -> Taint {
        if self.tainted.is_empty() {
            return None;
        }
        if let Some(known) = self.known.get(&term) {
            return *known;
        }
        // A variable whose next value reads itself depends on nothing more through that cycle.
        self.known.insert(term, None);
        let args = term.args();
        let taint = match term.op() {
            Op::Var(var) => self.definition(*var).map_or(self.tainted.get(var).copied(), |value| self.of(value)),
            Op::Next(var) => self.dependence.sources.get(var).copied().or_else(|| self.of_next(*var)),
            Op::Ite if !term.is_temporal() => self.of(args[0]).or_else(|| {
                let taken = if self.evaluator.holds(args[0]) == Ok(true) { args[1] } else { args[2] };
                self.of(taken)
            }),
            Op::And | Op::Or if args.iter().any(|arg| self.decides(*arg, *term.op() == Op::Or)) => None,
            _ => args.iter().find_map(|arg| self.of(*arg)),
        };
        self.known.insert(term, taint);
        taint
    }

    fn decides(&mut self, operand: Term, truth: bool) -> bool {
        !operand.is_temporal() && self.evaluator.holds(operand) == Ok(truth) && self.of(operand).is_none()
    }

    fn definition(&self, var: Var) -> Option<Term> {
        if let Role::Defined(value) = self.dependence.system.role(var)? { Some(value) } else { None }
    }

    fn of_next(&mut self, var: Var) -> Taint {
        if let Some(value) = self.definition(var) {
            return self.of(value.primed());
        }
        if self.dependence.system.role(var)? != Role::State {
            return None;
        }
        let acting = self.dependence.writers.get(&var).and_then(|updates| self.acting(updates));
        self.of(acting.map_or(Some(Term::var(var)), |update| update.value)?)
    }
}
