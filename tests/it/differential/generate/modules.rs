//! A random system: up to three components in a row, the variables that they share, and the module expression.

use std::rc::Rc;

use super::commands::Declared;
use super::{Generator, Speciality};
use crate::differential::syntax::{Base, Expr, Join, Kind, Module, Op, Section};
use crate::differential::value::{Name, Shape, Ty, Type};

/// The most states that the types of a model allow, defined variables aside.
const STATE_BUDGET: usize = 400;
const INDEX: Name = Name('i', 0);
const OUTER_INDEX: Name = Name('i', 1);

struct Variable {
    declared: Declared,
    /// The components that control it: none for an open input, and two for a shared global or a pair of locals.
    owners: Vec<usize>,
    readers: Vec<usize>,
}

struct Plan {
    /// For each component, how its copies are composed and over what, if it has several.
    copies: Vec<Option<(Join, Ty)>>,
    /// The copies are themselves composed, once for each truth value.
    nested: bool,
    /// The operator between each component and the next.
    joins: Vec<Join>,
    variables: Vec<Variable>,
}

impl Plan {
    /// The type that others see: the outputs of an indexed component are gathered in an array.
    fn outer_type(&self, variable: &Variable) -> Ty {
        match variable.owners.first().and_then(|owner| self.copies[*owner].as_ref()) {
            Some((_, index)) if variable.declared.kind == Kind::Output => Type::array(index, &variable.declared.ty),
            _ => variable.declared.ty.clone(),
        }
    }
}

impl Generator {
    /// `states` is the number of values that the uninterpreted constants can take.
    pub(super) fn modules(&mut self, states: usize) -> (Vec<Rc<Base>>, Module) {
        let plan = self.plan(states);
        let (mut bases, mut modules): (Vec<_>, Vec<_>) =
            (0..plan.copies.len()).map(|n| self.component(&plan, n)).unzip();
        let mut joins = plan.joins.clone();
        while !joins.is_empty() {
            let at = self.rng.usize(..joins.len());
            let sides = Box::new([modules.remove(at), modules.remove(at)]);
            modules.insert(at, Module::Compose(joins.remove(at), sides));
        }
        let mut system = modules.remove(0);
        if self.speciality == Some(Speciality::Observer) {
            let observer = Rc::new(self.observer(&plan));
            bases.push(observer.clone());
            system = Module::Observe(Box::new([system, Module::Base(observer, None)]));
        }
        for Variable { declared, .. } in &plan.variables {
            if matches!(declared.kind, Kind::Output | Kind::Global) && self.chance(12) {
                let kind = if declared.kind == Kind::Global && self.chance(50) { Kind::Output } else { Kind::Local };
                system = Module::Restrict(kind, declared.name, Box::new(system));
            }
        }
        (bases, system)
    }

    /// Defines one output from all that is visible.
    fn observer(&mut self, plan: &Plan) -> Base {
        let visible = plan.variables.iter().filter(|variable| variable.declared.kind != Kind::Local);
        let mut all: Vec<Declared> = visible.map(|variable| self.input(plan, variable)).collect();
        all.push(Declared { kind: Kind::Output, name: self.fresh('v'), ty: self.index_type(), defined: true });
        let base = self.base(Name('m', plan.copies.len()), None, &all);
        Base { initialization: Section::default(), transition: Section::default(), ..base }
    }

    /// Whether a fault counts when another synchronous module blocks the step is not specified, so a hazardous
    /// model only interleaves.
    fn join(&mut self) -> Join {
        if self.hazardous || self.chance(55) { Join::Interleaved } else { Join::Together }
    }

    fn plan(&mut self, mut states: usize) -> Plan {
        let count = self.pick(&[1, 1, 2, 2, 2, 3]);
        let mut copies = vec![None; count];
        let nested = self.speciality == Some(Speciality::Nested);
        if nested || self.chance(30) {
            let index = self.indices[if nested { 2 } else { self.rng.usize(1..=2) }].clone();
            copies[self.rng.usize(..count)] = Some((self.join(), index));
        }
        let mut plan = Plan { copies, nested, joins: (1..count).map(|_| self.join()).collect(), variables: Vec::new() };
        for number in 0..count + self.rng.usize(1..=4) {
            let owner = if number < count { number } else { self.rng.usize(..count) };
            // Each component gets a variable whatever the budget.
            for attempt in (0..4).rev() {
                let mut variable = self.variable(&plan, owner, number >= count);
                if attempt == 0 {
                    variable.declared.ty = Type::boolean();
                }
                let grown = states.saturating_mul(Self::value_count(&plan, &variable));
                if grown <= STATE_BUDGET >> count.saturating_sub(number + 1) || attempt == 0 && number < count {
                    states = grown;
                    plan.variables.push(variable);
                    break;
                }
            }
        }
        self.rng.shuffle(&mut plan.variables);
        plan.variables.iter_mut().for_each(|variable| variable.declared.name = self.fresh('v'));
        plan
    }

    fn value_count(plan: &Plan, Variable { declared, owners, .. }: &Variable) -> usize {
        let copies = owners.iter().map(|owner| {
            plan.copies[*owner].as_ref().map_or(1, |(_, index)| index.values.len() << u8::from(plan.nested))
        });
        match declared.kind {
            _ if declared.defined && declared.ty.values.len() < 20 => 1,
            Kind::Input | Kind::Global => declared.ty.values.len(),
            Kind::Output | Kind::Local => declared.ty.values.len().saturating_pow(copies.sum::<usize>() as u32),
        }
    }

