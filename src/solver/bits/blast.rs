//! Translation of terms to circuits. Every variable that a term reads must be bound or defined first.

use std::rc::Rc;

use super::word::{self, Word};
use super::{Algebra, gates, vectors};
use crate::ir::{self, BitsOp, Map, Number, Op, Relation, Rewriter, Sign, Sort, Term, Value, Var};

/// The circuit of a term. An element of an enumeration is the number of its position.
#[derive(Clone)]
pub enum Bits<B> {
    Truth(B),
    Number(Rc<Fraction<B>>),
}

/// The denominator is positive, and is 1 for a term of an integer sort.
pub struct Fraction<B> {
    numerator: Word<B>,
    denominator: Word<B>,
}

/// The values of a finite variable, spelt in binary from the least one.
#[derive(Clone, Debug)]
pub struct Domain {
    sort: Sort,
    low: Number,
    high: Number,
}

impl Domain {
    pub fn of(var: Var) -> Option<Domain> {
        let low = var.range().low.clone().unwrap_or(Number::ZERO);
        Some(Domain::between(var.sort(), low.clone(), low + var.value_count()? - Number::ONE))
    }

    pub fn between(sort: Sort, low: Number, high: Number) -> Domain {
        Domain { sort, low, high }
    }

    pub fn width(&self) -> usize {
        word::width(&(&self.high - &self.low))
    }

    /// The variable whose bits these are, least significant first.
    pub fn spelt_by<B: Clone>(&self, mut row: Vec<B>) -> Bits<B> {
        match self.sort {
            Sort::Bool => Bits::Truth(row.remove(0)),
            _ => Bits::integer(Word::new(row, self.low.clone(), (&self.high).max(&self.low).clone())),
        }
    }

    /// Says that the bits spell a value of the domain.
    pub fn admits<A: Algebra>(&self, algebra: &A, row: &[A::Bit]) -> A::Bit {
        if self.high < self.low {
            return algebra.constant(false);
        }
        gates::at_most(algebra, row, &Word::constant(self.high.clone()).row(algebra, &self.low, row.len()))
    }

    pub fn value(&self, row: impl DoubleEndedIterator<Item = bool>) -> Value {
        let offset = row.rev().fold(Number::ZERO, |upper, bit| &upper + &upper + Number::from(usize::from(bit)));
        match (self.sort, offset.to_usize()) {
            (Sort::Bool, _) => offset.is_one().into(),
            (Sort::Enum(enumeration), Some(position)) => Value::Enum(enumeration, position),
            (Sort::Bits(width), _) => ir::Word::wrapping(width, &offset).into(),
            _ => (offset + &self.low).into(),
        }
    }
}

impl<B: Clone> Bits<B> {
    pub fn constant<A: Algebra<Bit = B>>(algebra: &A, value: &Value) -> Self {
        match value {
            Value::Bool(truth) => Bits::Truth(algebra.constant(*truth)),
            Value::Number(number) => Bits::Number(Rc::new(Fraction::constant(number))),
            Value::Enum(_, position) => Bits::integer(Word::constant(Number::from(*position))),
            Value::Bits(word) => Bits::integer(Word::constant(word.to_number(Sign::Unsigned))),
            Value::Array(_) => unreachable!("an array is not finite"),
        }
    }

    pub(super) fn integer(numerator: Word<B>) -> Self {
        Bits::fraction(numerator, Word::constant(Number::ONE))
    }

    fn fraction(numerator: Word<B>, denominator: Word<B>) -> Self {
        Bits::Number(Rc::new(Fraction { numerator, denominator }))
    }
}

impl<B: Clone> Fraction<B> {
    fn constant(number: &Number) -> Self {
        let denominator = number.denominator();
        Fraction { numerator: Word::constant(number * &denominator), denominator: Word::constant(denominator) }
    }

    /// Both numerators, over a common denominator.
    fn crossed<A: Algebra<Bit = B>>(&self, algebra: &A, other: &Self) -> (Word<B>, Word<B>) {
        (self.numerator.times(algebra, &other.denominator), other.numerator.times(algebra, &self.denominator))
    }

    fn plus<A: Algebra<Bit = B>>(&self, algebra: &A, other: &Self) -> Self {
        let (left, right) = self.crossed(algebra, other);
        Fraction {
            numerator: left.plus(algebra, &right),
            denominator: self.denominator.times(algebra, &other.denominator),
        }
    }

