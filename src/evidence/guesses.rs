//! A counterexample counts only if it would be one whatever values the system's guesses had.
//!
//! Dependence follows the run: the branch that an `Ite` does not take has no influence, and neither have the other
//! operands of an `And` or `Or` that one operand decides. It errs only towards dependence.

use super::Rejection;
use crate::ir::{EvalError, Evaluator, Map, Op, OrderedMap, Role, System, Term, Trace, Update, Var};

/// Dependence is followed step by step, so the stretches of a trace are written out.
const MOST_UNLISTED_STEPS: usize = 100_000;

/// The index of a guess that a value depends on.
type Taint = Option<usize>;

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
    let guessed: Map<Var, usize> = system.guesses.iter().enumerate().map(|(index, guess)| (guess.var, index)).collect();
    let (writers, conditions) = (system.step.writers(), Term::all(system.step.conditions()));
    let mut tainted = guessed.clone();
    let mut found = None;
    for (position, state) in trace.states.iter().enumerate() {
        let next = trace.states.get(position + 1);
        let mut flow = Flow {
            system,
            writers: &writers,
            evaluator: Evaluator::new(state, next),
            tainted: &tainted,
            guessed: &guessed,
            known: Map::default(),
        };
        if formula.is_temporal() || position + usize::from(on_step) == trace.steps() {
            found = found.or(flow.of(formula));
        }
        if next.is_none() {
            break;
        }
        found = found.or(flow.of(conditions));
        let mut after = guessed.clone();
        for var in system.with_role(Role::State) {
            after.extend(flow.of(Term::next(var)).map(|guess| (var, guess)));
        }
        tainted = after;
    }
    // A lasso that closes on a guessed value may not close in reality.
    let unclosed =
        trace.loop_start.and_then(|_| system.with_role(Role::State).find_map(|var| tainted.get(&var).copied()));
    found.or(unclosed).map_or(Ok(()), |guess| Err(Rejection::Guessed(system.guesses[guess].clone())))
}

/// The taints of terms in one state, and on the step out of it.
struct Flow<'a> {
    system: &'a System,
    writers: &'a OrderedMap<Var, Vec<(Term, &'a Update)>>,
    evaluator: Evaluator<'a>,
    tainted: &'a Map<Var, usize>,
    guessed: &'a Map<Var, usize>,
    known: Map<Term, Taint>,
}

impl Flow<'_> {
    fn of(&mut self, term: Term) -> Taint {
        if let Some(known) = self.known.get(&term) {
            return *known;
        }
        // A variable whose next value reads itself depends on nothing more through that cycle.
        self.known.insert(term, None);
        let args = term.args();
        let taint = match term.op() {
            Op::Var(var) => self.definition(*var).map_or(self.tainted.get(var).copied(), |value| self.of(value)),
            Op::Next(var) => self.guessed.get(var).copied().or_else(|| self.of_next(*var)),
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
        if let Role::Defined(value) = self.system.variables.get(&var)?.role { Some(value) } else { None }
    }

    fn of_next(&mut self, var: Var) -> Taint {
        if let Some(value) = self.definition(var) {
            return self.of(value.primed());
        }
        if self.system.variables.get(&var)?.role != Role::State {
            return None;
        }
        let mut updates = self.writers.get(&var).into_iter().flatten();
        let acting = updates.find(|(fires, _)| self.evaluator.holds(*fires) == Ok(true));
        self.of(acting.map_or(Some(Term::var(var)), |(_, update)| update.value)?)
    }
}
