//! Bit-vectors. Yices cannot convert between words and integers, so a word's value is a sum over its bits.

use super::encoder::Encoder;
use crate::ir::{BitsOp, Number, Sign, Sort, Term, Word};
use crate::solver::yices::Expr;

impl Encoder {
    pub fn bits(&mut self, op: BitsOp, args: &[Term], frame: usize) -> Expr {
        self.theories.words = true;
        let operands: Vec<Expr> = args.iter().map(|arg| self.plain(*arg, frame)).collect();
        match op {
            BitsOp::ToInteger(sign) => self.integer_of(operands[0], args[0].width(), sign),
            BitsOp::FromInteger(width) => {
                let (word, wraps) = (self.plain_unknown(Sort::Bits(width)), self.plain_unknown(Sort::Int));
                let modulus = Word::extremes(width, Sign::Unsigned)[1].to_number(Sign::Unsigned) + Number::ONE;
                let parts = [self.integer_of(word, width, Sign::Unsigned), self.yices.scaled(wraps, &modulus)];
                self.axioms.push(self.yices.eq(operands[0], self.yices.sum(&parts)));
                word
            }
            _ => self.yices.bits(op, &operands),
        }
    }

    fn integer_of(&mut self, word: Expr, width: u32, sign: Sign) -> Expr {
        self.theories.integers = true;
        let yices = &self.yices;
        let share = |position: u32| {
            let weight = yices.number(&Word::new(width, 1 << position).to_number(sign));
            yices.ite(yices.bits(BitsOp::Bit(position), &[word]), weight, yices.number(&Number::ZERO))
        };
        yices.sum(&(0..width).map(share).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::{BitsOp, Evaluator, Number, Sign, Sort, State, Term, Value, Var, Word};
    use crate::solver::{Deadline, Solver, Workload};

    fn operations(x: Term, y: Term) -> Vec<Term> {
        use BitsOp::*;
        let (width, half) = (x.width(), x.width() / 2);
        let signed = |sign| {
            let binary = [Div(sign), Rem(sign), ShiftRight(sign), Less(sign)].map(|op| x.with(op, y));
            binary.into_iter().chain([x.resize((width + 3).min(128), sign), x.to_integer(sign).wrapped(half + 1)])
        };
        let mixed = x.with(Xor, y.complement()).spliced(half, y.top_bit().to_word(1));
        let others = [mixed, mixed.bit(half), mixed.bit(0), mixed.extract(half, width - half), x.wrapping_neg()];
        let plain = [And, Or, Xor, Add, Sub, Mul, ShiftLeft].map(|op| x.with(op, y));
        plain.into_iter().chain(others).chain([Sign::Unsigned, Sign::Signed].into_iter().flat_map(signed)).collect()
    }

    fn edges(width: u32) -> Vec<Word> {
        let small = [0, 1, 3, u128::from(width), u128::MAX, u128::MAX - 6].map(|bits| Word::new(width, bits));
        small.into_iter().chain(Word::extremes(width, Sign::Signed)).collect()
    }

    /// Constant operands go through the folder and the simplifier, and the others through Yices.
    #[test]
    fn folder_evaluator_and_solver_agree_at_the_edges() {
        for width in [1, 4, 16, 65] {
            let [x, y] = ["x", "y"].map(|name| Var::new(name, Sort::Bits(width)));
            let terms = operations(Term::var(x), Term::var(y));
            for (a, b) in edges(width).into_iter().flat_map(|a| edges(width).into_iter().map(move |b| (a, b))) {
                let state = State::from_iter([(x, a.into()), (y, b.into())]);
                let values = |terms: &[Term]| -> Vec<Value> {
                    terms.iter().map(|term| Evaluator::new(&state, None).value(*term).unwrap()).collect()
                };
                let (left, right, expected) = (Term::constant(a.into()), Term::constant(b.into()), values(&terms));
                for (left, right) in [(left, right), (left, Term::var(y)), (Term::var(x), right)] {
                    assert_eq!(values(&operations(left, right)), expected, "{a} and {b}");
                }
                let mut solver = Solver::new(if width > 4 { Workload::Fresh } else { Workload::Incremental });
                solver.assert(Term::var(x).equals(left) & Term::var(y).equals(right), 0);
                assert_eq!(solver.check(&[], Deadline::NEVER), Ok(true));
                assert_eq!(solver.state([x, y], 0).unwrap(), state);
                let agree = terms.iter().zip(expected).map(|(term, value)| term.equals(Term::constant(value)));
                solver.assert(!Term::all(agree), 0);
                assert_eq!(solver.check(&[], Deadline::NEVER), Ok(false), "{a} and {b}");
            }
        }
    }

    #[test]
    fn conversions_tie_words_to_integers() {
        let (integer, word) = (Var::new("n", Sort::Int), Var::new("w", Sort::Bits(8)));
        for (value, bits, signed) in [(-129, 127, 127), (-1, 255, -1), (128, 128, -128), (513, 1, 1)] {
            let mut solver = Solver::new(Workload::Incremental);
            solver.assert(Term::var(integer).equals(Term::number(value)), 0);
            solver.assert(Term::var(integer).wrapped(8).equals(Term::var(word)), 0);
            let read_back = solver.lit(Term::var(word).to_integer(Sign::Signed).equals(Term::number(signed)), 0);
            assert_eq!(solver.check(&[!read_back], Deadline::NEVER), Ok(false));
            assert_eq!(solver.check(&[read_back], Deadline::NEVER), Ok(true));
            assert_eq!(solver.value(word, 0), Ok(Word::new(8, bits).into()));
            assert_eq!(Word::wrapping(8, &Number::from(value)), Word::new(8, bits));
        }
    }
}