    fn times<A: Algebra<Bit = B>>(&self, algebra: &A, other: &Self) -> Self {
        Fraction {
            numerator: self.numerator.times(algebra, &other.numerator),
            denominator: self.denominator.times(algebra, &other.denominator),
        }
    }
}

/// Translates terms, and remembers shared subterms between calls.
pub struct Blaster<A: Algebra> {
    algebra: A,
    known: Map<Term, Bits<A::Bit>>,
    bound: Map<Term, Bits<A::Bit>>,
    definitions: Map<Var, Term>,
    priming: Rewriter,
}

impl<A: Algebra> Blaster<A> {
    pub fn new(algebra: A) -> Self {
        let (known, bound, definitions) = Default::default();
        Blaster { algebra, known, bound, definitions, priming: Rewriter::priming() }
    }

    /// Gives a variable, or its next value, its circuit.
    pub fn bind(&mut self, variable: Term, bits: Bits<A::Bit>) {
        self.bound.insert(variable, bits);
    }

    /// Makes a variable stand for a term, in the current and in the next state, unless it is bound.
    pub fn define(&mut self, var: Var, value: Term) {
        self.definitions.insert(var, value);
    }

    /// Drops the circuits of everything but the bound variables.
    pub fn forget(&mut self) {
        self.known.clear();
    }

    pub fn formula(&mut self, term: Term) -> A::Bit {
        match self.bits(term) {
            Bits::Truth(bit) => bit,
            Bits::Number(_) => unreachable!("{term:?} is not a formula"),
        }
    }

    fn number(&mut self, term: Term) -> Rc<Fraction<A::Bit>> {
        match self.bits(term) {
            Bits::Number(fraction) => fraction,
            Bits::Truth(_) => unreachable!("{term:?} is not a number"),
        }
    }

    pub fn bits(&mut self, term: Term) -> Bits<A::Bit> {
        if let Some(bits) = self.known.get(&term).or_else(|| self.bound.get(&term)) {
            return bits.clone();
        }
        let bits = self.translate(term);
        self.known.insert(term, bits.clone());
        bits
    }

    pub fn equal(&mut self, left: Term, right: Term) -> A::Bit {
        let (sides, algebra) = ((self.bits(left), self.bits(right)), &self.algebra);
        match sides {
            (Bits::Truth(left), Bits::Truth(right)) => algebra.not(&algebra.xor(&left, &right)),
            (Bits::Number(left), Bits::Number(right)) => {
                let (left, right) = left.crossed(algebra, &right);
                left.equals(algebra, &right)
            }
            _ => unreachable!("{left:?} and {right:?} are not compatible"),
        }
    }

    fn translate(&mut self, term: Term) -> Bits<A::Bit> {
        let args = term.args();
        match term.op() {
            Op::Const(value) => Bits::constant(&self.algebra, value),
            Op::Var(var) => self.bits(self.definitions[var]),
            Op::Next(var) => {
                let value = self.priming.rewrite(self.definitions[var]);
                self.bits(value)
            }
            Op::Not => {
                let inner = self.formula(args[0]);
                Bits::Truth(self.algebra.not(&inner))
            }
            Op::And => Bits::Truth(self.junction(args, false)),
            Op::Or => Bits::Truth(self.junction(args, true)),
            Op::Ite => self.choice(args[0], args[1], args[2]),
            Op::Eq => Bits::Truth(self.equal(args[0], args[1])),
            Op::Compare(relation, bound) => Bits::Truth(self.comparison(args[0], *relation, bound)),
            Op::Sum { coefficients, constant } => {
                Bits::Number(Rc::new(self.sum(args.iter().copied().zip(coefficients.iter().cloned()), constant)))
            }
            Op::Product => {
                let (left, right) = (self.number(args[0]), self.number(args[1]));
                Bits::Number(Rc::new(left.times(&self.algebra, &right)))
            }
            op @ (Op::Quotient | Op::Div | Op::Mod) => self.division(op, args[0], args[1]),
            Op::Floor => {
                let inner = self.number(args[0]);
                Bits::integer(inner.numerator.divided(&self.algebra, &inner.denominator).0)
            }
            Op::Bits(op) => {
                let width = |arg: &Term| if let BitsOp::FromInteger(width) = op { *width } else { arg.width() };
                let row =
                    |arg: &Term| self.number(*arg).numerator.row(&self.algebra, &Number::ZERO, width(arg) as usize);
                let rows: Vec<_> = args.iter().map(row).collect();
                vectors::apply(&self.algebra, *op, &rows)
            }
            Op::Select | Op::Store | Op::Forall(_) | Op::Temporal(..) => unreachable!("{term:?} has no circuit"),
        }
    }

