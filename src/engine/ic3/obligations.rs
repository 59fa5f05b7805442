//! The cubes that wait to be blocked, lowest level first, each with its way to the violation.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cube::Cube;

/// Unless it is a guess, each state of the cube can step into the successor's.
pub(super) struct Obligation {
    pub cube: Cube,
    pub is_guess: bool,
    successor: Option<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(usize);

#[derive(Default)]
pub(super) struct Obligations {
    all: Vec<Obligation>,
    /// Within a level the newest goes first, which follows one way back before it tries another.
    waiting: BinaryHeap<(Reverse<usize>, Id)>,
}

impl Obligations {
    pub fn add(&mut self, cube: Cube, is_guess: bool, successor: Option<Id>) -> Id {
        self.all.push(Obligation { cube, is_guess, successor });
        Id(self.all.len() - 1)
    }

    pub fn schedule(&mut self, id: Id, level: usize) {
        self.waiting.push((Reverse(level), id));
    }

    /// The most urgent obligation, with its cube and its level.
    pub fn take(&mut self) -> Option<(Id, Cube, usize)> {
        self.waiting.pop().map(|(Reverse(level), id)| (id, self.all[id.0].cube.clone(), level))
    }

    /// The obligation, its successor, and so on to the violation.
    pub fn chain(&self, from: Id) -> impl Iterator<Item = &Obligation> {
        std::iter::successors(self.all.get(from.0), |obligation| self.all.get(obligation.successor?.0))
    }
}
