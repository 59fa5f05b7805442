//! A step in which an input says whose turn it is, as the interleaving that it means: one option for each value that
//! the input is compared with, and one for all other values.
//!
//! Each option then touches the variables of one process, so the order and the search treat it as one. Every option
//! keeps its test as a guard, so what is not rewritten still reads the right value.

use crate::ir::{Action, Command, Map, Op, OrderedMap, OrderedSet, Relation, Role, Set, System, Term, Update, Var};

/// Fewer processes are cheaper to step all at once. Each case costs a pass over the step, so there is a ceiling too.
const CASES: std::ops::RangeInclusive<usize> = 8..=1_000;

/// A system with the same runs, or `None` if no input selects among processes.
pub(super) fn interleaved(system: &System) -> Option<System> {
    let mut tested = tested_inputs(system);
    tested.retain(|_, values| CASES.contains(&values.len()));
    tested.sort_by_key(|_, values| std::cmp::Reverse(values.len()));
    let mut readings = tested.iter().flat_map(|(var, values)| [(Term::next(*var), values), (Term::var(*var), values)]);
    let step = readings.find_map(|(selector, values)| by_cases(system, selector, values))?;
    Some(System { step, ..system.clone() })
}

/// The inputs that are tested for equality with constants, and those constants.
fn tested_inputs(system: &System) -> OrderedMap<Var, OrderedSet<Term>> {
    let in_commands = system.step.commands().into_iter().flat_map(|(_, command)| command.terms());
    let mut tested = OrderedMap::<Var, OrderedSet<Term>>::default();
    Term::walk(in_commands.chain(system.definitions().map(|(_, value)| value)), |term| {
        let value = match (term.op(), term.args()) {
            (Op::Compare(Relation::Equal, number), _) => Term::number(number.clone()),
            (Op::Eq, &[_, value]) if value.as_value().is_some() => value,
            _ => return true,
        };
        if let Op::Var(var) | Op::Next(var) = term.args()[0].op()
            && system.role(*var) == Some(Role::Input)
        {
            tested.entry(*var).or_default().insert(value);
        }
        true
    });
    tested
}

fn by_cases(system: &System, selector: Term, values: &OrderedSet<Term>) -> Option<Action> {
    let tests: Vec<Term> = values.iter().map(|value| selector.equals(*value)).collect();
    let mut otherwise = Case { system, known: tests.iter().map(|test| (*test, Term::bool(false))).collect() };
    let (mut common, mut steered) = (Vec::new(), Vec::new());
    otherwise.sort(&system.step, &mut common, &mut steered);
    let mut options = vec![otherwise.option(!Term::any(tests.iter().copied()), &steered)];
    if changed_by(&Action::All(steered.clone())).len() < changed_by(&options[0]).len() + CASES.start() {
        return None;
    }
    for (value, test) in values.iter().zip(tests) {
        options.push(Case { system, known: Map::from_iter([(selector, *value)]) }.option(test, &steered));
    }
    let changes: Vec<Set<Var>> = options.iter().map(changed_by).collect();
    let mut writers = Map::<Var, usize>::default();
    changes.iter().flatten().for_each(|var| *writers.entry(*var).or_default() += 1);
    let processes = changes.iter().filter(|changed| changed.iter().any(|var| writers[var] == 1)).count();
    common.push(Action::one_of(options));
    (processes >= *CASES.start()).then_some(Action::All(common))
}

fn changed_by(action: &Action) -> Set<Var> {
    let possible = action.commands().into_iter().filter(|(_, command)| !command.guard.is_false());
    possible.flat_map(|(_, command)| command.changes()).map(|update| update.var).collect()
}

/// Simplifies terms under what is `known` in one case.
struct Case<'a> {
    system: &'a System,
    known: Map<Term, Term>,
}

impl Case<'_> {
    /// Parts the actions in lock step into those that the case leaves alone, and the others.
    fn sort(&mut self, action: &Action, common: &mut Vec<Action>, steered: &mut Vec<Action>) {
        match action {
            Action::All(parts) => parts.iter().for_each(|part| self.sort(part, common, steered)),
            Action::Command(command) => {
                let is_steered = |update: &Update| update.value.is_some_and(|value| self.term(value) != value);
                let (moved, updates): (Vec<_>, Vec<_>) = command.updates.iter().cloned().partition(is_steered);
                common.push(Action::Command(Command { updates, ..command.clone() }));
                steered.push(Action::Command(Command { updates: moved, ..Command::assigning([], Term::bool(true)) }));
            }
            Action::OneOf { .. } => {
                let mut terms = action.commands().into_iter().flat_map(|(_, command)| command.terms());
                if terms.any(|term| self.term(term) != term) { steered } else { common }.push(action.clone());
            }
        }
    }

    fn option(&mut self, guard: Term, steered: &[Action]) -> Action {
        let mut own = Command { guard, ..Command::assigning([], Term::bool(true)) };
        let mut parts = Vec::new();
        for action in steered {
            match self.action(action) {
                Action::Command(command) => own.updates.extend(command.changes().cloned()),
                choice => parts.push(choice),
            }
        }
        parts.push(Action::Command(own));
        Action::All(parts)
    }

    fn action(&mut self, action: &Action) -> Action {
        match action {
            Action::All(parts) => Action::All(parts.iter().map(|part| self.action(part)).collect()),
            Action::OneOf { selector, options } => {
                Action::OneOf { selector: *selector, options: options.iter().map(|one| self.action(one)).collect() }
            }
            Action::Command(command) => {
                let updates = command.updates.iter().map(|own| (own.var, own.value.map(|value| self.term(value))));
                let updates: Vec<_> = updates.collect();
                let (guard, relation) = (self.term(command.guard), self.term(command.relation));
                Action::Command(Command {
                    origin: command.origin.clone(),
                    guard,
                    ..Command::assigning(updates, relation)
                })
            }
        }
    }

    /// It never looks into a branch that is not taken, which is most of the step.
    fn term(&mut self, term: Term) -> Term {
        if let Some(known) = self.known.get(&term) {
            return *known;
        }
        let result = match (term.op(), term.args()) {
            (Op::Var(var) | Op::Next(var), _) if let Some(Role::Defined(value)) = self.system.role(*var) => {
                let value = if term.has_next() { value.primed() } else { value };
                Some(self.term(value)).filter(|simpler| *simpler != value).unwrap_or(term)
            }
            (Op::Ite, &[condition, then, otherwise]) if let Some(truth) = self.term(condition).as_bool() => {
                self.term(if truth { then } else { otherwise })
            }
            (op, args) => {
                let simpler: Vec<Term> = args.iter().map(|arg| self.term(*arg)).collect();
                if simpler == args { term } else { Term::apply(op, &simpler) }
            }
        };
        self.known.insert(term, result);
        result
    }
}
