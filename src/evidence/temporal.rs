//! The truth of an LTL formula on a trace, read off its definition with no monitor.
//!
//! On a lasso every formula is true or false. On a finite trace it may be neither: only what the trace shows counts.

use crate::ir::{EvalError, Evaluator, Map, Modality, Op, Path, Term, Trace};

pub(super) fn refutes(trace: &Trace, formula: Term) -> Result<bool, EvalError> {
    // A lasso's last state is its loop's first.
    let states = &trace.states[..trace.states.len() - usize::from(trace.loop_start.is_some())];
    let evaluators = states.iter().map(|state| Evaluator::new(state, None)).collect();
    Ok(Reader { evaluators, loop_start: trace.loop_start, known: Map::default() }.shown(formula, false)?[0])
}

struct Reader<'a> {
    evaluators: Vec<Evaluator<'a>>,
    loop_start: Option<usize>,
    known: Map<(Term, bool), Vec<bool>>,
}

impl Reader<'_> {
    /// For each position, whether the trace shows that `formula` has the value `truth` there.
    fn shown(&mut self, formula: Term, truth: bool) -> Result<Vec<bool>, EvalError> {
        if let Some(known) = self.known.get(&(formula, truth)) {
            return Ok(known.clone());
        }
        let (args, positions) = (formula.args(), 0..self.evaluators.len());
        let shown = match formula.op() {
            _ if !formula.is_temporal() => {
                self.evaluators.iter_mut().map(|state| Ok(state.holds(formula)? == truth)).collect::<Result<_, _>>()?
            }
            Op::Not => self.shown(args[0], !truth)?,
            op @ (Op::And | Op::Or) => {
                let parts = args.iter().map(|arg| self.shown(*arg, truth)).collect::<Result<Vec<_>, _>>()?;
                let needs_all = (*op == Op::And) == truth;
                let at = |at: usize| if needs_all { parts.iter().all(|p| p[at]) } else { parts.iter().any(|p| p[at]) };
                positions.map(at).collect()
            }
            // One run cannot show what all runs do.
            Op::Temporal(path, _) if *path == if truth { Path::All } else { Path::Exists } => {
                vec![false; positions.len()]
            }
            Op::Temporal(_, Modality::Next) => {
                let body = self.shown(args[0], truth)?;
                positions.map(|at| self.after(&body, at)).collect()
            }
            Op::Temporal(..) => self.until(formula, truth)?,
            _ => {
                let (condition, then, otherwise) = formula.split_on_temporal();
                let (yes, no) = (self.shown(condition, true)?, self.shown(condition, false)?);
                let (then, otherwise) = (self.shown(then, truth)?, self.shown(otherwise, truth)?);
                positions.map(|at| (then[at] && (yes[at] || otherwise[at])) || (no[at] && otherwise[at])).collect()
            }
        };
        self.known.insert((formula, truth), shown.clone());
        Ok(shown)
    }

    fn after(&self, values: &[bool], position: usize) -> bool {
        values.get(position + 1).or(self.loop_start.map(|start| &values[start])).is_some_and(|value| *value)
    }

    fn until(&mut self, formula: Term, truth: bool) -> Result<Vec<bool>, EvalError> {
        let until = formula.as_until(truth);
        let (meanwhile, goal) = (self.shown(until.meanwhile, true)?, self.shown(until.goal, true)?);
        // The least fixpoint for a strong until, the greatest for a weak one. Two passes carry it round the loop.
        let mut shown = vec![!until.strong; goal.len()];
        for at in (0..goal.len()).rev().chain((0..goal.len()).rev()) {
            shown[at] = goal[at] || (meanwhile[at] && self.after(&shown, at));
        }
        Ok(shown)
    }
}
