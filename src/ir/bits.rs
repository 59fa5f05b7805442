//! Constructors of bit-vector terms.
//!
//! What only moves bits (extension, shifts by constants) becomes `Extract` and `Concat`, and reading one bit goes
//! through these, the bitwise operators and `Ite`. So a word that is used as a bag of flags leaves plain Booleans.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::{BitsOp, Map, Op, Sign, Sort, Term, Value, Word};

impl Term {
    /// The lowest `width` bits of `bits`.
    pub fn word(width: u32, bits: u128) -> Term {
        Term::constant(Word::new(width, bits).into())
    }

    pub fn as_word(self) -> Option<Word> {
        self.as_value()?.as_word()
    }

    pub fn width(self) -> u32 {
        let Sort::Bits(width) = self.sort() else { unreachable!("{self:?} is not a word") };
        width
    }

    /// Any operator on words, simplified.
    pub fn bits(op: BitsOp, args: &[Term]) -> Term {
        if args.iter().all(|arg| arg.as_value().is_some()) {
            let values: SmallVec<[Value; 2]> = args.iter().filter_map(|arg| arg.as_value().cloned()).collect();
            return Term::constant(op.evaluate(&values));
        }
        match (op, args) {
            (BitsOp::Concat, parts) => concatenation(parts),
            (_, &[only]) => simplify_unary(op, only).unwrap_or_else(|| node(op, args)),
            (_, &[left, right]) => {
                assert_eq!(left.width(), right.width(), "{op:?} takes equal widths");
                let commutes = matches!(op, BitsOp::And | BitsOp::Or | BitsOp::Xor | BitsOp::Add | BitsOp::Mul);
                // A constant goes second.
                let swap = commutes && (left.as_value().is_some(), left) > (right.as_value().is_some(), right);
                let (left, right) = if swap { (right, left) } else { (left, right) };
                simplify_binary(op, left, right).unwrap_or_else(|| node(op, &[left, right]))
            }
            _ => unreachable!("{op:?} does not take {args:?}"),
        }
    }

    /// `self op other`, for any operator of two words.
    pub fn with(self, op: BitsOp, other: Term) -> Term {
        Term::bits(op, &[self, other])
    }

    pub fn complement(self) -> Term {
        Term::bits(BitsOp::Not, &[self])
    }

    pub fn wrapping_neg(self) -> Term {
        Term::word(self.width(), 0).with(BitsOp::Sub, self)
    }

    pub fn bit(self, position: u32) -> Term {
        assert!(position < self.width(), "{self:?} has no bit {position}");
        Term::bits(BitsOp::Bit(position), &[self])
    }

    pub fn top_bit(self) -> Term {
        self.bit(self.width() - 1)
    }

    pub fn is_zero_word(self) -> Term {
        self.equals(Term::word(self.width(), 0))
    }

    /// This Boolean as the word 0 or 1.
    pub fn to_word(self, width: u32) -> Term {
        self.ite(Term::word(1, 1), Term::word(1, 0)).resize(width, Sign::Unsigned)
    }

    pub fn extract(self, low: u32, width: u32) -> Term {
        assert!(width > 0 && low + width <= self.width(), "{self:?} has no {width} bits from {low}");
        Term::bits(BitsOp::Extract { low, width }, &[self])
    }

    /// `self` becomes the more significant part.
    pub fn concat(self, low: Term) -> Term {
        self.with(BitsOp::Concat, low)
    }

    /// This word with `part` in place of its bits from `low` on.
    pub fn spliced(self, low: u32, part: Term) -> Term {
        let end = low + part.width();
        let above = (end < self.width()).then(|| self.extract(end, self.width() - end));
        let below = (low > 0).then(|| self.extract(0, low));
        concatenation(&above.into_iter().chain([part]).chain(below).collect::<Vec<_>>())
    }

    /// Drops high bits, or extends.
    pub fn resize(self, width: u32, sign: Sign) -> Term {
        if width <= self.width() {
            self.extract(0, width)
        } else {
            filler(self, width - self.width(), sign).concat(self)
        }
    }

    pub fn to_integer(self, sign: Sign) -> Term {
        Term::bits(BitsOp::ToInteger(sign), &[self])
    }

    /// This integer modulo two to the width.
    pub fn wrapped(self, width: u32) -> Term {
        Term::bits(BitsOp::FromInteger(width), &[self])
    }
}

fn node(op: BitsOp, args: &[Term]) -> Term {
    let sort = op.sort(args.iter().map(|arg| arg.width()));
    assert!(!matches!(sort, Sort::Bits(width) if width > Word::MAX_WIDTH), "{sort:?} is too wide");
    Term::intern(Op::Bits(op), args, sort)
}

/// The bits that stand above a word when it is extended.
fn filler(word: Term, width: u32, sign: Sign) -> Term {
    let negative = if sign == Sign::Signed { word.top_bit() } else { Term::bool(false) };
    negative.ite(Term::word(width, u128::MAX), Term::word(width, 0))
}

fn concatenation(parts: &[Term]) -> Term {
    let mut merged = SmallVec::<[Term; 4]>::new();
    let flat = parts.iter().flat_map(|part| match part.op() {
        Op::Bits(BitsOp::Concat) => part.args(),
        _ => std::slice::from_ref(part),
    });
    for low in flat {
        match merged.last_mut().and_then(|high| Some((joined(*high, *low)?, high))) {
            Some((both, high)) => *high = both,
            None => merged.push(*low),
        }
    }
    if let [only] = merged[..] { only } else { node(BitsOp::Concat, &merged) }
}

