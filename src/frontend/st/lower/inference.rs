//! Chooses encodings by looking at the terms that a scan gave under the last choice.
//!
//! A cell that only ever receives constants becomes an enumeration. A number that meets a word becomes one, with
//! all the numbers that flow into it or out of it, because a solver is slow to convert between the two.
//!
//! Another encoding may unroll a loop further, so a list is trusted only once a scan under it has stayed inside it.

use petgraph::unionfind::UnionFind;

use super::encoding::Encoding;
use super::layout::{Cell, Layout, Source};
use super::scan::Scan;
use crate::frontend::st::arithmetic::{Tables, normal};
use crate::frontend::st::types::{Scalar, Type};
use crate::ir::{BitsOp, Map, Op, OrderedSet, Set, Sort, Term};

/// A cell with more values than this stays a number.
const LONGEST_LIST: usize = 200;

pub struct Inference<'l> {
    cells: &'l [Cell],
    pub encodings: Vec<Encoding>,
    /// The cells that have left a list once.
    strays: Set<usize>,
}

impl<'l> Inference<'l> {
    pub fn new(layout: &'l Layout) -> Inference<'l> {
        let first = |cell: &Cell| match &cell.ty {
            Type::Enumeration(enumerated) if cell.source == Source::Input => {
                let values: OrderedSet<Term> =
                    enumerated.values.values().map(|(_, number)| Term::number(*number)).collect();
                Encoding::Among(values.into_iter().collect())
            }
            _ => Encoding::Plain,
        };
        Inference { cells: &layout.cells, encodings: layout.cells.iter().map(first).collect(), strays: Set::default() }
    }

    /// Takes back the lists that `scan` leaves, and says whether there was one.
    pub fn retract(&mut self, scan: &Scan) -> bool {
        let before = self.strays.len();
        for (index, cell) in self.cells.iter().enumerate().filter(|(_, cell)| cell.source != Source::Input) {
            if let Encoding::Among(values) = &self.encodings[index]
                && !outcomes(scan.ends[index]).all(|end| values.contains(&normal(end, cell.scalar)))
            {
                self.encodings[index] = Encoding::Plain;
                self.strays.insert(index);
            }
        }
        self.strays.len() > before
    }

    /// Says whether any cell has become a list.
    pub fn find_lists(&mut self, scan: &Scan) -> bool {
        let may_be_listed = |index: &usize| {
            matches!(self.cells[*index].source, Source::Kept | Source::Cleared)
                && !matches!(self.encodings[*index], Encoding::Among(_))
                && !self.strays.contains(index)
        };
        let open: Vec<usize> = (0..self.cells.len()).filter(may_be_listed).collect();
        let owners: Map<Term, usize> = open.iter().map(|index| (scan.states[*index].value, *index)).collect();
        // `None` stands for any value.
        let mut lists: Map<usize, Option<OrderedSet<Term>>> = Map::default();
        let mut readers: Map<usize, Vec<usize>> = Map::default();
        for &index in &open {
            let cell = &self.cells[index];
            let mut list = Some(OrderedSet::from_iter([cell.initial]));
            for end in outcomes(scan.ends[index]) {
                match (owners.get(&end), &mut list) {
                    (Some(source), _) => readers.entry(*source).or_default().push(index),
                    (None, Some(values)) if end.as_value().is_some() => _ = values.insert(normal(end, cell.scalar)),
                    (None, _) => list = None,
                }
            }
            lists.insert(index, list.filter(|values| values.len() <= longest_list(cell)));
        }
        self.spread(&mut lists, &readers, open.clone());
        let mut found = false;
        for (index, values) in open.iter().filter_map(|index| Some((*index, lists.remove(index)??))) {
            let mut values = Vec::from_iter(values);
            values.sort_by_key(|value| value.as_value());
            self.encodings[index] = Encoding::Among(values);
            found = true;
        }
        found
    }

    /// Gives each cell the values of those that are copied into it.
    fn spread(
        &self,
        lists: &mut Map<usize, Option<OrderedSet<Term>>>,
        readers: &Map<usize, Vec<usize>>,
        mut changed: Vec<usize>,
    ) {
        while let Some(source) = changed.pop() {
            for &reader in readers.get(&source).into_iter().flatten() {
                let both = lists[&reader].as_ref().zip(lists[&source].as_ref()).map(|(own, copied)| own | copied);
                let both = both.filter(|values| values.len() <= longest_list(&self.cells[reader]));
                if both != lists[&reader] {
                    lists.insert(reader, both);
                    changed.push(reader);
                }
            }
        }
    }

    /// Says whether any cell has become a word. What a timer's stopwatch touches stays a number.
    pub fn find_words(&mut self, scan: &Scan, tables: &mut Tables) -> bool {
        let mut terms = OrderedSet::<Term>::default();
        let mut links = Vec::new();
        let mut link = |one: Term, other: Term| {
            let mut carries = |term: Term| matches!(term.sort(), Sort::Int | Sort::Bits(_)) && !tables.is_table(term);
            if carries(one) && carries(other) {
                links.push((terms.insert_full(one).0, terms.insert_full(other).0));
            }
        };
        Term::walk(scan.terms(), |term| {
            if !matches!(term.op(), Op::Bits(BitsOp::ToInteger(_))) {
                term.args().iter().for_each(|arg| link(term, *arg));
            }
            true
        });
        for (index, state) in scan.states.iter().enumerate() {
            link(state.value, scan.ends[index]);
            link(state.value, scan.starts[index]);
        }
        let mut classes = UnionFind::<usize>::new(terms.len());
        links.into_iter().for_each(|(one, other)| _ = classes.union(one, other));
        let class = |term: &Term| terms.get_index_of(term).map(|index| classes.find(index));
        let mut words: Set<usize> = terms.iter().filter(|term| term.sort() != Sort::Int).filter_map(class).collect();
        for (cell, state) in self.cells.iter().zip(&scan.states) {
            if let (Source::Stopwatch, Some(class)) = (cell.source, class(&state.value)) {
                words.remove(&class);
            }
        }
        let mut found = false;
        for (index, cell) in self.cells.iter().enumerate() {
            let is_bounded_input = cell.source == Source::Input && matches!(cell.ty, Type::Subrange(..));
            let may_be_word =
                matches!(cell.scalar, Scalar::Integer(_)) && !is_bounded_input && cell.source != Source::Clock;
            if may_be_word
                && self.encodings[index] == Encoding::Plain
                && class(&scan.states[index].value).is_some_and(|class| words.contains(&class))
            {
                self.encodings[index] = Encoding::Bits;
                found = true;
            }
        }
        found
    }
}

/// A Boolean with two values is best as it is.
fn longest_list(cell: &Cell) -> usize {
    if cell.scalar == Scalar::Bool { 1 } else { LONGEST_LIST }
}

/// The terms that `value` chooses among.
fn outcomes(value: Term) -> impl Iterator<Item = Term> {
    let mut seen = Set::default();
    let mut pending = vec![value];
    std::iter::from_fn(move || {
        loop {
            let term = pending.pop()?;
            if *term.op() != Op::Ite {
                return Some(term);
            }
            pending.extend(term.args()[1..].iter().filter(|branch| seen.insert(**branch)));
        }
    })
}
