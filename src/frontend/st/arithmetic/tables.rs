//! Tables: terms that only choose among constants, as the state variable of a state machine does.
//!
//! A test of a table is pushed down to its constants, which leaves a Boolean formula with no arithmetic in it.

use crate::ir::{Map, Op, Relation, Term};

/// Arithmetic is pushed into tables of at most this many choices, since each push copies the table.
const SMALL: usize = 12;

#[derive(Default)]
pub struct Tables {
    /// How many choices a term makes when it is written out as a tree, if it is a table.
    sizes: Map<Term, Option<usize>>,
    tests: Map<(Term, Relation, Term), Term>,
}

impl Tables {
    fn size(&mut self, term: Term) -> Option<usize> {
        match term.op() {
            Op::Const(_) => return Some(0),
            Op::Ite => {}
            _ => return None,
        }
        if let Some(known) = self.sizes.get(&term) {
            return *known;
        }
        let size =
            term.args()[1..].iter().try_fold(1usize, |size, branch| Some(size.saturating_add(self.size(*branch)?)));
        self.sizes.insert(term, size);
        size
    }

    pub fn is_table(&mut self, term: Term) -> bool {
        self.size(term).is_some()
    }

    pub fn is_small(&mut self, term: Term) -> bool {
        self.size(term).is_some_and(|size| size <= SMALL)
    }

    /// `table relation constant`.
    pub fn test(&mut self, table: Term, relation: Relation, constant: Term) -> Term {
        let &[condition, then, otherwise] = table.args() else { return table.compare(relation, constant) };
        if let Some(known) = self.tests.get(&(table, relation, constant)) {
            return *known;
        }
        let test = condition.ite(self.test(then, relation, constant), self.test(otherwise, relation, constant));
        self.tests.insert((table, relation, constant), test);
        test
    }

    /// The table with `entry` of each of its constants. The entries must be of one sort.
    pub fn map(table: Term, mut entry: impl FnMut(Term) -> Term) -> Term {
        map(table, &mut entry, &mut Map::default())
    }

    /// Likewise, but one part of the table becomes the term that is given with it.
    pub fn map_except(table: Term, exception: (Term, Term), mut entry: impl FnMut(Term) -> Term) -> Term {
        map(table, &mut entry, &mut Map::from_iter([exception]))
    }
}

fn map(table: Term, entry: &mut dyn FnMut(Term) -> Term, done: &mut Map<Term, Term>) -> Term {
    if let Some(known) = done.get(&table) {
        return *known;
    }
    let result = match *table.args() {
        [condition, then, otherwise] => condition.ite(map(then, entry, done), map(otherwise, entry, done)),
        _ => entry(table),
    };
    done.insert(table, result);
    result
}