fn joined(high: Term, low: Term) -> Option<Term> {
    match (high.op(), low.op()) {
        (Op::Const(_), Op::Const(_)) => Some(high.concat(low)),
        (Op::Bits(BitsOp::Extract { low: middle, .. }), Op::Bits(BitsOp::Extract { low: start, width }))
            if high.args() == low.args() && start + width == *middle =>
        {
            Some(low.args()[0].extract(*start, width + high.width()))
        }
        _ => None,
    }
}

/// The parts of a concatenation, each with the position of its lowest bit, the least significant first.
fn placed(parts: &[Term]) -> impl Iterator<Item = (u32, Term)> {
    parts.iter().rev().scan(0, |end, part| Some((std::mem::replace(end, *end + part.width()), *part)))
}

fn simplify_unary(op: BitsOp, word: Term) -> Option<Term> {
    let args = word.args();
    Some(match (op, word.op()) {
        (BitsOp::Bit(position), _) => return bit_of(word, position),
        (BitsOp::Extract { width, .. }, _) if width == word.width() => word,
        (_, Op::Ite) if args[1..].iter().all(|branch| branch.as_value().is_some()) => {
            args[0].ite(Term::bits(op, &[args[1]]), Term::bits(op, &[args[2]]))
        }
        (BitsOp::Not, Op::Bits(BitsOp::Not)) => args[0],
        (BitsOp::Extract { low, width }, Op::Bits(BitsOp::Extract { low: inner, .. })) => {
            args[0].extract(inner + low, width)
        }
        (BitsOp::Extract { low, width }, Op::Bits(BitsOp::Concat)) => {
            let overlap = |(start, part): (u32, Term)| {
                let (from, to) = (low.max(start), (low + width).min(start + part.width()));
                (from < to).then(|| part.extract(from - start, to - from))
            };
            let mut parts: Vec<Term> = placed(args).filter_map(overlap).collect();
            parts.reverse();
            concatenation(&parts)
        }
        (BitsOp::FromInteger(width), Op::Bits(BitsOp::ToInteger(sign))) => args[0].resize(width, *sign),
        _ => return None,
    })
}

fn bit_of(word: Term, position: u32) -> Option<Term> {
    thread_local! {
        /// Without it, a chain of shared choices would be read in exponential time.
        static KNOWN: RefCell<Map<(Term, u32), Term>> = RefCell::default();
    }
    if let Some(known) = KNOWN.with_borrow(|known| known.get(&(word, position)).copied()) {
        return Some(known);
    }
    let args = word.args();
    let of = |at: usize| args[at].bit(position);
    let bit = match word.op() {
        Op::Ite => args[0].ite(of(1), of(2)),
        Op::Bits(BitsOp::Not) => !of(0),
        Op::Bits(BitsOp::And) => of(0) & of(1),
        Op::Bits(BitsOp::Or) => of(0) | of(1),
        Op::Bits(BitsOp::Xor) => !of(0).equals(of(1)),
        Op::Bits(BitsOp::Extract { low, .. }) => args[0].bit(low + position),
        Op::Bits(BitsOp::Concat) => {
            let (start, part) = placed(args).take_while(|(start, _)| *start <= position).last()?;
            part.bit(position - start)
        }
        _ => return None,
    };
    KNOWN.with_borrow_mut(|known| known.insert((word, position), bit));
    Some(bit)
}

fn simplify_binary(op: BitsOp, left: Term, right: Term) -> Option<Term> {
    let width = left.width();
    match op {
        BitsOp::And | BitsOp::Or if left == right => return Some(left),
        BitsOp::Xor | BitsOp::Sub if left == right => return Some(Term::word(width, 0)),
        BitsOp::Less(sign) => {
            let [least, greatest] = Word::extremes(width, sign).map(Some);
            return (left == right || right.as_word() == least || left.as_word() == greatest)
                .then(|| Term::bool(false));
        }
        _ => {}
    }
    let constant = right.as_word()?;
    let distance = u32::try_from(constant.unsigned()).unwrap_or(width).min(width);
    Some(match op {
        BitsOp::And | BitsOp::Mul if constant.is_zero() => right,
        BitsOp::Div(_) | BitsOp::Mul if constant.signed() == 1 => left,
        BitsOp::Div(_) => return None,
        _ if constant.is_zero() => left,
        BitsOp::And if constant.is_all_ones() => left,
        BitsOp::Or if constant.is_all_ones() => right,
        BitsOp::Xor if constant.is_all_ones() => left.complement(),
        BitsOp::Sub => left.with(BitsOp::Add, right.wrapping_neg()),
        BitsOp::Add if *left.op() == Op::Bits(BitsOp::Add) && left.args()[1].as_word().is_some() => {
            left.args()[0].with(op, left.args()[1].with(op, right))
        }
        BitsOp::ShiftLeft if distance == width => Term::word(width, 0),
        BitsOp::ShiftLeft => left.extract(0, width - distance).concat(Term::word(distance, 0)),
        BitsOp::ShiftRight(sign) if distance == width => filler(left, width, sign),
        BitsOp::ShiftRight(sign) => left.extract(distance, width - distance).resize(width, sign),
        _ => return None,
    })
}
