//! Random expressions. `expr` gives one of a compatible type, and `within` one whose value lies in the type.

use super::Generator;
use crate::differential::syntax::{Binder, Expr, Op, Step};
use crate::differential::value::{Extent, Name, Shape, Ty, Type};

const COMPARISONS: [Op; 6] = [Op::Equal, Op::Differ, Op::Less, Op::AtMost, Op::Greater, Op::AtLeast];
pub const CONNECTIVES: [Op; 8] = [Op::And, Op::And, Op::Or, Op::Or, Op::Implies, Op::Implies, Op::Xor, Op::Iff];

/// Whether `ty` is an integer type with few values, so that a product or a quotient over it can be expanded.
fn is_narrow(ty: &Type) -> bool {
    matches!(ty.shape, Shape::Integer) && !ty.is_wide()
}

impl Generator {
    pub(super) fn condition(&mut self, depth: u32) -> Expr {
        self.expr(&Type::boolean(), depth)
    }

    pub(super) fn expr(&mut self, ty: &Ty, depth: u32) -> Expr {
        if depth == 0 || self.chance(12) {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        let general = match self.rng.u32(0..100) {
            0..7 => Some(self.condition(depth).choose(self.expr(ty, depth), self.expr(ty, depth))),
            7..11 => Some(self.safely(|this| this.let_in(ty, depth))),
            11..25 => self.safely(|this| this.call(ty, depth)),
            25..32 => self.safely(|this| this.projection(ty, depth)),
            32..45 => self.accessor(ty, depth),
            _ => None,
        };
        general.unwrap_or_else(|| match ty.shape {
            Shape::Bool => self.formula(depth),
            Shape::Integer | Shape::Real => self.arithmetic(ty, depth),
            _ => self.structure(ty, depth, Self::expr),
        })
    }

    pub(super) fn within(&mut self, ty: &Ty, depth: u32) -> Expr {
        if depth == 0 || self.chance(20) {
            let read = self.chance(60).then(|| self.read(true, &|found| found.text == ty.text)).flatten();
            return read.map_or_else(|| self.literal(ty), |(expr, _)| expr);
        }
        let depth = depth - 1;
        if ty.extent == Extent::Filtered || self.chance(15) {
            return self.condition(depth).choose(self.within(ty, depth), self.within(ty, depth));
        }
        match (&ty.shape, ty.bounds()) {
            (Shape::Bool, _) => self.condition(depth + 1),
            (_, Some(_)) if self.chance(60) => {
                let number = self.expr(ty, depth + 1);
                Self::wrapped(number, ty)
            }
            (Shape::Integer | Shape::Real, _) => {
                let [low, high] = [0, ty.values.len() - 1].map(|end| Expr::Literal(ty.values[end].clone()));
                low.op(Op::Max, self.expr(ty, depth + 1).op(Op::Min, high))
            }
            _ => self.structure(ty, depth, Self::within),
        }
    }

    /// `number` brought into the range `ty` by `MOD`.
    pub(super) fn wrapped(number: Expr, ty: &Type) -> Expr {
        let (low, high) = ty.bounds().expect("a range");
        let remainder = number.op(Op::Mod, Expr::integer(high - low + 1));
        if low == 0 { remainder } else { remainder.op(Op::Add, Expr::integer(low)) }
    }

    pub(super) fn literal(&mut self, ty: &Type) -> Expr {
        Expr::constant(ty, &self.pick(&ty.values))
    }

    fn leaf(&mut self, ty: &Ty) -> Expr {
        let is_condition = matches!(ty.shape, Shape::Bool);
        if is_condition && self.chance(60) {
            return self.test();
        }
        match self.chance(80).then(|| self.read(false, &|found| found.fits(ty))).flatten() {
            Some((expr, _)) => expr,
            None if is_condition && self.chance(85) => self.test(),
            None if matches!(ty.shape, Shape::Integer) && self.chance(25) => self.pick(&self.constants.clone()),
            None => self.literal(ty),
        }
    }

    /// Compares something in scope with one of its values.
    pub(super) fn test(&mut self) -> Expr {
        let whole = self.chance(15);
        let Some((expr, ty)) = self.read(false, &|ty| whole || ty.parts().is_empty()) else {
            return self.literal(&Type::boolean());
        };
        match ty.shape {
            Shape::Bool if self.chance(50) => expr,
            Shape::Bool => expr.negated(),
            Shape::Integer | Shape::Real => expr.op(self.pick(&COMPARISONS), self.literal(&ty)),
            _ => expr.op(self.pick(&COMPARISONS[..2]), self.literal(&ty)),
        }
    }

    /// Something in scope, or a part of it, whose type is `wanted`. The names bound last are likeliest.
    fn read(&mut self, exact: bool, wanted: &dyn Fn(&Type) -> bool) -> Option<(Expr, Ty)> {
        fn offers(ty: &Type, wanted: &dyn Fn(&Type) -> bool) -> bool {
            wanted(ty) || ty.parts().iter().any(|(_, part)| offers(part, wanted))
        }
        let usable = |index: &usize| (self.scope[*index].exact || !exact) && offers(&self.scope[*index].ty, wanted);
        let candidates: Vec<_> = (0..self.scope.len()).filter(usable).collect();
        let last = *candidates.last()?;
        let chosen = if self.binders > 0 && self.chance(40) { last } else { self.pick(&candidates) };
        let (mut expr, mut ty) = (self.scope[chosen].expr.clone(), self.scope[chosen].ty.clone());
        while !wanted(&ty) {
            let (step, part) = self.step(&ty, true, &|part| offers(part, wanted))?;
            (expr, ty) = (expr.select(step), part);
        }
        Some((expr, ty))
    }

    /// A step into a part of `ty` whose type is `wanted`. `may_apply` allows `a(i)` for `a[i]`.
    pub(super) fn step(&mut self, ty: &Type, may_apply: bool, wanted: &dyn Fn(&Type) -> bool) -> Option<(Step, Ty)> {
        let (key, part) =
            self.rng.choice(ty.parts().into_iter().filter(|(_, part)| wanted(part)).collect::<Vec<_>>())?;
        let Shape::Array(domain, _) = &ty.shape else { return Some((Step::Dot(key), part)) };
        let wild = (self.hazardous && domain.bounds().is_some() && self.chance(50)).then(|| self.narrow_variable());
        let index = wild.flatten().unwrap_or_else(|| match self.rng.u32(0..100) {
            0..35 => Expr::Literal(key),
            35..85 => self.within(domain, 0),
            _ => self.within(domain, 1),
        });
        Some((if may_apply && self.chance(15) { Step::Apply(index) } else { Step::Index(index) }, part))
    }

    fn narrow_variable(&mut self) -> Option<Expr> {
        self.safely(|this| this.read(true, &is_narrow)).map(|(expr, _)| expr)
    }

    fn let_in(&mut self, ty: &Ty, depth: u32) -> Expr {
        let types: Vec<_> = (0..self.rng.usize(1..=2)).map(|_| self.any_type()).collect();
        let values: Vec<_> = types.iter().map(|ty| self.expr(ty, depth)).collect();
        let names: Vec<_> = types.iter().map(|ty| self.bind(ty, false)).collect();
        let bindings = names.into_iter().zip(values).map(|((name, ty), value)| (name, ty, value)).collect();
        Expr::Let(bindings, Box::new(self.expr(ty, depth.max(1))))
    }

    fn call(&mut self, ty: &Ty, depth: u32) -> Option<Expr> {
        let fitting: Vec<_> = self.functions.iter().filter(|function| function.result.fits(ty)).cloned().collect();
        let function = self.rng.choice(fitting)?;
        let mut args: Vec<_> = function.parameters.iter().map(|(_, ty)| self.argument(ty, depth)).collect();
        if function.name.0 == 'r' {
            args[0] = Expr::integer(self.rng.i64(0..=3));
        }
        Some(Expr::Call(function.name, args))
    }

    pub(super) fn argument(&mut self, ty: &Ty, depth: u32) -> Expr {
        if let Shape::Array(domain, element) = &ty.shape
            && let Some(function) = self.functions.iter().find(|function| {
                matches!(&function.parameters[..], [(_, from)] if from.text == domain.text)
                    && function.result.fits(element)
            })
        {
            let key = Name('j', 0);
            let applied = Box::new(Expr::Call(function.name, vec![Expr::Name(key)]));
            return Expr::Spelled(
                function.name.to_string(),
                Box::new(Expr::Bind(Binder::Lambda, key, domain.clone(), applied)),
            );
        }
        if ty.is_wide() || !ty.parts().is_empty() { self.expr(ty, depth) } else { self.within(ty, depth) }
    }

    fn projection(&mut self, ty: &Ty, depth: u32) -> Option<Expr> {
        let holders = self.types.iter().filter(|whole| whole.parts().iter().any(|(_, part)| part.fits(ty)));
        let whole = self.rng.choice(holders.cloned().collect::<Vec<_>>())?;
        let (step, _) = self.step(&whole, true, &|part| part.fits(ty))?;
        Some(self.structure(&whole, depth, Self::expr).select(step))
    }

    /// A field of a datatype, behind its recognizer.
    fn accessor(&mut self, ty: &Ty, depth: u32) -> Option<Expr> {
        let (term, data) = self.read(false, &|ty| matches!(&ty.shape, Shape::Data(all) if !all[1].1.is_empty()))?;
        let Shape::Data(constructors) = &data.shape else { return None };
        let (constructor, fields) = self.pick(constructors);
        let recognized = Expr::Is(constructor, Box::new(term.clone()));
        match fields.iter().rposition(|(_, field)| field.fits(ty)) {
            Some(at) => Some(recognized.choose(Expr::Access(fields[at].0, at, Box::new(term)), self.expr(ty, depth))),
            None => matches!(ty.shape, Shape::Bool).then_some(recognized),
        }
    }

    fn formula(&mut self, depth: u32) -> Expr {
        match self.rng.u32(0..100) {
            0..35 => self.condition(depth).op(self.pick(&CONNECTIVES), self.condition(depth)),
            35..45 => self.condition(depth).negated(),
            45..65 => {
                let ty = if self.chance(25) { Type::real() } else { Type::integer() };
                self.expr(&ty, depth + 1).op(self.pick(&COMPARISONS), self.expr(&ty, depth))
            }
            65..78 => {
                let ty = self.any_type();
                self.expr(&ty, depth).op(self.pick(&COMPARISONS[..2]), self.expr(&ty, depth))
            }
            78..88 => {
                let (binder, ty) = (self.pick(&[Binder::Forall, Binder::Exists]), self.small_type());
                self.binding(binder, &ty, |this| this.condition(depth.max(1)))
            }
            88..94 => self.safely(|this| {
                let ty = this.small_type();
                Expr::Member(Box::new([this.set(&ty, depth), this.within(&ty, depth)]))
            }),
            _ => self.guarded_read().unwrap_or_else(|| self.test()),
        }
    }

    pub(super) fn small_type(&mut self) -> Ty {
        let ty = self.any_type();
        if ty.is_wide() || ty.values.len() > 5 { self.index_type() } else { ty }
    }

    pub(super) fn binding(&mut self, binder: Binder, ty: &Ty, body: impl FnOnce(&mut Self) -> Expr) -> Expr {
        self.safely(|this| {
            let (name, ty) = this.bind(ty, true);
            Expr::Bind(binder, name, ty, Box::new(body(this)))
        })
    }

    /// A set over a finite type.
    pub(super) fn set(&mut self, ty: &Ty, depth: u32) -> Expr {
        if self.chance(50) {
            return Expr::List((0..self.rng.usize(1..=3)).map(|_| self.within(ty, depth)).collect());
        }
        let binder = self.pick(&[Binder::Set, Binder::Set, Binder::Set, Binder::Lambda]);
        self.binding(binder, ty, |this| this.condition(depth))
    }

    /// A read whose index may be out of range, but only where the connective does not evaluate it.
    fn guarded_read(&mut self) -> Option<Expr> {
        let (array, ty) =
            self.read(false, &|ty| matches!(&ty.shape, Shape::Array(index, _) if index.bounds().is_some()))?;
        let Shape::Array(domain, element) = &ty.shape else { return None };
        let (index, (low, high)) = (self.narrow_variable()?, domain.bounds()?);
        let inside = index.clone().between(low, high);
        let test = array.select(Step::Index(index)).op(Op::Equal, self.literal(element));
        Some(match self.pick(&[Op::And, Op::Implies, Op::Or]) {
            Op::Or => inside.negated().op(Op::Or, test),
            op => inside.op(op, test),
        })
    }

    fn arithmetic(&mut self, ty: &Ty, depth: u32) -> Expr {
        let left = self.expr(ty, depth);
        let factor = Expr::integer(self.pick(&[2, 2, 3, 4, -1, -2, -3]));
        let is_real = matches!(ty.shape, Shape::Real);
        let division = if is_real { Op::Divide } else { self.pick(&[Op::Div, Op::Mod]) };
        match self.rng.u32(0..100) + if self.hazardous { 25 } else { 0 } {
            0..40 => left.op(self.pick(&[Op::Add, Op::Subtract]), self.expr(ty, depth)),
            40..50 => left.op(self.pick(&[Op::Min, Op::Max]), self.expr(ty, depth)),
            50..56 => Expr::Negate(Box::new(left)),
            56..61 => left.op(Op::Multiply, factor),
            61..66 => factor.op(Op::Multiply, left),
            66..84 => left.op(division, factor),
            roll => match (self.narrow_variable(), self.narrow_variable()) {
                (Some(a), Some(b)) if roll < 92 => a.op(Op::Multiply, b),
                (Some(a), Some(b)) if self.hazardous => a.op(division, b),
                (Some(a), Some(b)) => b.clone().op(Op::Equal, Expr::integer(0)).choose(left, a.op(division, b)),
                _ => left,
            },
        }
    }

    /// A constructor, literal or update of a structured type, whose parts come from `part`.
    fn structure(&mut self, ty: &Ty, depth: u32, part: fn(&mut Self, &Ty, u32) -> Expr) -> Expr {
        if self.chance(50)
            && let Some((path, place)) = self.path(ty)
        {
            return Expr::Update(Box::new(part(self, ty, depth)), path, Box::new(part(self, &place, depth)));
        }
        match &ty.shape {
            Shape::Data(constructors) => {
                let (name, fields) = self.pick(constructors);
                Expr::Construct(name, fields.iter().map(|(_, field)| part(self, field, depth)).collect())
            }
            Shape::Tuple(parts) => Expr::Tuple(parts.iter().map(|ty| part(self, ty, depth)).collect()),
            Shape::Record(fields) => {
                let mut fields: Vec<_> = fields.iter().map(|(name, ty)| (*name, part(self, ty, depth))).collect();
                self.rng.shuffle(&mut fields);
                Expr::Record(fields)
            }
            Shape::Array(domain, element) => {
                let binder = self.pick(&[Binder::Array, Binder::Lambda]);
                self.binding(binder, domain, |this| part(this, element, depth))
            }
            _ => part(self, ty, depth),
        }
    }

    /// The path to a place inside a value of `ty`, if it has parts.
    pub(super) fn path(&mut self, ty: &Ty) -> Option<(Vec<Step>, Ty)> {
        let (step, part) = self.step(ty, false, &|_| true)?;
        let (rest, place) = self.chance(70).then(|| self.path(&part)).flatten().unwrap_or((Vec::new(), part));
        Some(([vec![step], rest].concat(), place))
    }
}
