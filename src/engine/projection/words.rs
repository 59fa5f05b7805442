//! Takes tests of computed words down to the bits of variables.
//!
//! Kept whole, such a test would grow by one operator with each step backwards, and none of it could be dropped.
//! A test of variables and constants stays as it is, since it says in one literal what would take many bits.

use crate::ir::{BitsOp, Op, Sign, Sort, Term};

pub(super) enum Reason {
    /// A formula over bits that is equivalent to the test.
    Formula(Term),
    /// The test follows from the values of these bits.
    Bits(Vec<Term>),
}

/// `None` if the atom is to stay a literal.
pub(super) fn reason(atom: Term) -> Option<Reason> {
    let args = atom.args();
    let is_computed = |arg: &Term| matches!(arg.sort(), Sort::Bits(_)) && !arg.args().is_empty();
    if !args.iter().any(is_computed) {
        return None;
    }
    Some(match (atom.op(), args) {
        (Op::Eq, &[left, right]) => Reason::Formula(Term::all(bits(left).zip(bits(right)).map(|(a, b)| a.equals(b)))),
        (Op::Bits(BitsOp::Less(sign)), &[left, right]) => {
            let top = left.width() - 1;
            let flip = |word: Term| word.bit(top).negated_if(*sign == Sign::Signed);
            Reason::Formula(majority(!flip(left), flip(right), carry(left.complement(), right, top)))
        }
        (Op::Bits(BitsOp::Bit(position)), &[word]) => return of_bit(word, *position),
        _ => return None,
    })
}

fn of_bit(word: Term, position: u32) -> Option<Reason> {
    let (Op::Bits(op), &[left, right]) = (word.op(), word.args()) else { return None };
    let sum = |left: Term| left.bit(position).equals(right.bit(position)).equals(carry(left, right, position));
    let lowest = |count: usize| Reason::Bits(bits(left).take(count).chain(bits(right).take(count)).collect());
    Some(match op {
        BitsOp::Add => Reason::Formula(sum(left)),
        BitsOp::Sub => Reason::Formula(!sum(left.complement())),
        BitsOp::Mul => lowest(position as usize + 1),
        _ => lowest(usize::MAX),
    })
}

fn bits(word: Term) -> impl Iterator<Item = Term> {
    (0..word.width()).map(move |position| word.bit(position))
}

fn majority(a: Term, b: Term, c: Term) -> Term {
    a & b | (a | b) & c
}

/// The carry into this position of the sum.
fn carry(left: Term, right: Term, position: u32) -> Term {
    (0..position).fold(Term::bool(false), |carry, at| majority(left.bit(at), right.bit(at), carry))
}

#[cfg(test)]
mod tests {
    use crate::engine::projection::Projector;
    use crate::ir::BitsOp::*;
    use crate::ir::{Evaluator, Sign, Sort, State, Term, Var, Word};

    #[test]
    fn a_projection_is_of_bits_holds_in_its_model_and_implies_the_test() {
        let [x, y] = ["x", "y"].map(|name| Var::new(name, Sort::Bits(3)));
        let states: Vec<State> = (0..64)
            .map(|n| State::from_iter([(x, Word::new(3, n).into()), (y, Word::new(3, n >> 3).into())]))
            .collect();
        let holds = |formula: Term, state: &State| Evaluator::new(state, None).holds(formula).unwrap();
        for op in [Add, Sub, Mul, Xor, Div(Sign::Signed), ShiftLeft] {
            let (result, other) = (Term::var(x).with(op, Term::var(y)), Term::var(y));
            let less = [Sign::Signed, Sign::Unsigned].map(|sign| result.with(Less(sign), other));
            for (test, model) in less
                .into_iter()
                .chain([result.equals(other)])
                .flat_map(|test| states.iter().map(move |model| (test, model)))
            {
                let test = test.negated_if(!holds(test, model));
                let literals = Projector::new(|_| false).project(&[test], &mut Evaluator::new(model, None)).unwrap();
                let is_bit = |literal: &Term| {
                    [x, y].iter().any(|var| {
                        (0..3).map(|at| Term::var(*var).bit(at)).any(|bit| bit == *literal || bit == !*literal)
                    })
                };
                assert!(literals.iter().all(is_bit), "{literals:?}");
                let cube = Term::all(literals);
                assert!(holds(cube, model) && states.iter().all(|state| holds(cube.implies(test), state)), "{test:?}");
            }
        }
    }
}
