//! Integers, bit strings and durations. Every result wraps to its type; division rounds towards zero.

use super::{Arithmetic, Operand, Tables, as_integer, normal};
use crate::frontend::st::syntax::ast::Binary;
use crate::frontend::st::tree::Operation;
use crate::frontend::st::types::{Family, Integer, Scalar};
use crate::ir::{BitsOp, FaultKind, Interval, Number, Op, Relation, Sign, Sort, Term};

impl Arithmetic {
    pub(super) fn on_integers(
        &mut self,
        operation: &Operation,
        operands: &[Operand],
        ty: Integer,
        result: Scalar,
    ) -> Term {
        let value = operands[0].0;
        match operation {
            Operation::Binary(operator) if operator.is_logical() => {
                let operator = match operator {
                    Binary::And => BitsOp::And,
                    Binary::Or => BitsOp::Or,
                    _ => BitsOp::Xor,
                };
                self.word(value, ty.width).with(operator, self.word(operands[1].0, ty.width))
            }
            Operation::Binary(operator) => self.calculate(*operator, value, operands[1].0, ty),
            Operation::Negate => self.calculate(Binary::Subtract, Term::number(0), value, ty),
            Operation::Not => self.word(value, ty.width).complement(),
            Operation::Abs => {
                let negative = self.less(value, Term::number(0), ty);
                let negated = self.calculate(Binary::Subtract, Term::number(0), value, ty);
                self.choose(negative, negated, value)
            }
            Operation::Confine(low, high, name) => {
                let fits = self.within(value, ty, *low, *high);
                self.fault(FaultKind::OutOfType(name.to_string()), !fits);
                value
            }
            Operation::Part(low) => match result {
                Scalar::Integer(part) => self.word(value, ty.width).extract(*low, part.width),
                _ => self.word(value, ty.width).bit(*low),
            },
            _ => self.shift(operation, value, ty, operands[1]),
        }
    }

    /// The value modulo two to the width, as a word.
    pub fn word(&mut self, value: Term, width: u32) -> Term {
        if value.sort() != Sort::Int {
            return value;
        }
        if let Some(known) = self.words.get(&(value, width)) {
            return *known;
        }
        let constant = |number: &Number| Term::number(number.clone()).wrapped(width);
        let word = match (value.op(), value.args()) {
            (Op::Ite, &[condition, then, otherwise]) => {
                condition.ite(self.word(then, width), self.word(otherwise, width))
            }
            (Op::Sum { coefficients, constant: start }, args) => {
                args.iter().zip(coefficients).fold(constant(start), |sum, (arg, coefficient)| {
                    let part = self.word(*arg, width).with(BitsOp::Mul, constant(&coefficient.abs()));
                    sum.with(if coefficient.is_negative() { BitsOp::Sub } else { BitsOp::Add }, part)
                })
            }
            _ => value.wrapped(width),
        };
        self.words.insert((value, width), word);
        word
    }

    /// Two values of one type in one sort. Durations stay numbers, since timers count in them.
    pub(super) fn aligned(&mut self, left: Term, right: Term, ty: Scalar) -> (Term, Term) {
        match ty {
            _ if left.sort() == right.sort() => (left, right),
            Scalar::Integer(Integer { family: Family::Time, sign, .. })
                if !self.tables.is_table(left) && !self.tables.is_table(right) =>
            {
                (as_integer(left, sign), as_integer(right, sign))
            }
            Scalar::Integer(Integer { width, .. }) => (self.word(left, width), self.word(right, width)),
            _ => (left, right),
        }
    }

    pub(super) fn equal(&mut self, left: Term, right: Term, ty: Integer) -> Term {
        let (left, right) = self.aligned(left, right, Scalar::Integer(ty));
        match left.sort() {
            Sort::Int => self.relate(left, Relation::Equal, right),
            // Bit by bit, so that flags stay Booleans.
            _ if ty.family == Family::BitString => {
                Term::all((0..ty.width).map(|at| left.bit(at).equals(right.bit(at))))
            }
            _ => left.equals(right),
        }
    }

