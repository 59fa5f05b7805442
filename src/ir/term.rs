//! Interned terms. Equal terms are one pointer, so a `Term` is `Copy` and compares in constant time.
//!
//! Terms live as long as the process and belong to the thread that made them. They are built only by the
//! simplifying constructors in `build` and `linear`, which keep the normal forms that `Op` describes.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{BitsOp, Interval, Number, Sort, Value, Var, effort};

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Op {
    /// Never an array.
    Const(Value),
    Var(Var),
    /// The variable's value in the next state. Never a rigid variable.
    Next(Var),
    Not,
    /// Two or more distinct arguments, none of them an `And`.
    And,
    Or,
    Ite,
    /// Equality of anything but numbers; on Booleans, equivalence.
    Eq,
    /// `argument relation bound`. The argument has no constant part, and its coefficients are coprime integers
    /// of which the first is positive: `x >= 3` is `Not(x < 3)`. An integer argument never has `Less`.
    Compare(Relation, Number),
    /// The arguments times their coefficients, plus the constant. No argument is a constant or a sum.
    Sum {
        coefficients: Box<[Number]>,
        constant: Number,
    },
    /// Of two arguments, neither of them constant.
    Product,
    /// Exact division by an argument that is not constant. A zero divisor gives zero.
    Quotient,
    /// Euclidean division of integers. A zero divisor gives zero.
    Div,
    /// The remainder of `Div`, never negative. A zero divisor gives the dividend.
    Mod,
    Floor,
    Bits(BitsOp),
    /// Array and index.
    Select,
    /// Array, index and element.
    Store,
    /// The one argument holds for every value of the sort of this rigid variable.
    Forall(Var),
    Temporal(Path, Modality),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
}

impl Relation {
    pub fn holds(self, left: &Number, right: &Number) -> bool {
        match self {
            Relation::Less => left < right,
            Relation::AtMost => left <= right,
            Relation::Equal => left == right,
        }
    }
}

/// Which runs a temporal operator speaks of: the one at hand (LTL), or all or some from this state (CTL).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Path {
    This,
    All,
    Exists,
}

/// The first three take one argument, the next four take two, and `Timed` describes the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Modality {
    Next,
    Always,
    Eventually,
    Until,
    WeakUntil,
    Release,
    StrongRelease,
    After,
    Within,
    Elapsed,
    Before,
    Since,
}

