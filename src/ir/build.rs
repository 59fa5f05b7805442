//! Constructors of terms other than arithmetic. They fold constants and do only local simplification.
//!
//! None of them uses a variable's range, or the formula that states the range would vanish.

use std::ops::{BitAnd, BitOr, Not};

use smallvec::SmallVec;

use super::{Enumeration, Linear, Modality, Number, Op, Path, Relation, Sort, Term, Value, Var};

impl From<bool> for Term {
    fn from(truth: bool) -> Term {
        Term::bool(truth)
    }
}

impl Term {
    pub fn constant(value: Value) -> Term {
        let sort = match &value {
            Value::Bool(_) => Sort::Bool,
            Value::Number(number) if number.is_integer() => Sort::Int,
            Value::Number(_) => Sort::Real,
            Value::Enum(enumeration, _) => Sort::Enum(*enumeration),
            Value::Bits(word) => Sort::Bits(word.width()),
            Value::Array(_) => unreachable!("no term is a constant array"),
        };
        Term::intern(Op::Const(value), &[], sort)
    }

    pub fn bool(truth: bool) -> Term {
        thread_local! {
            static TRUTHS: [Term; 2] = [false, true].map(|truth| Term::constant(truth.into()));
        }
        TRUTHS.with(|truths| truths[usize::from(truth)])
    }

    pub fn number(number: impl Into<Number>) -> Term {
        Term::constant(Value::Number(number.into()))
    }

    pub fn element(enumeration: Enumeration, position: usize) -> Term {
        Term::constant(Value::Enum(enumeration, position))
    }

    pub fn var(var: Var) -> Term {
        Term::intern(Op::Var(var), &[], var.sort())
    }

    pub fn next(var: Var) -> Term {
        if var.is_rigid() { Term::var(var) } else { Term::intern(Op::Next(var), &[], var.sort()) }
    }

    pub fn all(conjuncts: impl IntoIterator<Item = Term>) -> Term {
        Term::junction(Op::And, true, conjuncts)
    }

    pub fn any(disjuncts: impl IntoIterator<Item = Term>) -> Term {
        Term::junction(Op::Or, false, disjuncts)
    }

    fn junction(op: Op, neutral: bool, operands: impl IntoIterator<Item = Term>) -> Term {
        let (mut longest, mut others) = (&[][..], SmallVec::<[Term; 8]>::new());
        for operand in operands {
            match operand.as_bool() {
                Some(truth) if truth == neutral => {}
                Some(_) => return operand,
                None if *operand.op() != op => others.push(operand),
                None if operand.args().len() <= longest.len() => others.extend_from_slice(operand.args()),
                None => others.extend_from_slice(std::mem::replace(&mut longest, operand.args())),
            }
        }
        // Most long junctions are an older one, which is in order and has no complements, and a few more.
        others.sort();
        others.dedup();
        let mut args = SmallVec::<[Term; 8]>::with_capacity(longest.len() + others.len());
        for other in &others {
            let (before, rest) = longest.split_at(longest.partition_point(|term| term < other));
            args.extend_from_slice(before);
            args.push(*other);
            longest = rest.strip_prefix(&[*other]).unwrap_or(rest);
        }
        args.extend_from_slice(longest);
        let is_denied = |term: &Term| term.known_negation().is_some_and(|not| args.binary_search(&not).is_ok());
        match args[..] {
            [] => Term::bool(neutral),
            [only] => only,
            _ if others.iter().any(is_denied) => Term::bool(!neutral),
            _ => Term::intern(op, &args, Sort::Bool),
        }
    }

    pub fn implies(self, conclusion: Term) -> Term {
        !self | conclusion
    }

    /// `IF self THEN then ELSE otherwise`.
    pub fn ite(self, then: Term, otherwise: Term) -> Term {
        if let Some(truth) = self.as_bool() {
            return if truth { then } else { otherwise };
        }
        if *self.op() == Op::Not {
            return self.args()[0].ite(otherwise, then);
        }
        let decided = |branch: Term, position: usize| match (branch.op(), branch.args()) {
            (Op::Ite, args) if args[0] == self => args[position],
            _ => branch,
        };
        let (then, otherwise) = (decided(then, 1), decided(otherwise, 2));
        match (then.as_bool(), otherwise.as_bool()) {
            _ if then == otherwise => then,
            (Some(true), _) => self | otherwise,
            (Some(false), _) => !self & otherwise,
            (_, Some(true)) => !self | then,
            (_, Some(false)) => self & then,
            _ => Term::intern(Op::Ite, &[self, then, otherwise], then.sort().join(otherwise.sort())),
        }
    }