    pub(super) fn less(&mut self, left: Term, right: Term, ty: Integer) -> Term {
        if !ty.is_signed() && left == Term::number(0) && right.sort() != Sort::Int {
            return !self.equal(left, right, Integer::bit_string(ty.width));
        }
        let (left, right) = self.aligned(left, right, Scalar::Integer(ty));
        if left.sort() == Sort::Int {
            self.relate(left, Relation::Less, right)
        } else {
            left.with(BitsOp::Less(ty.sign), right)
        }
    }

    /// `Equal` or `Less` on numbers, decided where the bounds decide it: that is what ends most loops.
    fn relate(&mut self, left: Term, relation: Relation, right: Term) -> Term {
        let (left_is_table, right_is_table) = (self.tables.is_table(left), self.tables.is_table(right));
        match (left.as_number(), right.as_number()) {
            (_, Some(_)) if left_is_table => return self.tables.test(left, relation, right),
            (Some(_), _) if right_is_table && relation == Relation::Equal => {
                return self.tables.test(right, relation, left);
            }
            (Some(_), _) if right_is_table => return !self.tables.test(right, Relation::AtMost, left),
            _ if right_is_table && left_is_table && (self.tables.is_small(left) || relation == Relation::Equal) => {
                return Tables::map(left, |entry| self.relate(entry, relation, right));
            }
            _ => {}
        }
        let difference = left - right;
        let Interval { low, high } = difference.bounds();
        match relation {
            Relation::Equal if !difference.bounds().contains(&Number::ZERO) => Term::bool(false),
            Relation::Less if high.as_ref().is_some_and(Number::is_negative) => Term::bool(true),
            Relation::Less if low.as_ref().is_some_and(|low| !low.is_negative()) => Term::bool(false),
            _ => left.compare(relation, right),
        }
    }

    pub(super) fn resize(&mut self, value: Term, from: Integer, to: Integer) -> Term {
        match value.sort() {
            Sort::Int if self.tables.is_table(value) => Tables::map(value, |entry| wrap(entry, to)),
            Sort::Int if !to.includes(from) => wrap(value, to),
            Sort::Int => value,
            _ => value.resize(to.width, from.sign),
        }
    }

    fn calculate(&mut self, operator: Binary, left: Term, right: Term, ty: Integer) -> Term {
        let zero = Term::number(0);
        let divides = matches!(operator, Binary::Divide | Binary::Mod);
        let by_zero = if divides { self.equal(right, zero, ty) } else { Term::bool(false) };
        self.fault(FaultKind::DivisionByZero, by_zero);
        let (left, right) = self.aligned(left, right, Scalar::Integer(ty));
        let checked = self.checks_overflow && ty.is_signed();
        if let Some(exact) = self.linear(operator, left, right) {
            if checked && !ty.range().includes(exact.bounds()) {
                self.fault(FaultKind::Overflow, !ty.range().holds_of(exact));
            }
            return if self.tables.is_small(exact) {
                Tables::map(exact, |entry| wrap(entry, ty))
            } else {
                wrap(exact, ty)
            };
        }
        let operator = match operator {
            Binary::Add => BitsOp::Add,
            Binary::Subtract => BitsOp::Sub,
            Binary::Multiply => BitsOp::Mul,
            Binary::Divide => BitsOp::Div(ty.sign),
            _ => BitsOp::Rem(ty.sign),
        };
        let (left, right) = (self.word(left, ty.width), self.word(right, ty.width));
        let result = left.with(operator, right);
        if checked {
            let wide =
                |word: Term| word.resize(if operator == BitsOp::Mul { 2 * ty.width } else { ty.width + 1 }, ty.sign);
            self.fault(FaultKind::Overflow, !by_zero & !wide(left).with(operator, wide(right)).equals(wide(result)));
        }
        normal(self.choose(by_zero, zero, result), Scalar::Integer(ty))
    }

