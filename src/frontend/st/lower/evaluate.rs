//! Symbolic execution of expressions and calls. Operands are evaluated from left to right, and all of them,
//! except after `AND_THEN`, `OR_ELSE` and `-->`. A bad index is a fault, and then stands for the nearest element.

use smallvec::{SmallVec, smallvec};

use super::execute::{Addresses, Executor, Frame};
use crate::diagnostic::Span;
use crate::frontend::st::arithmetic::Operand;
use crate::frontend::st::syntax::ast::{Binary, Storage};
use crate::frontend::st::tree::{Call, Expr, ExprKind, Index, Operation, Place, Root, Target};
use crate::frontend::st::types::{Record, Scalar};
use crate::ir::{FaultKind, Guess, Op, Relation, Term};

const MOST_NESTED_CALLS: usize = 100;
const STEPS_A_CALL: usize = 8;

/// One term for each cell of a type.
type Values = SmallVec<[Term; 1]>;

impl Executor<'_> {
    pub fn value(&mut self, expr: &Expr) -> Term {
        self.values(expr)[0]
    }

    pub fn values(&mut self, expr: &Expr) -> Values {
        let entered = self.recorder.enter(expr);
        let values = self.compute(expr);
        self.recorder.leave(entered, values.first().copied(), self.reach);
        values
    }

    fn compute(&mut self, expr: &Expr) -> Values {
        match &expr.kind {
            ExprKind::Constant(value) => smallvec![*value],
            ExprKind::Read(place) => self.read(place),
            ExprKind::Call(call) => self.call(call, expr),
            ExprKind::Apply(
                Operation::Binary(operator @ (Binary::AndThen | Binary::OrElse | Binary::Implies)),
                operands,
            ) => {
                let goes_on = self.value(&operands[0]).negated_if(*operator == Binary::OrElse);
                let mut second = Term::bool(false);
                self.when(goes_on, |this| second = this.value(&operands[1]));
                smallvec![goes_on.ite(second, Term::bool(*operator != Binary::AndThen))]
            }
            ExprKind::Apply(operation, operands) => {
                let scalar = |expr: &Expr| expr.ty.scalar().expect("operations are on scalars");
                let operands: SmallVec<[Operand; 2]> =
                    operands.iter().map(|operand| (self.value(operand), scalar(operand))).collect();
                smallvec![self.operate(operation, &operands, scalar(expr), expr.span)]
            }
            ExprKind::Temporal(..) | ExprKind::Literal(_) | ExprKind::Invalid => unreachable!("{expr:?} has no value"),
        }
    }

    fn when(&mut self, condition: Term, mut act: impl FnMut(&mut Self)) {
        let on_first = |this: &mut Self, arm| {
            if arm == 0 {
                act(this);
            }
        };
        self.branch(1, |_, _| condition, on_first);
    }

    pub fn operate(&mut self, operation: &Operation, operands: &[Operand], result: Scalar, span: Span) -> Term {
        let value = self.arithmetic.apply(operation, operands, result);
        for (kind, condition) in std::mem::take(&mut self.arithmetic.faults) {
            self.fault(kind, condition, span);
        }
        for (var, is_used, what) in self.arithmetic.guesses.drain(..) {
            let reason = format!("{what}, which is not modelled exactly");
            self.findings.guesses.push(Guess { var, reason, span, avoided: !(self.reach & is_used) });
        }
        value
    }

    fn fault(&mut self, kind: FaultKind, condition: Term, span: Span) {
        if !condition.is_false() {
            let strikes = self.reach & condition & !self.findings.has_overrun();
            self.findings.faults.entry((kind, span)).or_default().push(strikes);
        }
    }

    /// For a constant, the addresses count from its first cell.
    pub fn locate(&mut self, place: &Place) -> Addresses {
        let mut addresses = match &place.root {
            Root::Own => self.frame.own.clone(),
            Root::Reference(number) => self.frame.references[*number].clone(),
            Root::Global(index) => vec![(Term::bool(true), self.globals[index])],
            Root::Located => self.frame.located.clone(),
            Root::Constant(_) => vec![(Term::bool(true), 0)],
        };
        addresses.iter_mut().for_each(|(_, address)| *address += place.offset);
        for index in &place.indices {
            let offsets = self.offsets(index);
            let moved = |&(outer, address): &(Term, usize)| {
                offsets.iter().map(move |(inner, offset)| (outer & *inner, address + offset))
            };
            addresses = addresses.iter().flat_map(moved).collect();
        }
        addresses
    }

    fn offsets(&mut self, index: &Index) -> Addresses {
        let (value, ty) = (self.value(&index.value), index.value.ty.integer().expect("an index is an integer"));
        let last = index.length - 1;
        let fits = self.arithmetic.within(value, ty, index.low, index.low + last as i128);
        self.fault(FaultKind::IndexOutOfRange, !fits, index.value.span);
        if fits.is_false() {
            self.doomed = Some(self.reach);
        }
        if let Some(position) = (value.as_number()).map(|number| number - &index.low.into()) {
            let nearest = if position.is_negative() { 0 } else { position.to_usize().map_or(last, |at| at.min(last)) };
            return vec![(Term::bool(true), nearest * index.stride)];
        }
        if self.is_exhausted(index.value.span) {
            return vec![(Term::bool(true), 0)];
        }
        let picks = |position: usize| {
            let own = index.low + position as i128;
            let (low, high) =
                (if position == 0 { i128::MIN } else { own }, if position == last { i128::MAX } else { own });
            (self.arithmetic.within(value, ty, low, high), position * index.stride)
        };
        (0..index.length).map(picks).filter(|(condition, _)| !condition.is_false()).collect()
    }

    fn read(&mut self, place: &Place) -> Values {
        let addresses = self.locate(place);
        let cell = |offset| match &place.root {
            Root::Constant(cells) => self.pick(&addresses, |_, address| cells[address + offset]),
            _ => self.load(&addresses, offset),
        };
        (0..place.ty.size()).map(cell).collect()
    }

    fn pick(&mut self, addresses: &Addresses, at: impl Fn(&Self, usize) -> Term) -> Term {
        self.allowance.spend(addresses.len());
        let ((_, last), others) = addresses.split_last().expect("a place is somewhere");
        others.iter().rfold(at(self, *last), |rest, (condition, address)| {
            let value = at(self, *address);
            self.arithmetic.choose(*condition, value, rest)
        })
    }

    pub fn load(&mut self, addresses: &Addresses, offset: usize) -> Term {
        let mut value = self.pick(addresses, |this, address| this.memory.get(address + offset));
        // What `IF turn = 1` wrote cannot be seen under `IF turn = 2`. Else each such branch would depend on all
        // before it.
        while let (Op::Ite, &[test, _, otherwise]) = (value.op(), value.args())
            && self.excludes(test)
        {
            self.allowance.spend(1);
            value = otherwise;
        }
        value
    }

    /// Whether `test` gives a number one value, and the current path gives it another.
    fn excludes(&self, test: Term) -> bool {
        let is_equation = |term: &Term| matches!(term.op(), Op::Compare(Relation::Equal, _));
        let facts = if *self.reach.op() == Op::And { self.reach.args() } else { std::slice::from_ref(&self.reach) };
        is_equation(&test) && facts.iter().any(|fact| is_equation(fact) && fact.args() == test.args() && *fact != test)
    }

    pub fn store(&mut self, addresses: &Addresses, offset: usize, value: Term) {
        self.change(addresses, offset, |_, _| value);
    }

    fn change(&mut self, addresses: &Addresses, offset: usize, new: impl Fn(&mut Self, Term) -> Term) {
        self.allowance.spend(addresses.len());
        for (condition, address) in addresses {
            let old = self.memory.get(address + offset);
            let new = new(self, old);
            self.memory.set(address + offset, self.arithmetic.choose(*condition, new, old));
        }
    }

    pub fn assign(&mut self, target: &Target, values: &[Term]) -> Addresses {
        let addresses = self.locate(&target.place);
        if let (Some(low), Some(whole), Some(part)) = (target.part, target.place.ty.integer(), target.ty.scalar()) {
            self.change(&addresses, 0, |this, old| this.arithmetic.splice((old, whole), low, (values[0], part)));
        } else {
            values.iter().enumerate().for_each(|(offset, value)| self.store(&addresses, offset, *value));
        }
        addresses
    }

    fn call(&mut self, call: &Call, expr: &Expr) -> Values {
        let initial = &self.project.units[call.unit].variables.initial;
        let mut result: Values = call.result.map_or(&[][..], |offset| &initial[offset..][..expr.ty.size()]).into();
        if self.call_depth == MOST_NESTED_CALLS {
            self.refuse_size(expr.span);
            return result;
        }
        let Some(enable) = &call.enable else { return self.invoke(call, expr.ty.size()) };
        let enabled = self.value(enable);
        self.when(enabled, |this| {
            let values = this.invoke(call, result.len());
            result.iter_mut().zip(values).for_each(|(old, new)| *old = this.arithmetic.choose(enabled, new, *old));
        });
        if let Some(target) = &call.enabled {
            self.when(!enabled, |this| _ = this.assign(target, &[Term::bool(false)]));
        }
        result
    }

    fn invoke(&mut self, call: &Call, result_size: usize) -> Values {
        let unit = &self.project.units[call.unit];
        self.allowance.spend(STEPS_A_CALL + unit.variables.initial.len() / 8);
        let inputs: Vec<Values> = call.inputs.iter().map(|(_, value)| self.values(value)).collect();
        let references = call.references.iter().map(|place| self.locate(place)).collect();
        let own = match &call.instance {
            Some(instance) => self.locate(instance),
            None => vec![(Term::bool(true), self.memory.push(&unit.variables.initial))],
        };
        for ((start, _), values) in call.inputs.iter().zip(inputs) {
            values.iter().enumerate().for_each(|(offset, value)| self.store(&own, start + offset, *value));
        }
        let caller = std::mem::replace(&mut self.frame, Frame { own: own.clone(), references, located: Vec::new() });
        self.call_depth += 1;
        self.detect_edges(&unit.variables);
        self.body(&unit.body);
        self.call_depth -= 1;
        let outputs: Vec<Values> = call.outputs.iter().map(|(_, value)| self.values(value)).collect();
        let result = call
            .result
            .iter()
            .flat_map(|start| *start..start + result_size)
            .map(|offset| self.load(&own, offset))
            .collect();
        if call.instance.is_some() {
            self.restore_edges(&unit.variables);
            self.clear_temporaries(&unit.variables);
        } else {
            self.memory.pop(own[0].1);
        }
        self.frame = caller;
        call.outputs.iter().zip(outputs).for_each(|((target, _), values)| _ = self.assign(target, &values));
        result
    }

    /// Inside its block, an `R_EDGE` input is true only in the call in which it rises.
    pub fn detect_edges(&mut self, variables: &Record) {
        let own = self.frame.own.clone();
        for (offset, rising) in variables.fields.values().filter_map(|field| Some((field.offset, field.edge?))) {
            let (now, last) = (self.load(&own, offset), self.load(&own, offset + 1));
            self.store(&own, offset, if rising { now & !last } else { last & !now });
            self.store(&own, offset + 1, now);
        }
    }

    fn restore_edges(&mut self, variables: &Record) {
        let own = self.frame.own.clone();
        for field in variables.fields.values().filter(|field| field.edge.is_some()) {
            let level = self.load(&own, field.offset + 1);
            self.store(&own, field.offset, level);
        }
    }

    /// Done after each call, so that between calls the temporaries are constants.
    fn clear_temporaries(&mut self, variables: &Record) {
        let own = self.frame.own.clone();
        for offset in variables.stored(Storage::Temporary).flat_map(|field| field.cells()) {
            self.store(&own, offset, variables.initial[offset]);
        }
    }
}