    fn variable(&mut self, plan: &Plan, owner: usize, is_extra: bool) -> Variable {
        let count = plan.copies.len();
        let may_share = |n: usize| !matches!(plan.copies[n], Some((Join::Together, _)));
        let kind = match self.rng.u32(0..100) {
            0..20 if is_extra => Kind::Input,
            20..42 if may_share(owner) => Kind::Global,
            42..68 => Kind::Local,
            _ if plan.nested && plan.copies[owner].is_some() => Kind::Local,
            _ => Kind::Output,
        };
        let owners = match kind {
            Kind::Input => vec![],
            Kind::Global if plan.joins.get(owner) == Some(&Join::Interleaved) && may_share(owner + 1) => {
                vec![owner, owner + 1]
            }
            Kind::Local if owner + 1 < count && self.chance(20) => vec![owner, self.rng.usize(owner + 1..count)],
            _ => vec![owner],
        };
        let reads = |n: &usize| !owners.contains(n) && kind != Kind::Local && (*n == owner || self.chance(65));
        let readers = (0..count).filter(reads).collect();
        let ty = if kind == Kind::Input { self.small_type() } else { self.any_type() };
        let defined = is_extra && matches!(kind, Kind::Local | Kind::Output) && self.chance(35);
        Variable { declared: Declared { kind, name: Name('v', 0), ty, defined }, owners, readers }
    }

    fn component(&mut self, plan: &Plan, number: usize) -> (Rc<Base>, Module) {
        let copies = &plan.copies[number];
        let (mut all, mut renamings, mut hidden, mut arrays) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for variable in &plan.variables {
            let name = variable.declared.name;
            let mut declared = if variable.owners.contains(&number) {
                variable.declared.clone()
            } else if variable.readers.contains(&number) {
                self.input(plan, variable)
            } else {
                continue;
            };
            if let (Kind::Output, Some((_, index))) = (declared.kind, copies) {
                declared.name = Name('w', name.1);
                arrays.push((name, plan.outer_type(variable)));
                renamings.push((declared.name, name, Some(Expr::Name(INDEX))));
                if let (Some((low, high)), true) = (index.bounds(), self.chance(60)) {
                    let other = Expr::integer(low + high).op(Op::Subtract, Expr::Name(INDEX));
                    all.push(Declared {
                        kind: Kind::Input,
                        name: Name('n', name.1),
                        defined: false,
                        ..declared.clone()
                    });
                    renamings.push((Name('n', name.1), name, Some(other)));
                }
            } else if self.chance(15) {
                declared.name = Name('w', name.1);
                renamings.push((declared.name, name, None));
            }
            if declared.kind == Kind::Local && self.chance(20) {
                declared.kind = if declared.defined || self.chance(70) { Kind::Output } else { Kind::Global };
                hidden.push(declared.name);
            }
            all.push(declared);
        }
        let parameter =
            copies.as_ref().map(|(_, index)| index.clone()).or_else(|| self.chance(15).then(|| self.small_type()));
        let argument = parameter.as_ref().map(|ty| match copies {
            Some(_) if plan.nested => Expr::Name(OUTER_INDEX).choose(Expr::Name(INDEX), self.literal(ty)),
            Some(_) => Expr::Name(INDEX),
            None => self.literal(ty),
        });
        let base = Rc::new(self.base(Name('m', number), parameter, &all));
        let mut module = Module::Base(base.clone(), argument);
        for name in hidden {
            module = Module::Restrict(Kind::Local, name, Box::new(module));
        }
        if !renamings.is_empty() {
            module = Module::Rename(renamings, Box::new(module));
        }
        if let Some((join, index)) = copies {
            module = Module::Indexed(*join, INDEX, index.clone(), Box::new(module));
            if plan.nested {
                // Copies that interleave may share a global, which rules out lock step.
                let outer = if *join == Join::Together { self.join() } else { *join };
                module = Module::Indexed(outer, OUTER_INDEX, Type::boolean(), Box::new(module));
            }
        }
        (base, if arrays.is_empty() { module } else { Module::With(arrays, Box::new(module)) })
    }

    /// A reader may declare a wider type than the writer, whose own then counts.
    fn input(&mut self, plan: &Plan, variable: &Variable) -> Declared {
        let mut ty = plan.outer_type(variable);
        if matches!(ty.shape, Shape::Integer) && !variable.owners.is_empty() && self.chance(15) {
            ty = Type::integer();
        }
        Declared { kind: Kind::Input, name: variable.declared.name, ty, defined: false }
    }

    fn base(&mut self, name: Name, parameter: Option<Ty>, all: &[Declared]) -> Base {
        self.scoped(|this| {
            let parameter = parameter.map(|ty| (Name('a', 0), ty));
            parameter.iter().for_each(|(name, ty)| this.offer(Expr::Name(*name), ty, true));
            Base {
                name,
                parameter,
                variables: all.iter().map(|variable| (variable.kind, variable.name, variable.ty.clone())).collect(),
                definitions: this.definitions(all),
                initialization: this.initialization(all),
                transition: this.transition(all),
            }
        })
    }
}
