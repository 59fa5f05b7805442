//! The value of every cell on one path through a scan. Paths share the pages that neither has written.

use std::rc::Rc;

use crate::frontend::st::arithmetic::Arithmetic;
use crate::ir::Term;

const PAGE: usize = 32;

#[derive(Clone, Default)]
pub struct Memory {
    pages: Vec<Rc<[Term; PAGE]>>,
    length: usize,
}

impl Memory {
    pub fn pages(&self) -> usize {
        self.pages.len()
    }

    pub fn get(&self, address: usize) -> Term {
        self.pages[address / PAGE][address % PAGE]
    }

    pub fn set(&mut self, address: usize, value: Term) {
        if self.get(address) != value {
            Rc::make_mut(&mut self.pages[address / PAGE])[address % PAGE] = value;
        }
    }

    /// Adds cells on pages of their own, and gives the address of the first.
    pub fn push(&mut self, values: &[Term]) -> usize {
        let start = self.length;
        let page =
            |chunk: &[Term]| Rc::new(std::array::from_fn(|at| chunk.get(at).copied().unwrap_or(Term::bool(false))));
        self.pages.extend(values.chunks(PAGE).map(page));
        self.length = self.pages.len() * PAGE;
        start
    }

    /// Undoes the `push` that gave `start`, and all later ones.
    pub fn pop(&mut self, start: usize) {
        self.pages.truncate(start / PAGE);
        self.length = start;
    }

    /// Takes the values of `other` where `condition` holds.
    pub fn merge(&mut self, condition: Term, other: &Memory, arithmetic: &mut Arithmetic) {
        for (own, other) in self.pages.iter_mut().zip(&other.pages).filter(|(own, other)| !Rc::ptr_eq(own, other)) {
            for (own, other) in Rc::make_mut(own).iter_mut().zip(other.iter()).filter(|(own, other)| own != other) {
                *own = arithmetic.choose(condition, *other, *own);
            }
        }
    }
}
