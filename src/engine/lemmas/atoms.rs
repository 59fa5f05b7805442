//! The atoms of which lemmas are made, as far as the text of a model suggests them.
//!
//! Their order is a ranking: of two lemmas that would both do, the one with earlier atoms is tried.

use super::families::{Family, comparisons, families, pairs, relatives, summands};
use super::numeric::Guesses;
use super::words::words;
use crate::engine::Goal;
use crate::engine::cone::{Cone, control_values, is_control};
use crate::engine::forms::{outcomes, plain_tests, unprimed};
use crate::ir::{Number, Op, OrderedMap, OrderedSet, Relation, Role, Set, Sort, Term, Var};
use crate::transform::Machine;

/// Bounds each source of atoms, which could be quadratic in the size of the model.
const MOST_PER_SOURCE: usize = 1500;

pub(super) struct Vocabulary {
    /// The state variables in the cone, those that the source names first.
    pub vars: OrderedSet<Var>,
    /// Each says where control is: a Boolean variable, or a finite variable's having some value.
    pub locations: Vec<Term>,
    /// The numeric variables that are not control state.
    pub numbers: Vec<Var>,
    /// The integers to which a step may add a constant.
    pub counters: OrderedSet<Var>,
    /// Each says that one of `numbers` has its initial value, as an empty slot does.
    pub untouched: Vec<Term>,
    pub words: Vec<Term>,
    pub constants: OrderedSet<Number>,
    /// The property's parts, the hints, and the Boolean definitions.
    statements: Vec<Term>,
    /// The atoms of guards and assignments, read in one state.
    tests: OrderedSet<Term>,
    /// Each says that a variable has the value that some command gives it.
    results: Vec<Term>,
    families: Vec<Family>,
    quantities: Set<Var>,
    /// Pairs of variables that may hold the same datum.
    relatives: OrderedSet<(Var, Var)>,
}

impl Vocabulary {
    pub fn of(goal: &Goal, cone: &Cone) -> Vocabulary {
        let machine = &*goal.machine;
        let named: Set<Var> =
            machine.system.signals.iter().flat_map(|signal| signal.shape.terms()).filter_map(Term::as_var).collect();
        let (shown, hidden): (Vec<Var>, Vec<Var>) = cone.state_vars(machine).partition(|var| named.contains(var));
        let loose = loose_inputs(machine);
        let vars: OrderedSet<Var> =
            shown.into_iter().chain(hidden.into_iter().filter(|var| !loose.contains(var))).collect();
        let in_cone = |term: &Term| reads_only(*term, &vars);

        let definitions = machine.system.definitions().filter(|(var, _)| var.sort() == Sort::Bool);
        let definitions = machine.inline(Term::all(definitions.map(|(var, _)| Term::var(var)))).conjuncts();
        let hints = goal.hints.iter().flat_map(|hint| hint.conjuncts());
        let parts = goal.invariant.conjuncts().into_iter().flat_map(|part| part.args().to_vec());
        let statements = hints.chain(parts.filter(|part| part.sort() == Sort::Bool)).chain(definitions);
        let statements: Vec<Term> = statements.take(MOST_PER_SOURCE).filter(in_cone).collect();

        let mut text = vec![goal.invariant];
        text.extend(cone.step.iter().chain(&cone.invariant).chain(&statements).chain(&machine.init));
        let mut sources = OrderedMap::default();
        for (var, value) in cone.updates(machine) {
            text.push(value);
            text.extend(outcomes(value).map(|outcome| Term::next(var).equals(outcome)));
            sources.insert(
                var,
                outcomes(value)
                    .flat_map(summands)
                    .filter(|source| *source != var && vars.contains(source) && !loose.contains(source))
                    .collect(),
            );
        }
        let initial = vars.iter().filter_map(|var| Some(Term::var(*var).equals(*machine.initial_values.get(var)?)));
        let atoms = atoms_in(text.into_iter().chain(initial));
        let plain = atoms.iter().take(MOST_PER_SOURCE / 8).flat_map(|atom| plain_tests(*atom));
        let tests = atoms_in(atoms.iter().copied().chain(plain).map(unprimed));
        let tests = tests
            .into_iter()
            .take(4 * MOST_PER_SOURCE)
            .filter(in_cone)
            .filter(|test| !test.current_vars().is_subset(&loose))
            .collect();

        let results = results(machine, &vars).into_iter().filter(in_cone).collect();

        let mut families = families(&vars, &atoms);
        families.iter_mut().for_each(|family| family.members.retain(|var| !loose.contains(var)));
        let constants = families.iter().flat_map(|family| &family.constants).cloned().collect();
        let is_input = |var: &Var| machine.system.variables[var].role == Role::Input;
        let (inputs, others): (Vec<Var>, Vec<Var>) =
            vars.iter().filter(|var| !loose.contains(*var)).partition(|var| is_input(var));
        let locations = others.iter().chain(&inputs).flat_map(|var| locations(*var)).collect();
        let numbers = others.into_iter().chain(inputs).filter(|var| var.sort().is_numeric() && !is_control(*var));
        let numbers: Vec<Var> = numbers.collect();
        let as_at_first = |var: &Var| Some(Term::var(*var).equals(*machine.initial_values.get(var)?));
        let untouched = numbers.iter().filter_map(as_at_first).filter(in_cone).collect();
        let counters = cone.updates(machine).filter(|(var, value)| counts(*var, *value)).map(|(var, _)| var).collect();
        let quantities =
            families.iter().filter(|family| family.ordered).flat_map(|family| family.members.clone()).collect();
        Vocabulary {
            quantities,
            relatives: relatives(&sources),
            numbers,
            counters,
            untouched,
            words: words(&machine.system, &(&vars - &loose)),
            vars,
            locations,
            constants,
            statements,
            tests,
            results,
            families,
        }
    }

