//! Lists a model's initial states, the successors of a state, and all its states.
//!
//! A move is one choice of a command in each instance that steps. Its equations are solved cell by cell, in the
//! order of the variables' numbers. Types are checked last: a solution that breaks one is a fault and not a state.

use std::collections::BTreeSet;

use super::evaluate::Evaluator;
use super::instances::{Instances, View};
use crate::differential::syntax::{Definition, Expr, Kind, Model, Section};
use crate::differential::value::{Name, Ty, Value, product};

pub type State = Vec<Value>;

/// A piece of one instance's text, with the values of the multi-command's or `FORALL`'s index around it.
#[derive(Clone)]
struct Site {
    instance: usize,
    bound: Vec<(Name, Value)>,
    /// Whether unprimed names read the state before the step, and not the one being built.
    in_transition: bool,
}

impl Site {
    fn for_each(&self, index: &Option<(Name, Ty)>) -> Vec<Site> {
        let Some((name, ty)) = index else { return vec![self.clone()] };
        let bind = |value: &Value| Site { bound: [&self.bound[..], &[(*name, value.clone())]].concat(), ..*self };
        ty.values.iter().map(bind).collect()
    }
}

#[derive(Clone, Default)]
struct Move<'m> {
    /// Each guard with the truth value that it must have.
    guards: Vec<(Site, &'m Expr, bool)>,
    equations: Vec<(Site, &'m Definition, usize)>,
}

impl<'m> Move<'m> {
    fn all(parts: &[Move<'m>]) -> Self {
        let guards = parts.iter().flat_map(|part| part.guards.clone()).collect();
        Self { guards, equations: parts.iter().flat_map(|part| part.equations.clone()).collect() }
    }
}

#[derive(Default)]
pub struct Solutions {
    pub states: BTreeSet<State>,
    /// A solution leaves a type, or has a bad index or divisor in its own commands.
    pub surely_faults: bool,
    /// A bad index or divisor came up somewhere in the search, perhaps on the way to no solution.
    pub may_fault: bool,
}

pub struct System<'m> {
    pub parts: Instances<'m>,
    /// The cells that are no alias, in the order in which they are solved.
    order: Vec<usize>,
    /// The cells that keep their value in a step that gives them no equation.
    framed: BTreeSet<usize>,
    definitions: Move<'m>,
    initial: Vec<Move<'m>>,
    transitions: Vec<Move<'m>>,
}

impl<'m> System<'m> {
    pub fn new(model: &'m Model) -> Self {
        let parts = Instances::new(model);
        let cells = &parts.layout.cells;
        let mut order: Vec<_> = (0..cells.len()).filter(|cell| cells[*cell].alias.is_none()).collect();
        order.sort_by_key(|cell| cells[*cell].name.1);
        let mut framed: BTreeSet<_> = (0..model.uninterpreted.len()).collect();
        let (mut definitions, mut initial, mut transitions) = (Vec::new(), Vec::new(), Vec::new());
        for (number, instance) in parts.instances.iter().enumerate() {
            let controlled = instance.base.variables.iter().filter(|(kind, ..)| *kind != Kind::Input);
            framed.extend(controlled.map(|(_, name, _)| parts.layout.cell(View::of(&instance.scope, *name))));
            let site = Site { instance: number, bound: Vec::new(), in_transition: false };
            definitions.push(equations(&parts, &site, &instance.base.definitions));
            initial.push(moves(&parts, &site, &instance.base.initialization));
            transitions.push(moves(&parts, &Site { in_transition: true, ..site }, &instance.base.transition));
        }
        let definitions = Move::all(&definitions);
        let together = |choices: Vec<&[Move<'m>]>| -> Vec<_> {
            let choices = choices.into_iter().chain([std::slice::from_ref(&definitions)]);
            product(choices).iter().map(|chosen| Move::all(chosen)).collect()
        };
        let initial = together(initial.iter().map(Vec::as_slice).collect());
        let team_moves = |team: &Vec<usize>| together(team.iter().map(|member| &transitions[*member][..]).collect());
        let transitions = parts.teams.iter().flat_map(team_moves).collect();
        Self { parts, order, framed, definitions, initial, transitions }
    }

    pub fn initial_states(&self) -> Solutions {
        let mut solutions = self.solve(&self.initial, None);
        // As in a step, the guards of the commands that are not taken are evaluated too.
        for state in solutions.states.clone() {
            for chosen in &self.initial {
                Search { system: self, chosen, before: Some(&state), solutions: &mut solutions }.is_disabled_already();
            }
        }
        solutions
    }

    pub fn successors(&self, state: &State) -> Solutions {
        self.solve(&self.transitions, Some(state))
    }

    /// Every state that the types and definitions allow, unless a type is too wide to list.
    pub fn all_states(&self) -> Option<BTreeSet<State>> {
        (!self.types().any(|ty| ty.is_wide())).then(|| self.solve(std::slice::from_ref(&self.definitions), None).states)
    }

    pub fn types(&self) -> impl Iterator<Item = &Ty> {
        self.order.iter().map(|cell| &self.parts.layout.cells[*cell].ty)
    }

    /// The value of an assertion's expression.
    pub fn value(&self, expr: &Expr, state: &State) -> Value {
        self.parts.evaluator(&self.parts.scope, state).value(expr)
    }

    fn solve(&self, moves: &[Move<'m>], before: Option<&State>) -> Solutions {
        let mut solutions = Solutions::default();
        let mut state = before.cloned().unwrap_or_else(|| vec![Value::Bool(false); self.parts.layout.cells.len()]);
        for chosen in moves {
            let mut search = Search { system: self, chosen, before, solutions: &mut solutions };
            if !search.is_disabled_already() {
                search.fill(0, &mut state, false);
            }
        }
        solutions
    }
}

fn equations<'m>(parts: &Instances<'m>, site: &Site, definitions: &'m [Definition]) -> Move<'m> {
    let expand = |definition: &'m Definition| {
        let cell = parts.layout.cell(View::of(&parts.instances[site.instance].scope, definition.target));
        site.for_each(&definition.forall).into_iter().map(move |site| (site, definition, cell))
    };
    Move { guards: Vec::new(), equations: definitions.iter().flat_map(expand).collect() }
}

fn moves<'m>(parts: &Instances<'m>, site: &Site, section: &'m Section) -> Vec<Move<'m>> {
    let shared = equations(parts, site, &section.definitions);
    let mut none_so_far = Vec::new();
    let mut moves = Vec::new();
    for command in &section.commands {
        for site in site.for_each(&command.multi) {
            let guards = match &command.guard {
                Some(guard) => vec![(site.clone(), guard, true)],
                None => none_so_far.clone(),
            };
            none_so_far.extend(command.guard.iter().map(|guard| (site.clone(), guard, false)));
            moves.push(Move::all(&[Move { guards, ..equations(parts, &site, &command.assignments) }, shared.clone()]));
        }
    }
    if moves.is_empty() { vec![shared] } else { moves }
}

/// The search for the states that one move leads to.
struct Search<'a, 'm> {
    system: &'a System<'m>,
    chosen: &'a Move<'m>,
    before: Option<&'a State>,
    solutions: &'a mut Solutions,
}

impl<'a> Search<'a, '_> {
    fn evaluator<'s>(&self, site: &Site, built: &'s State) -> Evaluator<'s>
    where
        'a: 's,
    {
        let parts = &self.system.parts;
        let now = self.before.filter(|_| site.in_transition).unwrap_or(built);
        Evaluator {
            next: built,
            bound: site.bound.clone(),
            ..parts.evaluator(&parts.instances[site.instance].scope, now)
        }
    }

    /// Whether a guard fails without a look at the next state. This saves time, and notes a fault in
    /// the guard of a command whose assignments are impossible.
    fn is_disabled_already(&mut self) -> bool {
        let Some(before) = self.before else { return false };
        self.chosen.guards.iter().any(|(site, guard, wanted)| {
            let mut evaluator = self.evaluator(site, before);
            let disabled = evaluator.holds(guard) != *wanted && !evaluator.read_next;
            self.solutions.may_fault |= evaluator.faulted;
            disabled
        })
    }

    fn fill(&mut self, position: usize, state: &mut State, faulted: bool) {
        let Some(&cell) = self.system.order.get(position) else { return self.finish(state, faulted) };
        let (values, faulted_here) = self.candidates(cell, state);
        self.solutions.may_fault |= faulted_here;
        for value in values {
            state[cell] = value;
            self.fill(position + 1, state, faulted || faulted_here);
        }
    }

    /// The values that the equations leave for `cell`, and whether evaluating them faulted.
    fn candidates(&self, cell: usize, state: &State) -> (Vec<Value>, bool) {
        let ty = &self.system.parts.layout.cells[cell].ty;
        let mut values = match self.before {
            Some(before) if self.system.framed.contains(&cell) => vec![before[cell].clone()],
            _ => ty.values.clone(),
        };
        let mut faulted = false;
        for (site, definition, _) in self.chosen.equations.iter().filter(|(.., target)| *target == cell) {
            let mut evaluator = self.evaluator(site, state);
            let right = evaluator.value(&definition.value);
            values = if definition.chooses {
                let members = right.entries().iter().filter(|(key, member)| member.is_true() && ty.contains(key));
                members.map(|(key, _)| key.clone()).collect()
            } else {
                values.iter().map(|old| evaluator.update(old, &definition.path, right.clone())).collect()
            };
            values.sort();
            values.dedup();
            faulted |= evaluator.faulted;
        }
        (values, faulted)
    }

    fn finish(&mut self, state: &State, mut faulted: bool) {
        let well_typed = self.system.order.iter().zip(self.system.types()).all(|(cell, ty)| ty.contains(&state[*cell]));
        for (site, guard, wanted) in &self.chosen.guards {
            let mut evaluator = self.evaluator(site, state);
            let met = evaluator.holds(guard) == *wanted;
            faulted |= evaluator.faulted;
            // A set is a table here, so a guard that asks it about a value outside its type has no sure answer.
            self.solutions.may_fault |= faulted || !well_typed;
            if !met {
                return;
            }
        }
        self.solutions.surely_faults |= faulted || !well_typed;
        if well_typed {
            self.solutions.states.insert(state.clone());
        }
    }
}
