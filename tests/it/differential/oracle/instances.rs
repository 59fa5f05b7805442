//! Resolves a module expression into instances of base modules over shared cells.
//!
//! Each instance first gets cells of its own. Composing and renaming then make a cell an alias of another place,
//! so a state has a slot for every cell but only those that are no alias mean anything.

use std::collections::BTreeMap;

use super::evaluate::Evaluator;
use crate::differential::syntax::{Base, Expr, Join, Kind, Model, Module, Step};
use crate::differential::value::{Name, Ty, Value, product};

/// What a name stands for.
#[derive(Clone)]
pub enum View {
    Cell(usize),
    Constant(Value),
    /// The two locals of one name in a composition.
    Pair(Box<[View; 2]>),
    Array(BTreeMap<Value, View>),
}

impl View {
    pub fn of(scope: &[(Name, View)], name: Name) -> &View {
        &scope.iter().rfind(|(known, _)| *known == name).unwrap_or_else(|| panic!("{name} is not in scope")).1
    }
}

pub struct Cell {
    pub name: Name,
    pub ty: Ty,
    pub alias: Option<View>,
}

#[derive(Default)]
pub struct Layout {
    pub cells: Vec<Cell>,
}

impl Layout {
    fn add(&mut self, name: Name, ty: &Ty) -> View {
        self.cells.push(Cell { name, ty: ty.clone(), alias: None });
        View::Cell(self.cells.len() - 1)
    }

    fn resolve<'a>(&'a self, view: &'a View) -> &'a View {
        match view {
            View::Cell(cell) => self.cells[*cell].alias.as_ref().map_or(view, |alias| self.resolve(alias)),
            _ => view,
        }
    }

    /// The cell behind a variable that a module controls.
    pub fn cell(&self, view: &View) -> usize {
        let View::Cell(cell) = self.resolve(view) else { panic!("only a whole cell is written") };
        *cell
    }

    fn alias(&mut self, from: &View, to: &View) {
        let cell = self.cell(from);
        self.cells[cell].alias = Some(to.clone());
    }

    pub fn read(&self, view: &View, state: &[Value]) -> Value {
        match self.resolve(view) {
            View::Cell(cell) => state[*cell].clone(),
            View::Constant(value) => value.clone(),
            View::Pair(sides) => Value::map((1..).map(Value::integer).zip(sides.iter().map(|v| self.read(v, state)))),
            View::Array(parts) => Value::map(parts.iter().map(|(key, part)| (key.clone(), self.read(part, state)))),
        }
    }

    /// The expression and type of each cell under `view`, which `whole` denotes.
    pub fn places(&self, whole: Expr, view: &View) -> Vec<(Expr, Ty)> {
        let below = |step, part| self.places(whole.clone().select(step), part);
        match self.resolve(view) {
            View::Cell(cell) => vec![(whole.clone(), self.cells[*cell].ty.clone())],
            View::Constant(_) => Vec::new(),
            View::Pair(sides) => {
                (1..).zip(&**sides).flat_map(|(n, v)| below(Step::Dot(Value::integer(n)), v)).collect()
            }
            View::Array(parts) => {
                parts.iter().flat_map(|(key, part)| below(Step::Index(Expr::Literal(key.clone())), part)).collect()
            }
        }
    }
}

pub struct Instance<'m> {
    pub base: &'m Base,
    pub scope: Vec<(Name, View)>,
}

type Ports = BTreeMap<Name, (Kind, View)>;

/// A module's variables, and each set of its instances that takes a step together.
struct Resolved {
    ports: Ports,
    teams: Vec<Vec<usize>>,
}

pub struct Instances<'m> {
    pub model: &'m Model,
    pub layout: Layout,
    pub instances: Vec<Instance<'m>>,
    /// Each set of instances that takes a step together.
    pub teams: Vec<Vec<usize>>,
    /// What assertions can name.
    pub scope: Vec<(Name, View)>,
}

impl<'m> Instances<'m> {
    pub fn new(model: &'m Model) -> Self {
        let mut layout = Layout::default();
        let scope: Vec<_> = model.uninterpreted.iter().map(|(name, ty)| (*name, layout.add(*name, ty))).collect();
        let mut this = Self { model, layout, instances: Vec::new(), teams: Vec::new(), scope };
        let Resolved { ports, teams } = this.resolve(&model.system, &[]);
        this.scope.extend(ports.into_iter().map(|(name, (_, view))| (name, view)));
        Self { teams, ..this }
    }

