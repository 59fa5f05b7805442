//! Circuits against the evaluator, on every value of small variables.

use super::{Algebra, Bits, Blaster, Domain};
use crate::ir::{BitsOp, Evaluator, Interval, Number, Sign, Sort, State, Term, Var};

/// Plain truth values, which may hide that they are constants so that no shortcut is taken.
struct Truths {
    shortcuts: bool,
}

impl Algebra for Truths {
    type Bit = bool;

    fn constant(&self, truth: bool) -> bool {
        truth
    }

    fn as_constant(&self, bit: &bool) -> Option<bool> {
        self.shortcuts.then_some(*bit)
    }

    fn not(&self, bit: &bool) -> bool {
        !bit
    }

    fn and(&self, left: &bool, right: &bool) -> bool {
        left & right
    }

    fn xor(&self, left: &bool, right: &bool) -> bool {
        left ^ right
    }

    fn ite(&self, condition: &bool, then: &bool, otherwise: &bool) -> bool {
        if *condition { *then } else { *otherwise }
    }
}

fn spellings(var: Var) -> Vec<Vec<bool>> {
    let domain = Domain::of(var).unwrap();
    let rows =
        (0..1u32 << domain.width()).map(|code| Vec::from_iter((0..domain.width()).map(|at| code >> at & 1 == 1)));
    let rows: Vec<_> = rows.filter(|row| domain.admits(&Truths { shortcuts: false }, row)).collect();
    assert_eq!(Some(Number::from(rows.len())), var.value_count());
    rows
}

fn assert_agree(vars: [Var; 2], terms: &[Term]) {
    let result = Term::var(Var::new("result", Sort::Real));
    for (first, second) in spellings(vars[0]).iter().flat_map(|a| spellings(vars[1]).into_iter().map(move |b| (a, b))) {
        for shortcuts in [false, true] {
            let (mut blaster, mut state) = (Blaster::new(Truths { shortcuts }), State::default());
            for (var, row) in vars.into_iter().zip([first, &second]) {
                let domain = Domain::of(var).unwrap();
                blaster.bind(Term::var(var), domain.spelt_by(row.clone()));
                state.insert(var, domain.value(row.iter().copied()));
            }
            for term in terms {
                let value = Evaluator::new(&state, None).value(*term).unwrap();
                blaster.bind(result, Bits::constant(&Truths { shortcuts }, &value));
                assert!(blaster.equal(*term, result), "{term:?} is {value} in {state:?}");
                blaster.bind(result, Bits::constant(&Truths { shortcuts }, &Number::from(12345).into()));
                assert!(term.sort() == Sort::Bool || !blaster.equal(*term, result), "{term:?} equals anything");
            }
        }
    }
}

#[test]
fn arithmetic_agrees_with_the_evaluator() {
    let huge: Number = "100000000000000000000000".parse().unwrap();
    let ranges = [(-7, 7), (0, 4), (-5, -2), (3, 3), (1, 8)].map(|(low, high)| Interval::new(low, high));
    for (left, right) in ranges.iter().flat_map(|left| ranges.iter().map(move |right| (left, right))) {
        let vars = [Var::integer("x", left.clone()), Var::integer("y", right.clone())];
        let [x, y] = vars.map(Term::var);
        let mut terms =
            vec![x + y, x - y, x * y, x.scaled(huge.clone()) - y, x.less_than(y).ite(x + y, -y), x.equals(y)];
        for divisor in [y, Term::number(3), Term::number(-4)] {
            let exact = x.quotient(divisor);
            terms.extend([x.div_euclid(divisor), x.rem_euclid(divisor), exact, exact.floor(), exact.less_than(y)]);
            terms.extend([exact * exact + y, y.quotient(exact), x.at_most(y).ite(exact, y).is_integer()]);
        }
        assert_agree(vars, &terms);
    }
}

#[test]
fn bit_vectors_agree_with_the_evaluator() {
    let vars = ["x", "y"].map(|name| Var::new(name, Sort::Bits(3)));
    let [x, y] = vars.map(Term::var);
    let mut ops = vec![BitsOp::And, BitsOp::Or, BitsOp::Xor, BitsOp::Add, BitsOp::Sub, BitsOp::Mul, BitsOp::ShiftLeft];
    let mut terms = vec![x.complement(), x.bit(1), x.concat(y).with(BitsOp::Add, Term::word(6, 9)).extract(1, 4)];
    for sign in [Sign::Signed, Sign::Unsigned] {
        ops.extend([BitsOp::Div(sign), BitsOp::Rem(sign), BitsOp::ShiftRight(sign), BitsOp::Less(sign)]);
        terms.extend([x.to_integer(sign), (x.to_integer(sign) - y.to_integer(sign)).wrapped(5)]);
    }
    terms.extend(ops.into_iter().map(|op| x.with(op, y)));
    assert_agree(vars, &terms);
}
