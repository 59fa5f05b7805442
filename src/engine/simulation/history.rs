//! The states that a run has left behind. Past a limit they are all forgotten, and the run goes on with no record.

use std::rc::Rc;

use super::dice::decode;
use crate::ir::{EvalError, State, Var};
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
    pub steps: usize,
    /// The most steps that are kept.
    pub room: usize,
}

impl History {
    pub fn new(machine: Rc<Machine>) -> History {
        let room = MOST_VALUES / machine.system.variables.len().max(1);
        History { vars: machine.variables().collect(), machine, segments: Vec::new(), steps: 0, room }
    }

    pub fn is_whole(&self) -> bool {
        self.steps <= self.room
    }

    pub fn clear(&mut self) {
        self.segments.clear();
        self.steps = 0;
    }

    pub fn push(&mut self, state: State) {
        self.add(Segment::Exact(state), 1);
    }

    pub fn push_rows(&mut self, rows: Vec<i64>, steps: usize) {
        self.add(Segment::Packed(rows), steps);
    }

    fn add(&mut self, segment: Segment, steps: usize) {
        self.steps += steps;
        if self.is_whole() { self.segments.push(segment) } else { self.segments.clear() }
    }

    pub fn pop(&mut self) -> Result<Option<State>, EvalError> {
        let state = match self.segments.pop() {
            None => return Ok(None),
            Some(Segment::Exact(state)) => state,
            Some(Segment::Packed(mut rows)) => {
                let row = rows.split_off(rows.len() - self.vars.len());
                self.segments.extend((!rows.is_empty()).then_some(Segment::Packed(rows)));
                self.unpack(&row)?
            }
        };
        self.steps -= 1;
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