    /// The atoms, with those guessed from samples. `rich` adds the ones that are many and seldom needed.
    pub fn atoms(&self, property: Term, guesses: &Guesses, rich: bool) -> OrderedSet<Term> {
        let tests = || self.tests.iter().copied().filter(|test| rich || is_short(*test));
        let mut atoms = Atoms::default();
        atoms.add(guesses.on_words.iter().copied());
        atoms.add(self.locations.iter().copied());
        atoms.add(guesses.tallies.iter().copied());
        atoms.add(self.vars.iter().flat_map(|var| bits(*var)));
        atoms.add(tests().filter(|test| is_inequality(*test)));
        atoms.add(self.families.iter().flat_map(Family::constant_tests));
        let seen = guesses.tame.iter().flat_map(|(var, values)| values.iter().map(move |value| (*var, value.clone())));
        atoms.add(seen.map(|(var, value)| Term::var(var).equals(Term::number(value))));
        // Variables with few values are described well enough one at a time.
        let is_wild = |var: &Var| !guesses.tame.contains_key(var) && !is_control(*var);
        let related = self.relatives.iter().filter(|(left, right)| is_wild(left) || is_wild(right));
        atoms.add(related.map(|(left, right)| Term::var(*left).equals(Term::var(*right))));
        atoms.add(self.results.iter().copied());
        let ordered =
            self.relatives.iter().filter(|(left, right)| is_wild(left) && is_wild(right) && self.is_quantity(*left));
        let ordered = ordered.filter(|_| self.relatives.len() <= 100);
        atoms.add(ordered.flat_map(|(left, right)| comparisons(Term::var(*left), Term::var(*right))));
        let worth_pairing = |family: &&Family| {
            rich || family.members.len() <= 8
                || (family.ordered && family.members.len() <= 20 && family.members.iter().any(is_wild))
        };
        atoms.add(self.families.iter().filter(worth_pairing).flat_map(Family::pair_tests));
        atoms.add(tests().flat_map(|test| self.variants(test)));
        atoms.add(guesses.atoms.iter().copied());
        if self.numbers.len() <= if rich { 24 } else { 8 } {
            atoms.add(pairs(&self.numbers).flat_map(|(a, b)| comparisons(a, b)));
        }
        if rich {
            atoms.add(self.families.iter().flat_map(Family::offset_tests));
        }
        atoms.add(self.statements.iter().copied());
        atoms.0.extend(property.conjuncts().into_iter().map(Term::atom));
        atoms.0
    }

    pub fn covers(&self, formula: Term) -> bool {
        reads_only(formula, &self.vars)
    }

    /// Whether the model computes with the variable, or compares its size with another's.
    pub fn is_quantity(&self, var: Var) -> bool {
        self.quantities.contains(&var)
    }

    /// The test, and the other ways to compare its two sides.
    fn variants(&self, test: Term) -> Vec<Term> {
        match test.op() {
            Op::Compare(_, bound) if test.current_vars().iter().any(|var| self.is_quantity(*var)) => {
                comparisons(test.args()[0], Term::number(bound.clone())).to_vec()
            }
            _ => vec![test],
        }
    }

