//! The exact evaluator: the reference for what terms mean. It shares nothing with any solver encoding.

use super::{Map, Number, Op, State, Table, Term, Value, Var};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EvalError {
    /// The state has no value for this variable.
    Unassigned(String),
    /// A quantifier over an infinite sort that no finite set of points decides.
    Quantifier,
    Temporal,
    /// A term changes too often over a stretch of a trace to be read without walking it.
    Irregular,
}

impl std::fmt::Display for EvalError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            EvalError::Unassigned(name) => write!(f, "`{name}` has no value"),
            EvalError::Quantifier => f.write_str("a quantifier over an infinite type cannot be evaluated"),
            EvalError::Temporal => f.write_str("a temporal formula has no value in one state"),
            EvalError::Irregular => f.write_str("a long counterexample is too irregular to be checked"),
        }
    }
}

/// Evaluates terms on one state, or on one step. It remembers shared subterms between calls.
pub struct Evaluator<'a> {
    current: &'a State,
    next: Option<&'a State>,
    known: Map<Term, Value>,
}

impl<'a> Evaluator<'a> {
    pub fn new(current: &'a State, next: Option<&'a State>) -> Self {
        Evaluator { current, next, known: Map::default() }
    }

    /// Gives a variable, or its next value, a value that the states lack. Call it before anything reads that term.
    pub fn bind(&mut self, term: Term, value: Value) {
        self.known.insert(term, value);
    }

    /// The values of equations, each of which stands behind those that it reads. `leaf` is the term by which they read
    /// a variable: `Term::var` or `Term::next`.
    pub fn solve(
        &mut self,
        equations: impl IntoIterator<Item = (Var, Term)>,
        leaf: fn(Var) -> Term,
    ) -> Result<Vec<(Var, Value)>, EvalError> {
        let solve_one = |(var, function): (Var, Term)| {
            let value = self.value(function)?;
            self.bind(leaf(var), value.clone());
            Ok((var, value))
        };
        equations.into_iter().map(solve_one).collect()
    }

    pub fn holds(&mut self, formula: Term) -> Result<bool, EvalError> {
        Ok(self.value(formula)?.is_true())
    }

    pub fn number(&mut self, term: Term) -> Result<Number, EvalError> {
        match self.value(term)? {
            Value::Number(number) => Ok(number),
            other => unreachable!("{other} is not a number"),
        }
    }

    fn table(&mut self, term: Term) -> Result<std::rc::Rc<Table>, EvalError> {
        match self.value(term)? {
            Value::Array(table) => Ok(table),
            other => unreachable!("{other} is not an array"),
        }
    }

    pub fn value(&mut self, term: Term) -> Result<Value, EvalError> {
        if let Some(value) = term.as_value().or_else(|| self.known.get(&term)) {
            return Ok(value.clone());
        }
        let value = self.compute(term)?;
        if !term.args().is_empty() {
            self.known.insert(term, value.clone());
        }
        Ok(value)
    }

    fn compute(&mut self, term: Term) -> Result<Value, EvalError> {
        let args = term.args();
        let read = |state: Option<&State>, var: &Var| {
            state.and_then(|state| state.get(var)).cloned().ok_or_else(|| EvalError::Unassigned(var.name().into()))
        };
        Ok(match term.op() {
            Op::Const(value) => value.clone(),
            Op::Var(var) => read(Some(self.current), var)?,
            Op::Next(var) => read(self.next, var)?,
            Op::Not => (!self.holds(args[0])?).into(),
            Op::And => (!self.any_is(false, args)?).into(),
            Op::Or => self.any_is(true, args)?.into(),
            Op::Ite => {
                let branch = if self.holds(args[0])? { args[1] } else { args[2] };
                self.value(branch)?
            }
            Op::Eq => (self.value(args[0])? == self.value(args[1])?).into(),
            Op::Compare(relation, bound) => relation.holds(&self.number(args[0])?, bound).into(),
            Op::Sum { coefficients, constant } => {
                let mut sum = constant.clone();
                for (coefficient, arg) in coefficients.iter().zip(args) {
                    sum = sum + coefficient * self.number(*arg)?;
                }
                sum.into()
            }
            Op::Product => (self.number(args[0])? * self.number(args[1])?).into(),
            op @ (Op::Quotient | Op::Div | Op::Mod) => {
                let (dividend, divisor) = (self.number(args[0])?, self.number(args[1])?);
                Value::Number(match op {
                    Op::Mod if divisor.is_zero() => dividend,
                    _ if divisor.is_zero() => Number::ZERO,
                    Op::Mod => dividend.rem_euclid(&divisor),
                    Op::Div => dividend.div_euclid(&divisor),
                    _ => dividend / divisor,
                })
            }
            Op::Floor => self.number(args[0])?.floor().into(),
            Op::Bits(op) => op.evaluate(&args.iter().map(|arg| self.value(*arg)).collect::<Result<Vec<_>, _>>()?),
            Op::Select => self.table(args[0])?.get(&self.value(args[1])?).clone(),
            Op::Store => {
                let mut table = Table::clone(&*self.table(args[0])?);
                table.set(self.value(args[1])?, self.value(args[2])?);
                table.into()
            }
            Op::Forall(bound) => self.forall(*bound, args[0])?.into(),
            Op::Temporal(..) => return Err(EvalError::Temporal),
        })
    }

    /// The operands that suffice for the term's value. Of those that settle a junction, that is the cheapest.
    pub fn reasons<Cost: Ord>(&mut self, term: Term, mut cost: impl FnMut(Term) -> Cost) -> Vec<Term> {
        let args = term.args();
        let sufficient = match term.op() {
            op @ (Op::And | Op::Or) => {
                let decisive = args.iter().filter(|arg| self.holds(**arg) == Ok(*op == Op::Or));
                decisive.min_by_key(|arg| cost(**arg)).map(|arg| vec![*arg])
            }
            Op::Ite => self.holds(args[0]).ok().map(|truth| vec![args[0], args[if truth { 1 } else { 2 }]]),
            _ => None,
        };
        sufficient.unwrap_or_else(|| args.to_vec())
    }

    fn any_is(&mut self, truth: bool, formulas: &[Term]) -> Result<bool, EvalError> {
        let mut outcome = Ok(false);
        for formula in formulas {
            match self.holds(*formula) {
                Ok(value) if value == truth => return Ok(true),
                Ok(_) => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    /// An evaluator on the same states that also knows the value of a quantifier's variable.
    pub(super) fn with_bound(&self, bound: Var, value: Value) -> Evaluator<'a> {
        let mut inner = Evaluator::new(self.current, self.next);
        let variables = self.known.iter().filter(|(term, _)| term.args().is_empty());
        inner.known.extend(variables.map(|(term, value)| (*term, value.clone())));
        inner.bind(Term::var(bound), value);
        inner
    }
}
