//! The truth of each atom in each sampled state, as bits, and the search for short cubes that no sample satisfies.
//!
//! The negations of those cubes are the candidate lemmas. There are far too many to list, so they are found on
//! demand: a cube that holds in one given state and in no sample must differ from every sample, a hitting set.

use std::convert::Infallible;

use super::bits::{Bits, Literal};
use crate::engine::sets::prune;
use crate::ir::{OrderedSet, Term};

/// How many partial cubes one search may try.
const MOST_TRIES: usize = 4000;
/// How many cubes of one length compete.
const MOST_FOUND: usize = 60;
/// A cube needs this many times the evidence of a simpler one to replace it.
const MARKED_GAIN: f32 = 1.2;

#[derive(Clone)]
pub(super) struct Table {
    /// Those that make better lemmas come first.
    pub atoms: OrderedSet<Term>,
    rows: OrderedSet<Bits>,
    columns: Vec<Bits>,
    every_row: Bits,
    /// For each atom, in how many rows it holds.
    true_in: Vec<usize>,
}

impl Table {
    pub fn new(atoms: OrderedSet<Term>) -> Table {
        let columns = vec![Bits::default(); atoms.len()];
        Table { true_in: vec![0; atoms.len()], atoms, rows: OrderedSet::default(), columns, every_row: Bits::default() }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// The row's position, and whether it is new.
    pub fn insert(&mut self, row: Bits) -> (usize, bool) {
        let (at, new) = self.rows.insert_full(row);
        if new {
            let row = &self.rows[at];
            self.columns.iter_mut().enumerate().for_each(|(atom, column)| column.append(at, row.get(atom)));
            row.ones().for_each(|atom| self.true_in[atom] += 1);
            self.every_row.append(at, true);
        }
        (at, new)
    }

    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = &Bits> {
        self.rows[first..].iter()
    }

    pub fn rows_with(&self, cube: &[Literal]) -> Bits {
        let mut rows = self.every_row.clone();
        cube.iter().for_each(|(atom, truth)| rows.keep(&self.columns[*atom], *truth));
        rows
    }

    /// The rows that satisfy the cube, a word at a time.
    fn words_with(&self, cube: &[Literal]) -> impl Iterator<Item = u64> {
        let word = |at: usize, (atom, truth): &Literal| self.columns[*atom].0[at] ^ if *truth { 0 } else { u64::MAX };
        let words = self.every_row.0.iter().enumerate();
        words.map(move |(at, rows)| cube.iter().fold(*rows, |rows, literal| rows & word(at, literal)))
    }

    pub fn is_unseen(&self, cube: &[Literal]) -> bool {
        self.words_with(cube).all(|word| word == 0)
    }

    /// The formula that says that the cube does not hold.
    pub fn clause(&self, cube: &[Literal]) -> Term {
        Term::any(cube.iter().map(|(atom, truth)| self.atoms[*atom].negated_if(*truth)))
    }

    /// How many samples the cube would have if its weakest link held by chance: the more, the likelier it is a law.
    /// Anything up to `floor` may be given as zero.
    pub fn evidence(&self, cube: &[Literal], floor: f32) -> f32 {
        let share = |(atom, truth): Literal| {
            let share = self.true_in[atom] as f32 / self.rows.len() as f32;
            if truth { share } else { 1.0 - share }
        };
        let mut least = f32::INFINITY;
        for at in (0..cube.len()).filter(|_| cube.len() > 1) {
            let others = self.rows_with(&[&cube[..at], &cube[at + 1..]].concat());
            least = least.min(others.count() as f32 * share(cube[at]));
            if least <= floor {
                return 0.0;
            }
        }
        least
    }

    /// A cube of at most `width` of the `allowed` atoms that `state` satisfies and no sample does, with its evidence.
    pub fn separate(&self, state: &Bits, allowed: &Bits, width: usize) -> Option<(Vec<Literal>, f32)> {
        let (differences, cube, found) = Default::default();
        let mut search = Search { table: self, state, allowed, differences, cube, found, tries: 0 };
        let mut best: Option<(Vec<Literal>, f32)> = None;
        let ample = self.rows.len() as f32 / 40.0;
        for room in 1..=width {
            search.extend(room, allowed.clone());
            if search.tries > MOST_TRIES && best.is_none() && search.found.is_empty() {
                search.found.extend(search.greedy().filter(|cube| cube.len() <= width));
            }
            for cube in search.found.drain(..) {
                let floor = best.as_ref().map_or(-1.0, |(_, evidence)| evidence * MARKED_GAIN);
                let evidence = self.evidence(&cube, floor);
                if evidence > floor {
                    best = Some((cube, evidence));
                }
            }
            if search.tries > MOST_TRIES || best.as_ref().is_some_and(|(_, evidence)| *evidence >= ample) {
                break;
            }
        }
        best
    }
}

struct Search<'a> {
    table: &'a Table,
    state: &'a Bits,
    allowed: &'a Bits,
    /// For some samples near the state, the allowed atoms on which they differ from it. Nearest first.
    differences: Vec<Bits>,
    cube: Vec<Literal>,
    found: Vec<Vec<Literal>>,
    tries: usize,
}

