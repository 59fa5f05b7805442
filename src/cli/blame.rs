//! What a counterexample shows: the part of the formula that fails, when, and which inputs play no part in it.

use super::session::Session;
use crate::evidence::first_refutation;
use crate::ir::{Evaluator, Leaf, Logic, Modality, Op, Path, Role, Set, Sort, State, System, Term, Trace};
use crate::report::Outcome;
use crate::transform::{Machine, irrelevant_inputs};

/// A formula longer than this explains nothing.
const LONGEST_FORMULA: usize = 400;
const MOST_VALUES: usize = 8;

struct Blame<'a> {
    session: &'a Session,
    system: &'a System,
    trace: &'a Trace,
    notes: Vec<String>,
}

/// `trace` has been checked to violate `formula`.
pub fn explain(outcome: &mut Outcome, session: &Session, machine: &Machine, formula: Term, trace: &Trace) {
    let system = &*machine.system;
    let mut blame = Blame { session, system, trace, notes: Vec::new() };
    let ((part, step), irrelevant) = match Logic::of(formula) {
        Logic::Invariant(body) => {
            (blame.in_state(body, trace.steps()), irrelevant_inputs(machine, trace, &[body], false))
        }
        _ => (blame.along_run(formula, 0), irrelevant_inputs(machine, trace, &atoms(formula), true)),
    };
    outcome.notes.append(&mut blame.notes);
    outcome.extra.insert("failure".into(), serde_json::json!({ "formula": blame.show(part), "step": step }));
    if let Some(view) = &mut outcome.trace {
        let by_step = irrelevant.into_iter().enumerate().map(|(position, vars)| (trace.step_of(position), vars));
        view.mark_irrelevant(system, &by_step.collect());
    }
}

fn atoms(formula: Term) -> Vec<Term> {
    let mut atoms = Vec::new();
    Term::walk([formula], |term| {
        atoms.extend((!term.is_temporal()).then_some(term));
        term.is_temporal()
    });
    atoms
}

/// The same formula with a leading negation moved inwards, where that is plain to do.
fn positive(formula: Term) -> Term {
    let (Op::Not, &[inner]) = (formula.op(), formula.args()) else { return formula };
    let negated = inner.args().iter();
    let dual = |modality| Term::temporal(Path::This, modality, &[!inner.args()[0]]);
    match inner.op() {
        Op::Or => Term::all(negated.map(|arg| !*arg)),
        Op::And if inner.is_temporal() => Term::any(negated.map(|arg| !*arg)),
        Op::Temporal(Path::This, Modality::Next) => dual(Modality::Next),
        Op::Temporal(Path::This, Modality::Always) => dual(Modality::Eventually),
        Op::Temporal(Path::This, Modality::Eventually) => dual(Modality::Always),
        _ => formula,
    }
}

