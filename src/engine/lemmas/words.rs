//! Atoms on whole words that the samples suggest: sums, differences and masks that never change.
//!
//! A sum that wraps is beyond any short clause over bits, and one atom on words reads better than one for each bit.

use super::samples::Samples;
use super::simulator::Simulator;
use crate::ir::{BitsOp, Op, OrderedSet, Sign, Sort, System, Term, Value, Var, Word};

const MOST_WORDS: usize = 24;
/// Triples and orderings are tried only among the first so many.
const MOST_RELATED: usize = 10;
const MOST_POINTS: usize = 256;
/// A relation among fewer different points is likely an accident.
const LEAST_POINTS: usize = 6;

/// The words that `vars` make up, alone or as their bits.
pub(super) fn words(system: &System, vars: &OrderedSet<Var>) -> Vec<Term> {
    let shown = system.leaves().into_iter().flat_map(|leaf| leaf.shape.terms());
    let of_bits = shown.filter(|term| *term.op() == Op::Bits(BitsOp::Concat));
    let whole = vars.iter().filter(|var| matches!(var.sort(), Sort::Bits(_))).map(|var| Term::var(*var));
    whole.chain(of_bits.filter(|word| word.current_vars().is_subset(vars))).collect()
}

/// A word, with its value in each sample.
#[derive(Clone)]
struct Column {
    term: Term,
    values: Vec<Word>,
}

impl Column {
    fn with(&self, op: BitsOp, other: &Column) -> Column {
        let apply = |(left, right): (&Word, &Word)| word(&op.evaluate(&[(*left).into(), (*right).into()]));
        Column {
            term: self.term.with(op, other.term),
            values: self.values.iter().zip(&other.values).map(apply).collect(),
        }
    }

    /// The bits that are not the same in all samples.
    fn varying(&self) -> u128 {
        self.values.iter().fold(0, |bits, value| bits | (value.unsigned() ^ self.values[0].unsigned()))
    }

    /// That the bits in `mask` are as in the samples.
    fn is_fixed_in(&self, mask: u128) -> Term {
        let word = |bits| Term::word(self.term.width(), bits);
        self.term.with(BitsOp::And, word(mask)).equals(word(self.values[0].unsigned() & mask))
    }
}

fn word(value: &Value) -> Word {
    let Value::Bits(word) = value else { unreachable!("{value} is no word") };
    *word
}

pub(super) fn guess(words: &[Term], samples: &Samples, simulator: &mut Simulator) -> Vec<Term> {
    let mut columns: Vec<Column> = words.iter().map(|term| Column { term: *term, values: Vec::new() }).collect();
    for state in samples.states.iter().step_by(1 + samples.states.len() / MOST_POINTS).filter(|_| !words.is_empty()) {
        let valuation = simulator.load(state);
        columns.iter_mut().for_each(|column| column.values.push(word(valuation.value(column.term))));
    }
    columns.retain(|column| OrderedSet::from_iter(&column.values).len() >= LEAST_POINTS);
    columns.truncate(MOST_WORDS);
    let mut atoms = Vec::new();
    for (position, first) in columns.iter().enumerate() {
        if first.values.iter().all(|value| value.unsigned().count_ones() <= 1) {
            let less_one = first.term.with(BitsOp::Sub, Term::word(first.term.width(), 1));
            atoms.push(first.term.with(BitsOp::And, less_one).is_zero_word());
        }
        let earlier: Vec<&Column> =
            columns[..position].iter().filter(|one| one.term.sort() == first.term.sort()).collect();
        let is_near = position < MOST_RELATED;
        for (at, second) in earlier.iter().enumerate() {
            atoms.extend(relations(&[second, first]));
            for third in earlier[..at].iter().filter(|_| is_near) {
                atoms.extend(relations(&[third, second, first]));
            }
            atoms.extend(orderings(second, first).filter(|_| is_near));
        }
    }
    atoms
}

/// Those in which each of the columns has a say.
fn relations(columns: &[&Column]) -> Vec<Term> {
    let all_vary = columns.iter().fold(u128::MAX, |bits, column| bits & column.varying());
    let combined = |ops: &[BitsOp]| {
        let extend = |forms: Vec<Column>, next: &&Column| {
            forms.iter().flat_map(|form| ops.iter().map(|op| form.with(*op, next))).collect()
        };
        columns[1..].iter().fold(vec![columns[0].clone()], extend)
    };
    let mut atoms = Vec::new();
    // Low bits of a sum depend on no higher ones. Small samples cannot show where it wraps, so each width is offered.
    for sum in combined(&[BitsOp::Add, BitsOp::Sub]) {
        let fixed = sum.varying().trailing_zeros().min(sum.term.width());
        let widths = (all_vary.trailing_zeros() + 2..=fixed).rev();
        atoms.extend(widths.map(|width| sum.is_fixed_in(u128::MAX >> (u128::BITS - width))));
    }
    let bitwise: &[BitsOp] = if columns.len() == 2 { &[BitsOp::Xor, BitsOp::And, BitsOp::Or] } else { &[BitsOp::Xor] };
    let mut forms: Vec<Column> = bitwise.iter().flat_map(|op| combined(&[*op])).collect();
    if let [left, right] = columns {
        // One has no bit that the other lacks.
        let (both, xor) = (left.with(BitsOp::And, right), BitsOp::Xor);
        forms.extend([both.with(xor, left), both.with(xor, right)]);
    }
    for form in forms.iter().filter(|form| form.varying() == 0 && all_vary.count_ones() > 1) {
        atoms.push(form.is_fixed_in(u128::MAX));
    }
    atoms
}

/// That one is never above the other.
fn orderings<'a>(left: &'a Column, right: &'a Column) -> impl Iterator<Item = Term> {
    let ways =
        [Sign::Unsigned, Sign::Signed].into_iter().flat_map(move |sign| [(sign, left, right), (sign, right, left)]);
    ways.filter_map(|(sign, low, high)| {
        let mut pairs = low.values.iter().zip(&high.values);
        let holds = pairs.all(|(low, high)| low.to_number(sign) <= high.to_number(sign));
        holds.then(|| high.term.with(BitsOp::Less(sign), low.term))
    })
}
