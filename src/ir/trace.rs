//! Runs of a system, as engines propose them.
//!
//! A trace lists some of its states, and a `Stretch` stands for the others. So a *position* in the list is not a
//! *step* number, and two neighbours in the list need not be one step apart.

use std::borrow::Cow;
use std::ops::Range;

use super::{EvalError, Evaluator, Map, Number, System, Term, Value, Var, even_ranges};

/// A value for every variable of a system. The choices are those of the step that leaves the state,
/// and in the first state also those of the initialisation.
pub type State = Map<Var, Value>;

/// The most ranges that `Trace::steps_where` lists for one stretch.
const MOST_RANGES: usize = 1 << 23;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Trace {
    /// Never empty.
    pub states: Vec<State>,
    /// For a lasso: the last state equals the one at this position, and the steps between them repeat for ever.
    pub loop_start: Option<usize>,
    /// In order, and disjoint.
    pub stretches: Vec<Stretch>,
}

/// A cycle of steps, often of one, that is taken several times while numbers drift.
///
/// Only its first round is listed. The last step of its last round leads to the listed state at `end`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Stretch {
    /// The position of the first round's first state.
    pub start: usize,
    /// At least two.
    pub rounds: usize,
    /// For each state of a round, what is added to its numbers from one round to the next.
    /// Defined variables follow their definitions.
    pub drift: Vec<Vec<(Var, Number)>>,
}

impl Stretch {
    /// The steps of one round.
    pub fn period(&self) -> usize {
        self.drift.len()
    }

    pub fn end(&self) -> usize {
        self.start + self.period()
    }

    pub fn steps(&self) -> usize {
        self.rounds * self.period()
    }
}

impl Trace {
    /// All transitions, listed or not.
    pub fn steps(&self) -> usize {
        self.step_of(self.states.len() - 1)
    }

    pub fn last(&self) -> &State {
        &self.states[self.states.len() - 1]
    }

    /// How many transitions lead to the listed state at `position`.
    pub fn step_of(&self, position: usize) -> usize {
        let before = self.stretches.iter().filter(|stretch| stretch.end() <= position);
        position + before.map(|stretch| stretch.steps() - stretch.period()).sum::<usize>()
    }

    /// Goes on with a run that starts in the last state.
    pub fn append(&mut self, system: &System, rest: Trace) {
        let (joint, choices) = (self.states.len() - 1, system.step_choices());
        self.states[joint].extend(choices.filter_map(|var| Some((var, rest.states[0].get(&var)?.clone()))));
        self.states.extend(rest.states.into_iter().skip(1));
        self.stretches
            .extend(rest.stretches.into_iter().map(|stretch| Stretch { start: stretch.start + joint, ..stretch }));
    }

    /// Ends the run in the first listed state that takes at least this many steps.
    pub fn truncated(mut self, steps: usize) -> Trace {
        let Some(last) = (0..self.states.len()).find(|position| self.step_of(*position) >= steps) else { return self };
        self.states.truncate(last + 1);
        self.stretches.retain(|stretch| stretch.end() <= last);
        self
    }

    pub fn stretch_ending_at(&self, position: usize) -> Option<&Stretch> {
        self.stretches.iter().find(|stretch| stretch.end() == position)
    }

    /// The state that lies `offset` steps into a stretch, up to and including its end.
    pub fn state_in(&self, system: &System, stretch: &Stretch, offset: usize) -> Result<Cow<'_, State>, EvalError> {
        let (round, phase) = (offset / stretch.period(), offset % stretch.period());
        if round == 0 || round == stretch.rounds {
            return Ok(Cow::Borrowed(&self.states[if round == 0 { stretch.start + phase } else { stretch.end() }]));
        }
        let mut state = self.states[stretch.start + phase].clone();
        for (var, drift) in &stretch.drift[phase] {
            let Some(Value::Number(value)) = state.get_mut(var) else {
                return Err(EvalError::Unassigned(var.name().into()));
            };
            *value = &*value + drift * Number::from(round);
        }
        let defined = Evaluator::new(&state, None).solve(system.definitions(), Term::var)?;
        state.extend(defined);
        Ok(Cow::Owned(state))
    }

    /// The same run, with its stretches cut so that each of the state `terms` is constant or linear over each.
    /// A piece of at most `listed` rounds is written out.
    pub fn cut_evenly(&self, system: &System, terms: &[Term], listed: usize) -> Result<Trace, EvalError> {
        let mut cut = Trace::default();
        let mut copied = 0;
        for stretch in &self.stretches {
            cut.states.extend_from_slice(&self.states[copied..stretch.start]);
            copied = stretch.end();
            let period = stretch.period();
            let state = |offset: usize| self.state_in(system, stretch, offset);
            let mut cuts = vec![0];
            for phase in 0..period {
                let at = |round: usize| Ok((state(round * period + phase)?, None));
                cuts.extend(even_ranges(system, terms, stretch.rounds, at)?.into_iter().map(|rounds| rounds.end));
            }
            cuts.sort_unstable();
            cuts.dedup();
            for (&from, &to) in cuts.iter().zip(&cuts[1..]) {
                let is_listed = to - from <= listed.max(1);
                if !is_listed {
                    cut.stretches.push(Stretch { start: cut.states.len(), rounds: to - from, ..stretch.clone() });
                }
                for offset in from * period..if is_listed { to } else { from + 1 } * period {
                    cut.states.push(state(offset)?.into_owned());
                }
            }
        }
        cut.states.extend_from_slice(&self.states[copied..]);
        let step = self.loop_start.map(|start| self.step_of(start));
        cut.loop_start = step.and_then(|step| (0..cut.states.len()).find(|position| cut.step_of(*position) == step));
        Ok(cut)
    }

    /// The steps after which a state formula holds, as ranges in order, no two of which touch.
    pub fn steps_where(&self, system: &System, formula: Term) -> Result<Vec<Range<usize>>, EvalError> {
        let cut = if self.stretches.is_empty() { self } else { &self.cut_evenly(system, &[formula], 1)? };
        let truths = cut.states.iter().map(|state| Evaluator::new(state, None).holds(formula));
        let truths = truths.collect::<Result<Vec<bool>, _>>()?;
        let mut ranges: Vec<Range<usize>> = Vec::new();
        let mut step = 0;
        let mut add = |truth: bool, length: usize| {
            match ranges.last_mut() {
                Some(last) if truth && last.end == step => last.end += length,
                _ if truth => ranges.push(step..step + length),
                _ => {}
            }
            step += length;
        };
        let mut position = 0;
        for stretch in &cut.stretches {
            truths[position..stretch.start].iter().for_each(|truth| add(*truth, 1));
            position = stretch.end();
            match &truths[stretch.start..position] {
                round if round.iter().all(|truth| *truth == round[0]) => add(round[0], stretch.steps()),
                _ if stretch.steps() > MOST_RANGES => return Err(EvalError::Irregular),
                round => round.iter().cycle().take(stretch.steps()).for_each(|truth| add(*truth, 1)),
            }
        }
        truths[position..].iter().for_each(|truth| add(*truth, 1));
        Ok(ranges)
    }
}
