//! Evaluates expressions. A test with a constant value skips what it rules out, and that is what ends a recursion.

use smallvec::{SmallVec, smallvec};

use super::domain::DomainKind;
use super::value::{Callable, Env, Value, Variant};
use super::{Fallible, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::frontend::sal::tree::*;
use crate::ir::{FaultKind, Number, Sort, Term};

/// Binary digits in a product of constants.
const MAX_BITS: usize = 1 << 16;

impl Lowerer<'_> {
    pub(super) fn term(&mut self, expr: &Expr, env: &Env) -> Fallible<Term> {
        let value = self.value(expr, env)?;
        self.as_term(&value)
    }

    pub(super) fn as_term(&self, value: &Value) -> Fallible<Term> {
        match value {
            Value::Scalar(term) => Ok(*term),
            _ => self.refuse("expected a number or a truth value"),
        }
    }

    pub(super) fn value(&mut self, expr: &Expr, env: &Env) -> Fallible<Value> {
        let entered = self.recorder.enter(expr);
        let value = self.nested(|this| this.evaluate(expr, env));
        let scalar = if let Ok(Value::Scalar(term)) = &value { Some(*term) } else { None };
        self.recorder.leave(entered, scalar, Term::bool(true));
        value
    }

    fn evaluate(&mut self, expr: &Expr, env: &Env) -> Fallible<Value> {
        let cannot = || Box::new(Diagnostic::error(expr.span, "this has a type, but no value that can be analysed"));
        Ok(match &*expr.kind {
            ExprKind::Number(number) => Term::number(number.clone()).into(),
            ExprKind::Local(id) => env.local(*id).ok_or_else(cannot)?.clone(),
            ExprKind::State { slot, primed } => env.state(*slot, *primed).ok_or_else(cannot)?.clone(),
            ExprKind::Constant(id) => self.constant(*id, env)?,
            ExprKind::Tuple(parts) | ExprKind::Record(parts) => Value::Parts(self.each(parts, env)?.into()),
            ExprKind::Lambda(function) => Value::closure(function, env, false),
            ExprKind::Array(function) => Value::closure(function, env, true),
            ExprKind::SetOf(members) => Callable::Members(self.each(members, env)?).into(),
            ExprKind::If(arms, otherwise) => self.locally(|this| this.conditional(arms, otherwise, env))?,
            ExprKind::Quantified { universal, over } => self.quantified(over, env, *universal)?.into(),
            ExprKind::Let(bindings, body) => {
                let env = self.bind_all(bindings, env)?;
                self.value(body, &env)?
            }
            ExprKind::Access(base, Step::Part(at)) => match self.value(base, env)? {
                Value::Parts(parts) => parts[*at].clone(),
                _ => return Err(cannot()),
            },
            ExprKind::Access(base, Step::Apply(argument)) => {
                let (function, argument) = (self.value(base, env)?, self.value(argument, env)?);
                self.read(function, argument, expr, env)?
            }
            ExprKind::Update(base, path, new) => {
                let (base, path, new) = (self.value(base, env)?, self.path(path, env)?, self.value(new, env)?);
                self.update(&base, &path, &new)?
            }
            ExprKind::Not(operand) => (!self.term(operand, env)?).into(),
            ExprKind::Negate(operand) => (-self.term(operand, env)?).into(),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, expr, env)?.into(),
            ExprKind::Rotate(operand, direction) => {
                let (at, ring) = (self.term(operand, env)?, self.domain(&expr.ty, env)?);
                let DomainKind::Integer { low: Some(first), high: Some(last) } = *ring.base() else {
                    return Err(cannot());
                };
                let (end, wrapped) = if *direction > 0 { (last, first) } else { (first, last) };
                at.equals(end).ite(wrapped, at + Term::number(i32::from(*direction))).into()
            }
            ExprKind::Timed { operator, bounds, operands } => self.timed(*operator, bounds, operands, env)?.into(),
            ExprKind::Fired(label) => self.fired(label, expr.span)?.into(),
            ExprKind::Opaque | ExprKind::Invalid => return Err(cannot()),
        })
    }

    pub(super) fn each(&mut self, exprs: &[Expr], env: &Env) -> Fallible<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr, env)).collect()
    }

    /// The bindings are parallel: none sees another.
    pub(super) fn bind_all(&mut self, bindings: &[(LocalId, Expr)], env: &Env) -> Fallible<Env> {
        bindings.iter().try_fold(env.clone(), |inner, (id, value)| Ok(inner.with(*id, self.value(value, env)?)))
    }

    fn conditional(&mut self, arms: &[(Expr, Expr)], otherwise: &Expr, env: &Env) -> Fallible<Value> {
        let mut open: Vec<(Term, Value)> = Vec::new();
        let none_of = |open: &[(Term, Value)]| Term::all(open.iter().map(|arm| !arm.0));
        let mut last = otherwise;
        for (at, (written, then)) in arms.iter().enumerate() {
            let test = self.when(
                || none_of(&open),
                |this| {
                    let test = this.term(written, env)?;
                    let rest = arms.get(at + 1).map_or(otherwise.span, |(next, _)| next.span.to(otherwise.span));
                    this.recorder.test(written.span, Term::bool(true), test, [Some(then.span), Some(rest)]);
                    Ok(test)
                },
            )?;
            if test.is_true() {
                last = then;
                break;
            } else if !test.is_false() {
                self.known.push(test);
                let value = self.when(|| none_of(&open) & test, |this| this.value(then, env))?;
                self.known.pop();
                self.known.push(!test);
                open.push((test, value));
            }
        }
        let last = self.when(|| none_of(&open), |this| this.value(last, env))?;
        Ok(open.iter().rfold(last, |otherwise, (test, then)| then.or_else(*test, &otherwise)))
    }

    pub(super) fn constant(&mut self, id: ConstantId, env: &Env) -> Fallible<Value> {
        if let Some(known) = self.cache.constants.get(&id) {
            return Ok(self.replay(known.clone()));
        }
        let constant = &self.tables[id];
        let env = env.for_declaration(constant.open);
        let memo = self.collecting(|this| match &constant.definition {
            ConstantDefinition::Value(value) => {
                this.unrecorded(|this| this.unconditionally(|this| this.value(value, &env)))
            }
            ConstantDefinition::Parameter => Err(this.missing_parameter(&constant.name)),
            ConstantDefinition::Uninterpreted => this.uninterpreted(id),
            ConstantDefinition::Builtin(Builtin::Bool(truth)) => Ok(Term::bool(*truth).into()),
            ConstantDefinition::Constructor(ty, at) => Ok(match this.named_domain(*ty, &env)?.base() {
                DomainKind::Whole(Sort::Enum(enumeration)) => Term::element(*enumeration, *at).into(),
                DomainKind::Datatype(datatype) if this.tables.compatible(&constant.ty, &this.tables[*ty].ty) => {
                    Variant::of(datatype, *at, Value::Parts([].into()))
                }
                _ => Callable::Primitive(id, env.clone()).into(),
            }),
            _ => Ok(Callable::Primitive(id, env.clone()).into()),
        })?;
        if !constant.open {
            self.cache.constants.insert(id, memo.clone());
        }
        Ok(self.replay(memo))
    }

    fn uninterpreted(&mut self, id: ConstantId) -> Fallible<Value> {
        let Constant { name, ty, open, scope, .. } = &self.tables[id];
        if *scope == ScopeId::default() {
            return self.refuse(format!("`{}` has a type, but no meaning that can be analysed", name.name));
        }
        self.place = name.span;
        if *open {
            return self.refuse("an uninterpreted constant needs a context whose parameters mention no bound name");
        }
        let domain = self.domain(ty, &Env::default())?;
        self.place = name.span;
        let free = self.free(&domain, &name.name, true, Some(id))?;
        Ok(self.cache.uninterpreted.entry(id).or_insert(free).value.clone())
    }

    fn binary(&mut self, operator: Binary, left: &Expr, right: &Expr, expr: &Expr, env: &Env) -> Fallible<Term> {
        use Binary::*;
        if let And | Or | Implies = operator {
            return self.locally(|this| this.connective(operator, left, right, env));
        }
        let (left, right) = (self.value(left, env)?, self.value(right, env)?);
        if let Equal | Unequal | Iff | Xor = operator {
            self.place = expr.span;
            return Ok(self.equal(&left, &right)?.negated_if(matches!(operator, Unequal | Xor)));
        }
        let (a, b) = (self.as_term(&left)?, self.as_term(&right)?);
        self.spend(a.args().len() + b.args().len())?;
        let result =
            if operator.divides() { self.division(operator, a, b, expr, env)? } else { operator.exactly(a, b) };
        if result.as_number().is_some_and(|number| number.to_fraction().is_none()) {
            self.place = expr.span;
            self.limit_digits(result)?;
        }
        Ok(result)
    }

    pub(super) fn limit_digits(&mut self, term: Term) -> Fallible<()> {
        if term.as_number().map_or(0, Number::bits) > MAX_BITS {
            return self.refuse(format!("this number has more than {MAX_BITS} binary digits"));
        }
        Ok(())
    }

    /// A chain is joined at once, since each pair on the way would be a term of its own. `a AND b => c` is one clause.
    fn connective(&mut self, operator: Binary, left: &Expr, right: &Expr, env: &Env) -> Fallible<Term> {
        let (conjunction, implication) = (operator == Binary::And, operator == Binary::Implies);
        let chained = if implication { Binary::And } else { operator };
        let mut operands: SmallVec<[&Expr; 8]> = smallvec![right];
        let mut first = left;
        while let ExprKind::Binary(inner, left, right) = &*first.kind
            && *inner == chained
        {
            operands.push(right);
            first = left;
        }
        operands.push(first);
        let mut terms = SmallVec::<[Term; 8]>::new();
        while let Some(operand) = operands.pop() {
            let undecided = || Term::all(terms.iter().map(|term| term.negated_if(!conjunction)));
            let term = self.when(undecided, |this| this.term(operand, env))?;
            let is_premise = implication && !operands.is_empty();
            if !operands.is_empty() {
                self.known.push(term.negated_if(!conjunction && !is_premise));
            }
            let term = term.negated_if(is_premise);
            if term.as_bool() == Some(!conjunction) {
                return self.note_conditions(&operands, env).map(|()| term);
            }
            self.spend(term.args().len() / 4)?;
            terms.push(term);
        }
        Ok(if conjunction { Term::all(terms) } else { Term::any(terms) })
    }

    fn division(&mut self, operator: Binary, a: Term, b: Term, expr: &Expr, env: &Env) -> Fallible<Term> {
        let result = match operator {
            Binary::Divide => a.quotient(b),
            Binary::Mod => a.floor().rem_euclid(b.floor()),
            _ => {
                // DIV rounds toward zero, which is Euclidean division only for a dividend that is not negative.
                let (a, b) = (a.floor(), b.floor());
                // On a faulty step, a new value is outside its range.
                let is_new = a.has_next() || self.reads_new_state && a.has_current();
                let may_be_negative = is_new || a.bounds().low.as_ref().is_none_or(Number::is_negative);
                let negative = if may_be_negative { a.less_than(Term::number(0)) } else { Term::bool(false) };
                negative.ite(-(-a).div_euclid(b), a.div_euclid(b))
            }
        };
        let zero = b.equals(Term::number(0));
        if !b.bounds().contains(&Number::ZERO) || self.unsettled(!zero)?.is_true() {
            return Ok(result);
        }
        self.hazard(FaultKind::DivisionByZero, expr.span, zero);
        let unspecified = self.unspecified(operator as u8, vec![a.into(), b.into()], expr, env, None)?;
        Ok(zero.ite(self.as_term(&unspecified)?, result))
    }
}