impl Blame<'_> {
    fn show(&self, formula: Term) -> String {
        let text = self.session.program.show(self.system, formula);
        match text.char_indices().nth(LONGEST_FORMULA) {
            Some((end, _)) => format!("{} ...", &text[..end]),
            None => text,
        }
    }

    /// The first step from `from` on, round the loop if there is one, at which the trace shows `formula` to be false.
    fn refuted(&self, formula: Term, from: usize) -> Option<usize> {
        let search = |from| first_refutation(self.system, self.trace, formula, from).ok().flatten();
        search(from).or_else(|| search(self.trace.step_of(self.trace.loop_start?)))
    }

    /// Returns the innermost part that is to blame, and its step.
    fn along_run(&mut self, formula: Term, step: usize) -> (Term, usize) {
        let (written, formula) = (formula, positive(formula));
        let step =
            self.trace.loop_start.filter(|_| step == self.trace.steps()).map_or(step, |at| self.trace.step_of(at));
        let args = formula.args();
        let inner = match formula.op() {
            _ if !formula.is_temporal() => return self.in_state(written, step),
            Op::And => args.iter().find(|arg| self.refuted(**arg, step) == Some(step)).map(|arg| (*arg, step)),
            Op::Temporal(Path::This | Path::All, Modality::Always) => {
                self.refuted(args[0], step).map(|at| (args[0], at))
            }
            Op::Temporal(Path::This | Path::All, Modality::Next) if step < self.trace.steps() => {
                Some((args[0], step + 1))
            }
            Op::Temporal(Path::This, Modality::Eventually) => {
                self.notes.push(format!("from step {step} on, `{}` never holds", self.show(args[0])));
                return (formula, step);
            }
            Op::Or => {
                let (owed, excuses): (Vec<Term>, Vec<Term>) = args.iter().partition(|arg| arg.is_temporal());
                let (owed, premise) = (Term::any(owed), Term::all(excuses.iter().map(|excuse| !*excuse)));
                (!excuses.is_empty()).then(|| {
                    self.notes.push(format!(
                        "at step {step}, `{}` holds, so `{}` is due",
                        self.show(premise),
                        self.show(owed)
                    ));
                    (owed, step)
                })
            }
            _ => None,
        };
        if let Some((part, step)) = inner {
            return self.along_run(part, step);
        }
        self.notes.push(format!("`{}` fails from step {step}", self.show(formula)));
        (formula, step)
    }

    fn in_state(&mut self, formula: Term, step: usize) -> (Term, usize) {
        let Some(state) = self.state_at(step) else { return (formula, step) };
        let mut evaluator = Evaluator::new(&state, None);
        let named = false_part(formula, &mut evaluator);
        let mut part = named;
        while let Some(meaning) = self.definition(part) {
            part = false_part(meaning, &mut evaluator);
        }
        // A lowered formula may read what the source has no name for, and is then no help.
        let leaves = self.system.leaves();
        let visible: Set<_> = leaves.iter().flat_map(Leaf::vars).collect();
        let part = if part.as_bool().is_none() && part.current_vars().iter().all(|var| visible.contains(var)) {
            part
        } else {
            named
        };
        let mut note = format!("at step {step}, `{}` is false", self.show(named));
        if part != named {
            note += &format!(": it needs `{}`", self.show(part));
        }
        self.notes.push(note);
        let read = part.current_vars();
        let told = leaves.iter().filter(|leaf| leaf.vars().any(|var| read.contains(&var)));
        let values: Vec<String> =
            told.map(|leaf| format!("{} = {}", leaf.name, leaf.shape.show(&mut evaluator))).collect();
        let says_all = read.len() == 1 && read[0].sort() == Sort::Bool;
        if (1..=MOST_VALUES).contains(&values.len()) && !says_all {
            self.notes.push(format!("  with {}", values.join(", ")));
        }
        (part, step)
    }

    /// What a defined variable, or its negation, stands for.
    fn definition(&self, literal: Term) -> Option<Term> {
        let negated = *literal.op() == Op::Not;
        match self.system.variables.get(&literal.negated_if(negated).as_var()?)?.role {
            Role::Defined(meaning) => Some(meaning.negated_if(negated)),
            _ => None,
        }
    }

    fn state_at(&self, step: usize) -> Option<State> {
        let Trace { states, stretches, .. } = self.trace;
        let mut skipped = 0;
        for stretch in stretches.iter().take_while(|stretch| self.trace.step_of(stretch.start) < step) {
            let offset = step - self.trace.step_of(stretch.start);
            if offset < stretch.steps() {
                return self.trace.state_in(self.system, stretch, offset).ok().map(|state| state.into_owned());
            }
            skipped += stretch.steps() - stretch.period();
        }
        states.get(step - skipped).cloned()
    }
}

/// The smallest false conjunct of a false formula, where `a => b AND c` counts as `a => b` and `a => c`.
fn false_part(formula: Term, evaluator: &mut Evaluator) -> Term {
    let parts = match positive(formula) {
        conjunction if *conjunction.op() == Op::And => conjunction.conjuncts(),
        _ => formula.distributed(),
    };
    match parts.into_iter().find(|part| *part != formula && evaluator.holds(*part) == Ok(false)) {
        Some(part) => false_part(part, evaluator),
        None => formula,
    }
}