impl Search<'_> {
    /// Adds at most `room` of the `open` atoms to the cube, so that no sample satisfies it.
    fn extend(&mut self, room: usize, mut open: Bits) {
        self.tries += 1;
        loop {
            let mut unmet = self.differences.iter().filter(|atoms| !self.cube.iter().any(|(atom, _)| atoms.get(*atom)));
            let Some(nearest) = unmet.next() else {
                if self.notice_sample() {
                    continue;
                }
                return self.found.push(self.cube.clone());
            };
            let mut options = open.clone();
            options.keep(nearest, true);
            if room == 1 {
                unmet.for_each(|atoms| options.keep(atoms, true));
            }
            let goes_on = room > 0 && self.tries <= MOST_TRIES && self.found.len() < MOST_FOUND;
            let Some(atom) = options.ones().next().filter(|_| goes_on) else { return };
            open.set(atom, false);
            self.cube.push((atom, self.state.get(atom)));
            self.extend(room - 1, open.clone());
            self.cube.pop();
        }
    }

    /// Takes note of a sample that satisfies the cube, if there is one.
    fn notice_sample(&mut self) -> bool {
        let rows = self.table.rows_with(&self.cube);
        let words = |row: usize| {
            let words = self.table.rows[row].0.iter().zip(&self.state.0).zip(&self.allowed.0);
            words.map(|((sample, state), allowed)| (sample ^ state) & allowed)
        };
        let occupied = || rows.0.iter().enumerate().filter(|(_, word)| **word != 0);
        let some_words = occupied().step_by(1 + occupied().count() / 48);
        let some_rows =
            some_words.map(|(at, word)| at * 64 + word.trailing_zeros() as usize).chain(rows.ones().take(16));
        let Some(nearest) = some_rows.min_by_key(|row| words(*row).map(u64::count_ones).sum::<u32>()) else {
            return false;
        };
        let difference = Bits(words(nearest).collect());
        let size = difference.count();
        let at = self.differences.partition_point(|other| other.count() <= size);
        self.differences.insert(at, difference);
        true
    }

    /// Takes the literal that leaves the fewest samples until none is left, and then drops what is not needed.
    fn greedy(&self) -> Option<Vec<Literal>> {
        let mut cube = Vec::new();
        let mut rows = self.table.every_row.clone();
        while rows.count() > 0 {
            let left = |atom: usize| {
                let mut left = rows.clone();
                left.keep(&self.table.columns[atom], self.state.get(atom));
                (left.count(), atom, left)
            };
            let (_, atom, left) =
                self.allowed.ones().map(left).min_by_key(|best| best.0).filter(|best| best.2 != rows)?;
            cube.push((atom, self.state.get(atom)));
            rows = left;
        }
        let Ok(()) = prune(&mut cube, |_, others| Ok::<_, Infallible>(self.table.is_unseen(others)));
        Some(cube)
    }
}