#[derive(Clone, Copy)]
pub struct Term(&'static Node);

struct Node {
    id: usize,
    op: Op,
    args: Box<[Term]>,
    sort: Sort,
    contains: u8,
    bounds: OnceCell<Box<Interval>>,
    negation: Cell<Option<Term>>,
}

super::identified_by_id!(Term);

const NEXT: u8 = 1;
const LTL: u8 = 2;
const CTL: u8 = 4;
const QUANTIFIER: u8 = 8;
const FLEXIBLE_VAR: u8 = 16;
const TIMED: u8 = 32;

thread_local! {
    /// Each with its hash, so that neither a miss nor a growing table has to visit the nodes.
    static TERMS: RefCell<HashTable<(u64, Term)>> = RefCell::new(HashTable::with_capacity(1024));
}

impl Term {
    pub(super) fn intern(op: Op, args: &[Term], sort: Sort) -> Term {
        let own_hash = FxBuildHasher.hash_one((&op, args));
        effort::spend(effort::steps_to_find(&op, args.len()));
        TERMS.with_borrow_mut(|terms| {
            if let Some((_, known)) =
                terms.find(own_hash, |(hash, term)| *hash == own_hash && term.args() == args && *term.op() == op)
            {
                return *known;
            }
            effort::spend(effort::STEPS_TO_MAKE + args.len() / 4);
            let own = match op {
                Op::Var(var) if !var.is_rigid() => FLEXIBLE_VAR,
                Op::Next(_) => NEXT,
                Op::Temporal(_, Modality::After | Modality::Within | Modality::Elapsed) => LTL | TIMED,
                Op::Temporal(_, Modality::Before | Modality::Since) => LTL | TIMED,
                Op::Temporal(Path::This, _) => LTL,
                Op::Temporal(..) => CTL,
                Op::Forall(_) => QUANTIFIER,
                _ => 0,
            };
            let contains = args.iter().fold(own, |all, arg| all | arg.0.contains);
            let (bounds, negated) = (OnceCell::new(), (op == Op::Not).then(|| args[0]));
            let node =
                Node { id: terms.len(), op, args: args.into(), sort, contains, bounds, negation: negated.into() };
            let term = Term(Box::leak(Box::new(node)));
            negated.iter().for_each(|atom| atom.0.negation.set(Some(term)));
            terms.insert_unique(own_hash, (own_hash, term), |(hash, _)| *hash);
            term
        })
    }

    /// How many terms exist, for limits on the size of a model.
    pub fn count() -> usize {
        TERMS.with_borrow(HashTable::len)
    }

    /// Counts up from zero. A term's id is larger than those of its arguments.
    pub fn id(self) -> usize {
        self.0.id
    }

    pub fn op(self) -> &'static Op {
        &self.0.op
    }

    pub fn args(self) -> &'static [Term] {
        &self.0.args
    }

    pub fn sort(self) -> Sort {
        self.0.sort
    }

    /// `None` if it has never been made, and so is part of no term.
    pub(super) fn known_negation(self) -> Option<Term> {
        self.0.negation.get()
    }

    /// Values that a number cannot leave while its variables stay in their ranges.
    pub fn bounds(self) -> &'static Interval {
        self.0.bounds.get_or_init(|| Box::new(Interval::of(self)))
    }

    pub fn has_next(self) -> bool {
        self.0.contains & NEXT != 0
    }

    /// Whether it reads the current value of a variable that is not rigid.
    pub fn has_current(self) -> bool {
        self.0.contains & FLEXIBLE_VAR != 0
    }

    pub fn has_ltl(self) -> bool {
        self.0.contains & LTL != 0
    }

    /// Whether it holds a bounded or past operator.
    pub fn is_timed(self) -> bool {
        self.0.contains & TIMED != 0
    }

    pub fn has_ctl(self) -> bool {
        self.0.contains & CTL != 0
    }

    pub fn is_temporal(self) -> bool {
        self.has_ltl() || self.has_ctl()
    }

    pub fn has_quantifier(self) -> bool {
        self.0.contains & QUANTIFIER != 0
    }

    pub fn as_value(self) -> Option<&'static Value> {
        match self.op() {
            Op::Const(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_number(self) -> Option<&'static Number> {
        self.as_value()?.as_number()
    }

    pub fn as_bool(self) -> Option<bool> {
        match self.op() {
            Op::Const(Value::Bool(truth)) => Some(*truth),
            _ => None,
        }
    }

    pub fn as_var(self) -> Option<Var> {
        match self.op() {
            Op::Var(var) => Some(*var),
            _ => None,
        }
    }

    pub fn is_true(self) -> bool {
        self.as_bool() == Some(true)
    }

    pub fn is_false(self) -> bool {
        self.as_bool() == Some(false)
    }

    /// A literal without its negation.
    pub fn atom(self) -> Term {
        if *self.op() == Op::Not { self.args()[0] } else { self }
    }

    /// What a literal compares with a constant, or else its atom.
    pub fn subject(self) -> Term {
        let atom = self.atom();
        match atom.op() {
            Op::Compare(..) => atom.args()[0],
            Op::Eq if atom.args()[1].as_value().is_some() => atom.args()[0],
            _ => atom,
        }
    }

    /// The term as a conjunction: none for `TRUE`, and itself unless it is an `And`.
    pub fn conjuncts(self) -> Vec<Term> {
        match self.op() {
            Op::And => self.args().to_vec(),
            _ if self.is_true() => Vec::new(),
            _ => vec![self],
        }
    }
}

/// For developers. Users see `Program::show`.
impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let args = self.args();
        match self.op() {
            Op::Const(value) => write!(f, "{value}"),
            Op::Var(var) => write!(f, "{var:?}"),
            Op::Next(var) => write!(f, "{var:?}'"),
            Op::Not => write!(f, "!{:?}", args[0]),
            Op::Compare(Relation::Less, bound) => write!(f, "({:?} < {bound})", args[0]),
            Op::Compare(Relation::AtMost, bound) => write!(f, "({:?} <= {bound})", args[0]),
            Op::Compare(Relation::Equal, bound) => write!(f, "({:?} = {bound})", args[0]),
            Op::Sum { coefficients, constant } => {
                coefficients
                    .iter()
                    .zip(args)
                    .try_for_each(|(coefficient, arg)| write!(f, "{coefficient}*{arg:?} + "))?;
                write!(f, "{constant}")
            }
            op => write!(f, "{op:?}{args:?}"),
        }
    }
}
