//! The sections of a random base module.
//!
//! An equation reads the new value only of a variable with a lower number, so equations have no cycle. Guards read any.
//! A variable of a wide type is always given a whole initial value, so that the states can be listed.

use super::Generator;
use crate::differential::syntax::{Binder, Command, Definition, Expr, Kind, Op, Section, Step};
use crate::differential::value::{Extent, Name, Shape, Ty, Type, Value};

/// A variable as one base module declares it.
#[derive(Clone)]
pub struct Declared {
    pub kind: Kind,
    pub name: Name,
    pub ty: Ty,
    pub defined: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Time {
    /// One state: a definition or the initialization.
    State,
    Step,
}

impl Declared {
    fn equals(&self, value: Expr) -> Definition {
        Definition { forall: None, target: self.name, path: Vec::new(), chooses: false, value }
    }

    fn is_assignable(&self) -> bool {
        self.kind != Kind::Input && !self.defined
    }
}

impl Generator {
    /// Runs `body` with the variables in scope, their new values only if numbered below `limit`.
    fn reading<T>(&mut self, all: &[Declared], time: Time, limit: usize, body: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            let outer = this.scope.len();
            for Declared { name, ty, .. } in all {
                if time == Time::Step || name.1 < limit {
                    this.offer(Expr::Name(*name), ty, true);
                }
                if time == Time::Step && name.1 < limit && this.chance(25) {
                    this.offer(Expr::Next(*name), ty, true);
                }
            }
            // The indices around stay last, where they are read most.
            this.scope.rotate_left(outer);
            let result = body(this);
            this.scope.rotate_right(outer);
            result
        })
    }

    pub(super) fn definitions(&mut self, all: &[Declared]) -> Vec<Definition> {
        let defined = all.iter().filter(|variable| variable.defined);
        defined.map(|target| self.reading(all, Time::State, target.name.1, |this| this.whole(target, 2))).collect()
    }

    pub(super) fn initialization(&mut self, all: &[Declared]) -> Section {
        let mut section = Section::default();
        let mut chosen = Vec::new();
        let guarded = self.chance(15);
        for target in all.iter().filter(|variable| variable.is_assignable()) {
            if target.kind == Kind::Global {
                // Each module that shares it gives it the same value.
                section.definitions.push(target.equals(Expr::constant(&target.ty, &target.ty.values[0])));
            } else if guarded && self.chance(60) {
                chosen.push(target);
            } else if target.ty.is_wide() || self.chance(92) {
                section.definitions.extend(self.initial(all, target));
            }
        }
        for _ in 0..if guarded { self.rng.usize(1..=2) } else { 0 } {
            let guard = self.reading(all, Time::State, usize::MAX, |this| this.condition(1));
            let assignments = chosen.iter().flat_map(|target| self.initial(all, target)).collect();
            section.commands.push(Command { multi: None, label: None, guard: Some(guard), assignments });
        }
        section
    }

    fn initial(&mut self, all: &[Declared], target: &Declared) -> Vec<Definition> {
        self.reading(all, Time::State, target.name.1, |this| match this.rng.u32(0..100) {
            0..45 => vec![target.equals(Expr::constant(&target.ty, &target.ty.values[0]))],
            45..65 => vec![target.equals(this.literal(&target.ty))],
            65..80 if target.ty.extent == Extent::Whole => this.piecewise(target),
            _ => vec![this.whole(target, 1)],
        })
    }

    pub(super) fn transition(&mut self, all: &[Declared]) -> Section {
        let mut section = Section::default();
        let count = self.pick(&[0, 1, 2, 2, 2, 3, 3, 4]);
        let mut targets = Vec::new();
        for target in all.iter().filter(|variable| variable.is_assignable()) {
            if self.chance(if count == 0 { 85 } else { 12 }) {
                section.definitions.extend(self.assignment(all, target, &mut None));
            } else {
                targets.push(target);
            }
        }
        section.commands = (0..count).map(|_| self.command(all, &targets, true)).collect();
        if let Some(brake) = targets.first().filter(|_| self.chance(35)) {
            // Every command stops at one value of a variable, which makes dead ends far from the start.
            let last = Expr::constant(&brake.ty, &brake.ty.values[brake.ty.values.len() - 1]);
            let going = Expr::Name(brake.name).op(Op::Differ, last);
            for command in &mut section.commands {
                command.guard = command.guard.take().map(|guard| going.clone().op(Op::And, guard));
            }
        } else if count > 0 && self.chance(55) {
            section.commands.push(self.command(all, &targets, false));
        }
        section
    }

    fn command(&mut self, all: &[Declared], targets: &[&Declared], guarded: bool) -> Command {
        self.scoped(|this| {
            let multi = (guarded && this.chance(15)).then(|| this.small_type()).map(|ty| this.bind(&ty, true));
            let mut guard = guarded.then(|| {
                this.reading(all, Time::Step, usize::MAX, |this| match this.rng.u32(0..100) {
                    0..20 => Expr::Literal(Value::Bool(true)),
                    20..60 => this.test(),
                    _ => this.condition(2),
                })
            });
            let mut assignments = Vec::new();
            for target in targets {
                if this.chance(if targets.len() == 1 { 90 } else { 60 }) {
                    assignments.extend(this.assignment(all, target, &mut guard));
                }
            }
            let label = this.chance(40).then(|| Name('l', this.rng.usize(..4)));
            Command { multi, label, guard, assignments }
        })
    }

    fn assignment(&mut self, all: &[Declared], target: &Declared, guard: &mut Option<Expr>) -> Vec<Definition> {
        self.reading(all, Time::Step, target.name.1, |this| match (target.ty.parts().is_empty(), this.chance(55)) {
            (true, true) => vec![target.equals(this.successor(target, guard))],
            (false, true) => this.piecewise(target),
            _ => vec![this.whole(target, 2)],
        })
    }

    /// Counts `target` on through its values, which makes runs deep. It may strengthen the guard to stop at the top.
    fn successor(&mut self, target: &Declared, guard: &mut Option<Expr>) -> Expr {
        let (now, ty) = (Expr::Name(target.name), &target.ty);
        let Some((low, high)) = ty.bounds() else {
            let onward = ty.values.iter().cycle().skip(1).map(|value| Expr::constant(ty, value));
            let cases: Vec<_> = ty.values.iter().map(|value| Expr::constant(ty, value)).zip(onward).collect();
            return now.cases(cases.into_iter());
        };
        let below_top = now.clone().op(Op::Less, Expr::integer(high));
        let up = now.clone().op(Op::Add, Expr::integer(1));
        match self.rng.u32(0..100) {
            0..35 if guard.is_some() => {
                *guard = guard.take().map(|guard| guard.op(Op::And, below_top));
                up
            }
            35..45 if !ty.is_wide() => up,
            45..55 if !ty.is_wide() => now.op(Op::Subtract, Expr::integer(1)),
            55..75 => Self::wrapped(now.op(Op::Add, Expr::integer(1 - low)), ty),
            _ => below_top.choose(up, self.within(ty, 0)),
        }
    }

    /// A value for a place of this type: usually inside the type, sometimes perhaps not.
    fn right_side(&mut self, ty: &Ty, depth: u32) -> Expr {
        match self.rng.u32(0..100) {
            0 | 1 if matches!(ty.shape, Shape::Integer) => self.expr(&Type::real(), 1),
            0..14 => self.expr(ty, depth),
            _ => self.within(ty, depth),
        }
    }

    fn whole(&mut self, target: &Declared, depth: u32) -> Definition {
        if self.chance(80) {
            return target.equals(self.right_side(&target.ty, depth));
        }
        let set = self.safely(|this| match (this.rng.u32(0..100), target.ty.bounds()) {
            (0..30, Some((low, high))) => this.bounded_set(&target.ty, low, high),
            (0..50, _) => Expr::List((0..2).map(|_| this.right_side(&target.ty, 1)).collect()),
            _ if target.ty.is_wide() => Expr::List(vec![this.literal(&target.ty), this.within(&target.ty, 1)]),
            _ => this.set(&target.ty, 1),
        });
        Definition { chooses: true, ..target.equals(set) }
    }

    /// A set over a domain that differs from the variable's type.
    fn bounded_set(&mut self, ty: &Ty, low: i64, high: i64) -> Expr {
        let (low, high) = (self.rng.i64(low - 1..=low + 1), self.rng.i64(high..=high + 1));
        let domain = Type::range(low.min(high), high);
        if !ty.is_wide() || self.chance(50) {
            return self.binding(Binder::Set, &domain, Self::test);
        }
        let member = Expr::Name(Name('b', self.binders));
        self.binding(Binder::Set, &domain.spelled("INTEGER".into()), |this| {
            member.between(low, high).op(Op::And, this.test())
        })
    }

    /// Assigns parts of `target`: one place, two constant ones, or every element.
    fn piecewise(&mut self, target: &Declared) -> Vec<Definition> {
        let Some((path, place)) = self.path(&target.ty) else { return vec![self.whole(target, 1)] };
        match (&target.ty.shape, self.rng.u32(0..100)) {
            (Shape::Array(domain, element), 0..25) => self.safely(|this| {
                let index = this.bind(domain, true);
                let path = vec![Step::Index(Expr::Name(index.0))];
                vec![Definition { forall: Some(index), path, ..target.equals(this.right_side(element, 1)) }]
            }),
            (shape, 25..45) => {
                let step = |key| {
                    if matches!(shape, Shape::Array(..)) { Step::Index(Expr::Literal(key)) } else { Step::Dot(key) }
                };
                let assign =
                    |(key, part)| Definition { path: vec![step(key)], ..target.equals(self.right_side(&part, 1)) };
                target.ty.parts().into_iter().take(2).map(assign).collect()
            }
            _ => vec![Definition { path, ..target.equals(self.right_side(&place, 2)) }],
        }
    }
}
