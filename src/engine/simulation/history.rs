//! The states that a run has left behind. Past a limit they are all forgotten, and the run goes on with no record.

use std::rc::Rc;

use super::dice::decode;
use crate::ir::{EvalError, State, Stretch, Var};
use crate::transform::Machine;

/// Steps times variables.
const MOST_VALUES: usize = 4_000_000;

enum Segment {
    Exact(State),
    /// Rows of codes, one after the other. Never empty.
    Packed(Vec<i64>),
}

pub struct History {
    machine: Rc<Machine>,
    /// The columns of a row.
    pub vars: Vec<Var>,
    segments: Vec<Segment>,
    /// The states in `segments`, while it is whole.
    pub listed: usize,
    pub stretches: Vec<Stretch>,
    /// The most states that are listed.
    pub room: usize,
}

impl History {
    pub fn new(machine: Rc<Machine>) -> History {
        let room = MOST_VALUES / machine.system.variables.len().max(1);
        History {
            vars: machine.variables().collect(),
            machine,
            segments: Vec::new(),
            listed: 0,
            stretches: Vec::new(),
            room,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.listed <= self.room
    }

    pub fn steps(&self) -> usize {
        self.listed + self.stretches.iter().map(|stretch| stretch.steps() - stretch.period()).sum::<usize>()
    }

    /// The last states, if each is exact and was left by a single step.
    pub fn latest(&self, count: usize) -> Option<Vec<State>> {
        let start = self.listed.checked_sub(count)?;
        let segments = &self.segments[self.segments.len().checked_sub(count)?..];
        let exact = |segment: &Segment| if let Segment::Exact(state) = segment { Some(state.clone()) } else { None };
        let is_walked = self.stretches.last().is_none_or(|stretch| stretch.end() <= start);
        segments.iter().map(exact).collect::<Option<_>>().filter(|_| is_walked)
    }

    /// Makes the last states the first round of a stretch.
    pub fn stretch(&mut self, stretch: Stretch) {
        self.stretches.push(Stretch { start: self.listed - stretch.period(), ..stretch });
    }

    pub fn clear(&mut self) {
        self.segments.clear();
        self.stretches.clear();
        self.listed = 0;
    }

    pub fn push(&mut self, state: State) {
        self.add(Segment::Exact(state), 1);
    }

    pub fn push_rows(&mut self, rows: Vec<i64>, steps: usize) {
        self.add(Segment::Packed(rows), steps);
    }

    fn add(&mut self, segment: Segment, steps: usize) {
        self.listed += steps;
        if self.is_whole() { self.segments.push(segment) } else { self.segments.clear() }
    }

    /// A stretch cannot be taken back.
    pub fn pop(&mut self) -> Result<Option<State>, EvalError> {
        if self.stretches.last().is_some_and(|stretch| stretch.end() == self.listed) {
            return Ok(None);
        }
        let state = match self.segments.pop() {
            None => return Ok(None),
            Some(Segment::Exact(state)) => state,
            Some(Segment::Packed(mut rows)) => {
                let row = rows.split_off(rows.len() - self.vars.len());
                self.segments.extend((!rows.is_empty()).then_some(Segment::Packed(rows)));
                self.unpack(&row)?
            }
        };
        self.listed -= 1;
        Ok(Some(state))
    }

    pub fn unpack(&self, row: &[i64]) -> Result<State, EvalError> {
        let mut state = self.vars.iter().zip(row).map(|(var, code)| (*var, decode(var.sort(), *code))).collect();
        self.machine.complete(std::slice::from_mut(&mut state), false)?;
        Ok(state)
    }

    /// Empty unless the history is whole.
    pub fn states(&self) -> Result<Vec<State>, EvalError> {
        let mut states = Vec::new();
        for segment in &self.segments {
            match segment {
                Segment::Exact(state) => states.push(state.clone()),
                Segment::Packed(rows) => {
                    rows.chunks(self.vars.len()).try_for_each(|row| self.unpack(row).map(|state| states.push(state)))?
                }
            }
        }
        Ok(states)
    }
}