    /// A disjunction if one true argument decides it, else a conjunction.
    fn junction(&mut self, args: &[Term], deciding: bool) -> A::Bit {
        let mut bits = Vec::with_capacity(args.len());
        for arg in args {
            let bit = self.formula(*arg);
            if self.algebra.as_constant(&bit) == Some(deciding) {
                return bit;
            }
            bits.push(bit);
        }
        if deciding { self.algebra.any(&bits) } else { self.algebra.all(&bits) }
    }

    fn choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Bits<A::Bit> {
        let condition = self.formula(condition);
        if let Some(truth) = self.algebra.as_constant(&condition) {
            return self.bits(if truth { then } else { otherwise });
        }
        let (branches, algebra) = ((self.bits(then), self.bits(otherwise)), &self.algebra);
        match branches {
            (Bits::Truth(then), Bits::Truth(otherwise)) => Bits::Truth(algebra.ite(&condition, &then, &otherwise)),
            (Bits::Number(then), Bits::Number(otherwise)) => Bits::fraction(
                Word::select(algebra, &condition, &then.numerator, &otherwise.numerator),
                Word::select(algebra, &condition, &then.denominator, &otherwise.denominator),
            ),
            _ => unreachable!("{then:?} and {otherwise:?} are not compatible"),
        }
    }

    fn sum(&mut self, monomials: impl Iterator<Item = (Term, Number)>, constant: &Number) -> Fraction<A::Bit> {
        monomials.fold(Fraction::constant(constant), |sum, (term, coefficient)| {
            let part = self.number(term).times(&self.algebra, &Fraction::constant(&coefficient));
            sum.plus(&self.algebra, &part)
        })
    }

    /// Negative monomials go to the other side, so `x - y <= 0` needs no subtraction.
    fn comparison(&mut self, argument: Term, relation: Relation, bound: &Number) -> A::Bit {
        let (left, right) = match argument.op() {
            Op::Sum { coefficients, constant } => {
                let monomials = || argument.args().iter().copied().zip(coefficients.iter().cloned());
                let negative = monomials().filter(|(_, factor)| factor.is_negative());
                let left = self.sum(monomials().filter(|(_, factor)| factor.is_positive()), constant);
                (Rc::new(left), self.sum(negative.map(|(term, factor)| (term, -factor)), bound))
            }
            _ => (self.number(argument), Fraction::constant(bound)),
        };
        let algebra = &self.algebra;
        let (left, right) = left.crossed(algebra, &right);
        match relation {
            Relation::Equal => left.equals(algebra, &right),
            Relation::AtMost => left.at_most(algebra, &right),
            Relation::Less => algebra.not(&right.at_most(algebra, &left)),
        }
    }

    fn division(&mut self, op: &Op, dividend: Term, divisor: Term) -> Bits<A::Bit> {
        let (dividend, divisor) = (self.number(dividend), self.number(divisor));
        let algebra = &self.algebra;
        let (dividend, divisor) = dividend.crossed(algebra, &divisor);
        let (by_zero, negative) = (divisor.is_zero(algebra), divisor.is_negative(algebra));
        let or_zero = |word: Word<_>| {
            Word::select(algebra, &by_zero, &Word::constant(Number::ZERO), &word.negated_if(algebra, &negative))
        };
        let magnitude = Word::select(algebra, &by_zero, &Word::constant(Number::ONE), &divisor.positive(algebra));
        match op {
            Op::Quotient => Bits::fraction(or_zero(dividend), magnitude),
            Op::Div => Bits::integer(or_zero(dividend.divided(algebra, &magnitude).0)),
            _ => Bits::integer(Word::select(algebra, &by_zero, &dividend, &dividend.divided(algebra, &magnitude).1)),
        }
    }
}