    /// Equality of any two compatible terms.
    pub fn equals(self, other: Term) -> Term {
        if self == other {
            return Term::bool(true);
        }
        if self.sort().is_numeric() {
            return self.compare(Relation::Equal, other);
        }
        // A constant goes second.
        let in_order = (self.as_value().is_some(), self) < (other.as_value().is_some(), other);
        let (left, right) = if in_order { (self, other) } else { (other, self) };
        match (left.op(), right.op()) {
            (Op::Const(_), Op::Const(_)) => Term::bool(false),
            (_, Op::Const(Value::Bool(truth))) => left.negated_if(!truth),
            (Op::Ite, Op::Const(_)) if left.args()[1..].iter().any(|branch| branch.as_value().is_some()) => {
                left.args()[0].ite(left.args()[1].equals(right), left.args()[2].equals(right))
            }
            (Op::Not, _) => !left.args()[0].equals(right),
            (_, Op::Not) => !left.equals(right.args()[0]),
            _ => Term::intern(Op::Eq, &[left, right], Sort::Bool),
        }
    }

    /// `a => b AND c` as `a => b` and `a => c`. Any other formula stays whole.
    pub fn distributed(self) -> Vec<Term> {
        let disjuncts = if *self.op() == Op::Or { self.args() } else { std::slice::from_ref(&self) };
        let (conjunctions, others): (Vec<Term>, Vec<Term>) = disjuncts.iter().partition(|part| *part.op() == Op::And);
        let [conjunction] = conjunctions[..] else { return vec![self] };
        let with_others = |part: &Term| Term::any(others.iter().copied().chain([*part]));
        conjunction.args().iter().map(with_others).collect()
    }

    pub fn negated_if(self, negate: bool) -> Term {
        if negate { !self } else { self }
    }

    /// The element of nested arrays, with the outermost index first.
    pub fn select_all(self, indices: &[Term]) -> Term {
        indices.iter().fold(self, |array, index| array.select(*index))
    }

    pub fn select(self, index: Term) -> Term {
        let Sort::Array { element, .. } = self.sort() else { unreachable!("{self:?} is not an array") };
        if let (Op::Store, &[array, written, value]) = (self.op(), self.args())
            && let Some(same) = written.equals(index).as_bool()
        {
            return if same { value } else { array.select(index) };
        }
        Term::intern(Op::Select, &[self, index], *element)
    }

    pub fn store(self, index: Term, element: Term) -> Term {
        Term::intern(Op::Store, &[self, index, element], self.sort())
    }

    /// For every value of the rigid variable `bound`, within its range. Front ends expand finite quantifiers.
    pub fn forall(bound: Var, body: Term) -> Term {
        assert!(bound.is_rigid(), "a bound variable is rigid");
        let body = bound.admits(Term::var(bound)).implies(body);
        if body.as_bool().is_some() { body } else { Term::intern(Op::Forall(bound), &[body], Sort::Bool) }
    }

    /// The LTL formula that says so of every state.
    pub fn invariantly(self) -> Term {
        Term::temporal(Path::This, Modality::Always, &[self])
    }

    /// Never folded: on a run that ends, even `X(FALSE)` differs from `FALSE`.
    pub fn temporal(path: Path, modality: Modality, args: &[Term]) -> Term {
        Term::intern(Op::Temporal(path, modality), args, Sort::Bool)
    }

    /// The operator applied to any arguments of the right sorts, simplified.
    pub fn apply(op: &Op, args: &[Term]) -> Term {
        match op {
            Op::Const(value) => Term::constant(value.clone()),
            Op::Var(var) => Term::var(*var),
            Op::Next(var) => Term::next(*var),
            Op::Not => !args[0],
            Op::And => Term::all(args.iter().copied()),
            Op::Or => Term::any(args.iter().copied()),
            Op::Ite => args[0].ite(args[1], args[2]),
            Op::Eq => args[0].equals(args[1]),
            Op::Compare(relation, bound) => Linear::from(args[0]).plus_constant(&-bound).compare_to_zero(*relation),
            Op::Sum { coefficients, constant } => {
                Linear::sum(args.iter().copied().zip(coefficients.iter().cloned()), constant.clone()).to_term()
            }
            Op::Product => args[0] * args[1],
            Op::Quotient => args[0].quotient(args[1]),
            Op::Div => args[0].div_euclid(args[1]),
            Op::Mod => args[0].rem_euclid(args[1]),
            Op::Floor => args[0].floor(),
            Op::Bits(op) => Term::bits(*op, args),
            Op::Select => args[0].select(args[1]),
            Op::Store => args[0].store(args[1], args[2]),
            Op::Forall(bound) => Term::forall(*bound, args[0]),
            Op::Temporal(path, modality) => Term::temporal(*path, *modality, args),
        }
    }
}

impl Not for Term {
    type Output = Term;
    fn not(self) -> Term {
        match self.op() {
            Op::Const(Value::Bool(truth)) => Term::bool(!truth),
            Op::Not => self.args()[0],
            _ => Term::intern(Op::Not, &[self], Sort::Bool),
        }
    }
}

impl BitAnd for Term {
    type Output = Term;
    fn bitand(self, other: Term) -> Term {
        Term::all([self, other])
    }
}

impl BitOr for Term {
    type Output = Term;
    fn bitor(self, other: Term) -> Term {
        Term::any([self, other])
    }
}