    /// The variables, differences and sums that may be bounded. A sum relates a count up with a count down.
    pub fn bounded_forms(&self) -> Vec<Term> {
        let mut forms: Vec<Term> = self.numbers.iter().map(|var| Term::var(*var)).collect();
        if self.numbers.len() <= 12 {
            forms.extend(pairs(&self.numbers).map(|(left, right)| left - right));
            forms.extend(
                pairs(&self.numbers).map(|(left, right)| left + right).filter(|sum| sum.sort() == Sort::Int).take(28),
            );
        } else {
            let ordered = self.families.iter().filter(|family| family.ordered);
            forms.extend(ordered.flat_map(|family| pairs(&family.members)).take(200).map(|(left, right)| left - right));
        }
        forms
    }
}

#[derive(Default)]
struct Atoms(OrderedSet<Term>);

impl Atoms {
    fn add(&mut self, source: impl Iterator<Item = Term>) {
        self.0.extend(source.filter(|atom| atom.as_bool().is_none()).take(MOST_PER_SOURCE).map(Term::atom));
    }
}

fn reads_only(formula: Term, vars: &OrderedSet<Var>) -> bool {
    formula.current_vars().is_subset(vars) && !formula.has_quantifier()
}

/// Whether `value` may be the variable, or what earlier statements have made of it, plus a constant.
fn counts(var: Var, value: Term) -> bool {
    let adds = |outcome: Term| matches!((outcome.op(), outcome.args()), (Op::Sum { .. }, [_]));
    let own = |outcome: Term| outcomes(outcome.args()[0]).any(|operand| operand == Term::var(var));
    var.sort() == Sort::Int && outcomes(value).filter(|outcome| adds(*outcome)).any(own)
}

/// The equations that hold after assignments with conditionals in them, for as long as what they read stays the same.
fn results(machine: &Machine, vars: &OrderedSet<Var>) -> OrderedSet<Term> {
    let mut inliner = machine.inliner();
    let updates = machine.system.step.commands().into_iter().flat_map(|(_, command)| &command.updates);
    let assigned = updates.filter(|update| vars.contains(&update.var) && update.var.sort().is_numeric());
    let assigned = assigned.filter_map(|update| Some((update.var, inliner.rewrite(update.value?))));
    let is_result = |(var, value): &(Var, Term)| *value.op() == Op::Ite && !value.current_vars().contains(var);
    assigned
        .take(MOST_PER_SOURCE)
        .filter(is_result)
        .map(|(var, value)| Term::var(var).equals(unprimed(value)))
        .collect()
}

/// Whether it has at most one conditional.
fn is_short(test: Term) -> bool {
    let mut conditionals = 0;
    Term::walk([test], |term| {
        conditionals += usize::from(*term.op() == Op::Ite);
        conditionals < 2
    });
    conditionals < 2
}

fn is_inequality(test: Term) -> bool {
    matches!(test.op(), Op::Compare(Relation::Less | Relation::AtMost, _))
}

fn bits(var: Var) -> impl Iterator<Item = Term> {
    let width = if let Sort::Bits(width) = var.sort() { width } else { 0 };
    (0..width).map(move |position| Term::var(var).bit(position))
}

fn locations(var: Var) -> Vec<Term> {
    let values = control_values(var);
    let needless = usize::from(values.len() <= 2);
    values.into_iter().skip(needless).map(|value| Term::var(var).equals(Term::constant(value))).collect()
}

/// Inputs that are independent of the rest of the state: nothing constrains them or reads them in advance.
fn loose_inputs(machine: &Machine) -> OrderedSet<Var> {
    let mut loose: OrderedSet<Var> = machine.system.with_role(Role::Input).collect();
    let of_one_state = machine.invariant.iter().chain(&machine.init).chain(machine.initial_values.values());
    let tying = of_one_state.map(|term| term.current_vars()).filter(|vars| vars.len() > 1).flatten();
    let mut tied: Set<Var> =
        tying.chain(machine.initial_values.values().flat_map(|term| term.current_vars())).collect();
    tied.extend(machine.read_ahead());
    loose.retain(|var| !tied.contains(var));
    loose
}

fn atoms_in(roots: impl Iterator<Item = Term>) -> OrderedSet<Term> {
    let mut atoms = OrderedSet::default();
    Term::walk(roots, |term| {
        let is_atom = match term.op() {
            Op::Eq => term.args()[0].sort() != Sort::Bool,
            op => matches!(op, Op::Compare(..) | Op::Select | Op::Bits(_)) && term.sort() == Sort::Bool,
        };
        atoms.extend(is_atom.then_some(term));
        !matches!(term.op(), Op::Forall(_))
    });
    atoms
}
