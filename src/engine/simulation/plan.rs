//! The initialisation or the step as a recipe: draw some values, compute the others, then test the conditions.
//!
//! It wastes few draws. A selector picks among the options that the current state allows, and a variable that some
//! command chooses freely takes its draw only when that command fires.

use crate::ir::{Action, Map, OrderedMap, Role, Term, Update, Var, dependency_order};
use crate::transform::{Machine, in_sort};

pub struct Draw {
    pub var: Var,
    /// How the functions and conditions read what is drawn.
    pub leaf: Term,
    /// For a selector of the step: what each option needs of the current state.
    pub options: Vec<Term>,
}

pub struct Plan {
    pub draws: Vec<Draw>,
    /// Each variable, the term that reads its new value, and that value. Each stands behind those that it reads.
    pub functions: Vec<(Var, Term, Term)>,
    pub conditions: Vec<Term>,
}

impl Plan {
    pub fn initial(machine: &Machine) -> Plan {
        let free = machine.variables().filter(|var| !machine.initial_values.contains_key(var));
        Plan {
            draws: free.map(|var| Draw { var, leaf: Term::var(var), options: Vec::new() }).collect(),
            functions: machine.initial_values.iter().map(|(var, value)| (*var, Term::var(*var), *value)).collect(),
            conditions: [&machine.init[..], &machine.invariant].concat(),
        }
    }

    pub fn step(machine: &Machine) -> Plan {
        let system = &*machine.system;
        let (of_init, writers) = (system.initial_choices(), system.step.writers());
        let mut options = Map::default();
        needs(machine, &system.step, &mut options);
        let mut functions = OrderedMap::clone(&machine.next_values);
        let mut conditions = machine.step.clone();
        conditions.extend(machine.invariant.iter().filter(|term| term.has_current()).map(|term| term.primed()));
        let (mut draws, mut dice) = (Vec::new(), Map::default());
        for var in machine.variables().filter(|var| !machine.next_values.contains_key(var) && !of_init.contains(var)) {
            let leaf = match system.variables[&var].role {
                Role::Choice => Term::var(var),
                Role::Input => Term::next(var),
                Role::State => {
                    let die = Term::var(var.twin(false));
                    let updates = writers.get(&var).map_or(&[][..], Vec::as_slice);
                    functions.insert(var, machine.inline(new_value(var, updates, die)));
                    conditions.push(var.admits(Term::next(var)));
                    *dice.entry(var).or_insert(die)
                }
                _ => continue,
            };
            draws.push(Draw { var, leaf, options: options.remove(&var).unwrap_or_default() });
        }
        for (var, _) in dependency_order(&functions, Term::next).into_iter().filter(|(_, on_cycle)| *on_cycle) {
            functions.extend(dice.get(&var).map(|die| (var, *die)));
        }
        let order = dependency_order(&functions, Term::next).into_iter();
        Plan { draws, functions: order.map(|(var, _)| (var, Term::next(var), functions[&var])).collect(), conditions }
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.functions.iter().map(|(.., value)| *value).chain(self.conditions.iter().copied())
    }
}

fn new_value(var: Var, updates: &[(Term, &Update)], die: Term) -> Term {
    let assigned = |update: &Update| update.value.map_or(die, |value| in_sort(var, value));
    updates.iter().rfold(Term::var(var), |rest, (fires, update)| fires.ite(assigned(update), rest))
}

/// What an action needs of the current state alone. Notes that for the options of each selector.
fn needs(machine: &Machine, action: &Action, noted: &mut Map<Var, Vec<Term>>) -> Term {
    match action {
        Action::Command(command) => {
            let is_known = |part: &Term| machine.system.is_of_state(*part);
            machine.inline(Term::all(command.guard.conjuncts().into_iter().filter(is_known)))
        }
        Action::All(parts) => Term::all(parts.iter().map(|part| needs(machine, part, noted)).collect::<Vec<_>>()),
        Action::OneOf { selector, options } => {
            let each: Vec<Term> = options.iter().map(|option| needs(machine, option, noted)).collect();
            noted.insert(*selector, each.clone());
            Term::any(each)
        }
    }
}