    pub fn evaluator<'a>(&'a self, scope: &'a [(Name, View)], state: &'a [Value]) -> Evaluator<'a> {
        Evaluator::new(&self.model.functions, &self.layout, scope, state)
    }

    /// `outer` holds the indices of the enclosing compositions and the arrays of the enclosing `WITH`s.
    fn resolve(&mut self, module: &'m Module, outer: &[(Name, View)]) -> Resolved {
        match module {
            Module::Base(base, argument) => {
                let argument = argument.as_ref().map(|argument| self.evaluator(outer, &[]).value(argument));
                self.instantiate(base, argument)
            }
            Module::Compose(join, sides) => {
                let (left, right) = (self.resolve(&sides[0], outer), self.resolve(&sides[1], outer));
                self.compose(*join, left, right)
            }
            Module::Observe(sides) => {
                let (observed, observer) = (self.resolve(&sides[0], outer), self.resolve(&sides[1], outer));
                self.compose(Join::Together, observed, observer)
            }
            Module::Indexed(join, name, ty, body) => self.compose_each(*join, (*name, ty), body, outer),
            Module::Rename(renamings, body) => {
                let mut resolved = self.resolve(body, outer);
                for (from, to, index) in renamings {
                    let port = resolved.ports.remove(from).expect("a variable to rename");
                    if let Some(index) = index {
                        let View::Array(elements) = View::of(outer, *to) else { panic!("{to} is not an array") };
                        let key = self.evaluator(outer, &[]).value(index);
                        self.layout.alias(&port.1, &elements[&key]);
                    } else {
                        resolved.ports.insert(*to, port);
                    }
                }
                resolved
            }
            Module::With(outputs, body) => {
                let mut array = |name, ty: &Ty| {
                    View::Array(ty.parts().into_iter().map(|(key, part)| (key, self.layout.add(name, &part))).collect())
                };
                let arrays: Vec<_> = outputs.iter().map(|(name, ty)| (*name, array(*name, ty))).collect();
                let mut resolved = self.resolve(body, &[outer, &arrays].concat());
                resolved.ports.extend(arrays.into_iter().map(|(name, view)| (name, (Kind::Output, view))));
                resolved
            }
            Module::Restrict(kind, name, body) => {
                let mut resolved = self.resolve(body, outer);
                resolved.ports.get_mut(name).expect("a variable to restrict").0 = *kind;
                resolved
            }
        }
    }

    fn instantiate(&mut self, base: &'m Base, argument: Option<Value>) -> Resolved {
        let ports: Ports =
            base.variables.iter().map(|(kind, name, ty)| (*name, (*kind, self.layout.add(*name, ty)))).collect();
        let mut scope = self.scope.clone();
        scope.extend(base.parameter.iter().zip(argument).map(|((name, _), value)| (*name, View::Constant(value))));
        scope.extend(ports.iter().map(|(name, (_, view))| (*name, view.clone())));
        self.instances.push(Instance { base, scope });
        Resolved { ports, teams: vec![vec![self.instances.len() - 1]] }
    }

    fn compose(&mut self, join: Join, mut left: Resolved, right: Resolved) -> Resolved {
        for (name, theirs) in right.ports {
            let merged = match (left.ports.remove(&name), theirs) {
                (None, theirs) => theirs,
                (Some((Kind::Local, mine)), (_, theirs)) => (Kind::Local, View::Pair(Box::new([mine, theirs]))),
                (Some(kept), (Kind::Input, dropped)) | (Some((_, dropped)), kept) => {
                    self.layout.alias(&dropped, &kept.1);
                    kept
                }
            };
            left.ports.insert(name, merged);
        }
        let teams = match join {
            Join::Interleaved => [left.teams, right.teams].concat(),
            Join::Together => product([&left.teams[..], &right.teams[..]]).iter().map(|pair| pair.concat()).collect(),
        };
        Resolved { ports: left.ports, teams }
    }

    fn compose_each(&mut self, join: Join, index: (Name, &Ty), body: &'m Module, outer: &[(Name, View)]) -> Resolved {
        let mut locals: BTreeMap<Name, BTreeMap<Value, View>> = BTreeMap::new();
        let mut copies = Vec::new();
        for key in &index.1.values {
            let mut copy = self.resolve(body, &[outer, &[(index.0, View::Constant(key.clone()))]].concat());
            copy.ports.retain(|name, (kind, view)| {
                if *kind == Kind::Local {
                    locals.entry(*name).or_default().insert(key.clone(), view.clone());
                }
                *kind != Kind::Local
            });
            copies.push(copy);
        }
        let mut all = copies.into_iter().reduce(|left, right| self.compose(join, left, right)).expect("an index");
        all.ports.extend(locals.into_iter().map(|(name, parts)| (name, (Kind::Local, View::Array(parts)))));
        all
    }
}