    /// The result before it wraps, if linear arithmetic can say it.
    fn linear(&mut self, operator: Binary, left: Term, right: Term) -> Option<Term> {
        if left.sort() != Sort::Int {
            return None;
        }
        let additive = matches!(operator, Binary::Add | Binary::Subtract);
        let (left_is_small, right_is_small) = (self.tables.is_small(left), self.tables.is_small(right));
        let exact = |left: Term, right: Term| exact(operator, left, right);
        if right_is_small && left_is_small {
            Some(Tables::map(right, |right| Tables::map(left, |left| exact(left, right))))
        } else if additive {
            Some(exact(left, right))
        } else if right_is_small {
            Some(Tables::map(right, |right| exact(left, right)))
        } else {
            (left_is_small && operator == Binary::Multiply).then(|| Tables::map(left, |left| exact(left, right)))
        }
    }

    fn shift(&mut self, operation: &Operation, value: Term, ty: Integer, (count, count_type): Operand) -> Term {
        let Scalar::Integer(count_type) = count_type else { unreachable!("a count is an integer") };
        let (value, count) = (self.word(value, ty.width), self.word(count, count_type.width));
        let width = Term::word(ty.width, ty.width.into());
        let low_bits = count.extract(0, ty.width.ilog2()).resize(ty.width, Sign::Unsigned);
        let rotated_left = |by: Term| {
            let back = value.with(BitsOp::ShiftRight(Sign::Unsigned), width.with(BitsOp::Sub, by));
            value.with(BitsOp::ShiftLeft, by).with(BitsOp::Or, back)
        };
        let is_short = count.with(BitsOp::Less(Sign::Unsigned), Term::word(count_type.width, ty.width.into()));
        match operation {
            Operation::RotateLeft => rotated_left(low_bits),
            Operation::RotateRight => rotated_left(width.with(BitsOp::Sub, low_bits)),
            Operation::ShiftLeft => value.with(BitsOp::ShiftLeft, is_short.ite(low_bits, width)),
            _ => value.with(BitsOp::ShiftRight(ty.sign), is_short.ite(low_bits, width)),
        }
    }
}

/// On mathematical integers. A zero divisor gives zero.
pub fn exact(operator: Binary, left: Term, right: Term) -> Term {
    let zero = Term::number(0);
    let on_magnitude = |euclidean: fn(Term, Term) -> Term| match &left.bounds().low {
        Some(low) if !low.is_negative() => euclidean(left, right),
        _ => left.less_than(zero).ite(-euclidean(-left, right), euclidean(left, right)),
    };
    match operator {
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::Multiply => left * right,
        _ if right == zero => zero,
        Binary::Mod => right.equals(zero).ite(zero, on_magnitude(Term::rem_euclid)),
        _ => on_magnitude(Term::div_euclid),
    }
}

/// A number brought into the range of `ty`. Only the ends that its bounds can pass get a case.
fn wrap(value: Term, ty: Integer) -> Term {
    let (least, greatest, modulus) = (ty.least(), ty.greatest(), 1i128 << ty.width);
    let stays = |low: i128, high: i128| Interval::new(low, high).includes(value.bounds());
    if !stays(least - modulus, greatest + modulus) {
        return (value - Term::number(least)).rem_euclid(Term::number(modulus)) + Term::number(least);
    }
    let (may_be_above, may_be_below) = (!stays(least - modulus, greatest), !stays(least, greatest + modulus));
    let (least, greatest, modulus) = (Term::number(least), Term::number(greatest), Term::number(modulus));
    // One end at a time, so that the bounds of the result show that it is in range.
    let lowered = if may_be_above { greatest.less_than(value).ite(value - modulus, value) } else { value };
    if may_be_below { lowered.less_than(least).ite(lowered + modulus, lowered) } else { lowered }
}
