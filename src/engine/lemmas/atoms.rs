//! The atoms of which lemmas are made, as far as the text of a model suggests them.
//!
//! Their order is a ranking: of two lemmas that would both do, the one with earlier atoms is tried.

use petgraph::unionfind::UnionFind;

use super::numeric::Guesses;
use super::words::words;
use crate::engine::Goal;
use crate::engine::cone::{Cone, is_control};
use crate::engine::forms::{plain_tests, unprimed};
use crate::ir::{Linear, Number, Op, OrderedMap, OrderedSet, Relation, Role, Set, Sort, Term, Var};
use crate::transform::Machine;

/// Bounds each source of atoms, which could be quadratic in the size of the model.
const MOST_PER_SOURCE: usize = 1500;
const MOST_CONSTANTS: usize = 12;

pub(super) struct Vocabulary {
    /// The state variables in the cone, those that the source names first.
    pub vars: OrderedSet<Var>,
    /// Each says where control is: a Boolean variable, or a finite variable's having some value.
    pub locations: Vec<Term>,
    /// The numeric variables that are not control state.
    pub numbers: Vec<Var>,
    pub words: Vec<Term>,
    pub constants: OrderedSet<Number>,
    /// The property's parts, the hints, and the Boolean definitions.
    statements: Vec<Term>,
    /// The atoms of guards and assignments, read in one state.
    tests: OrderedSet<Term>,
    families: Vec<Family>,
    quantities: Set<Var>,
    /// Pairs of variables that may hold the same datum.
    relatives: OrderedSet<(Var, Var)>,
}

/// Variables that the model compares with or assigns to one another.
#[derive(Default)]
struct Family {
    members: Vec<Var>,
    constants: OrderedSet<Number>,
    /// What the model adds to members, symbolic constants included.
    offsets: OrderedSet<Term>,
    /// Whether the order of their values matters, and not just equality.
    ordered: bool,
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
        let in_cone = |term: &Term| term.current_vars().is_subset(&vars) && !term.has_quantifier();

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

        let mut families = families(&vars, &atoms);
        families.iter_mut().for_each(|family| family.members.retain(|var| !loose.contains(var)));
        let constants = families.iter().flat_map(|family| &family.constants).cloned().collect();
        let is_input = |var: &Var| machine.system.variables[var].role == Role::Input;
        let (inputs, others): (Vec<Var>, Vec<Var>) =
            vars.iter().filter(|var| !loose.contains(*var)).partition(|var| is_input(var));
        let locations = others.iter().chain(&inputs).flat_map(|var| locations(*var)).collect();
        let numbers = others.into_iter().chain(inputs).filter(|var| var.sort().is_numeric() && !is_control(*var));
        let quantities =
            families.iter().filter(|family| family.ordered).flat_map(|family| family.members.clone()).collect();
        Vocabulary {
            quantities,
            relatives: relatives(&sources),
            numbers: numbers.collect(),
            words: words(&machine.system, &(&vars - &loose)),
            vars,
            locations,
            constants,
            statements,
            tests,
            families,
        }
    }

    /// The atoms, with those guessed from samples. `rich` adds the ones that are many and seldom needed.
    pub fn atoms(&self, property: Term, guesses: &Guesses, rich: bool) -> OrderedSet<Term> {
        let tests = || self.tests.iter().copied().filter(|test| rich || is_short(*test));
        let mut atoms = Atoms::default();
        atoms.add(guesses.on_words.iter().copied());
        atoms.add(self.locations.iter().copied());
        atoms.add(self.vars.iter().flat_map(|var| bits(*var)));
        atoms.add(tests().filter(|test| is_inequality(*test)));
        atoms.add(self.families.iter().flat_map(Family::constant_tests));
        let seen = guesses.tame.iter().flat_map(|(var, values)| values.iter().map(move |value| (*var, value.clone())));
        atoms.add(seen.map(|(var, value)| Term::var(var).equals(Term::number(value))));
        // Variables with few values are described well enough one at a time.
        let is_wild = |var: &Var| !guesses.tame.contains_key(var) && !is_control(*var);
        let related = self.relatives.iter().filter(|(left, right)| is_wild(left) || is_wild(right));
        atoms.add(related.map(|(left, right)| Term::var(*left).equals(Term::var(*right))));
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

impl Family {
    fn relate(&self, left: Term, right: Term) -> Vec<Term> {
        if self.ordered { comparisons(left, right).to_vec() } else { vec![left.equals(right)] }
    }

    fn constant_tests(&self) -> impl Iterator<Item = Term> {
        self.members.iter().flat_map(move |var| {
            let constants = self.constants.iter().filter(|constant| var.range().contains(constant));
            constants.take(MOST_CONSTANTS).flat_map(|c| self.relate(Term::var(*var), Term::number(c.clone())))
        })
    }

    fn pair_tests(&self) -> impl Iterator<Item = Term> {
        pairs(&self.members).flat_map(|(left, right)| self.relate(left, right))
    }

    fn offset_tests(&self) -> impl Iterator<Item = Term> {
        self.offsets.iter().take(MOST_CONSTANTS).flat_map(move |offset| {
            let both_ways = pairs(&self.members).flat_map(|(left, right)| [(left, right), (right, left)]);
            let moving = both_ways.filter(|(left, right)| left.has_current() && right.has_current());
            moving.flat_map(|(left, right)| comparisons(left, right + *offset))
        })
    }
}

pub(super) fn comparisons(left: Term, right: Term) -> [Term; 3] {
    [left.at_most(right), left.less_than(right), left.equals(right)]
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

/// Pairs of near neighbours come first, so that a prefix is spread over all the variables.
fn pairs(vars: &[Var]) -> impl Iterator<Item = (Term, Term)> {
    (1..vars.len()).flat_map(move |gap| vars.iter().zip(&vars[gap..]).map(|(a, b)| (Term::var(*a), Term::var(*b))))
}

fn bits(var: Var) -> impl Iterator<Item = Term> {
    let width = if let Sort::Bits(width) = var.sort() { width } else { 0 };
    (0..width).map(move |position| Term::var(var).bit(position))
}

fn locations(var: Var) -> Vec<Term> {
    let values = is_control(var).then(|| var.values(usize::MAX)).flatten().unwrap_or_default();
    let needless = usize::from(values.len() <= 2);
    values.into_iter().skip(needless).map(|value| Term::var(var).equals(Term::constant(value))).collect()
}

/// The branches of a conditional.
fn outcomes(value: Term) -> impl Iterator<Item = Term> {
    let (mut found, mut pending) = (OrderedSet::default(), vec![value]);
    while let Some(term) = pending.pop() {
        if found.insert(term) && *term.op() == Op::Ite {
            pending.extend(&term.args()[1..]);
        }
    }
    found.into_iter().filter(|term| *term.op() != Op::Ite && term.sort() != Sort::Bool)
}

/// The variables of a sum, or the one variable that a term is.
fn summands(term: Term) -> Vec<Var> {
    let parts = if matches!(term.op(), Op::Sum { .. }) { term.args() } else { std::slice::from_ref(&term) };
    parts
        .iter()
        .filter_map(|part| if let Op::Var(var) | Op::Next(var) = part.op() { Some(*var) } else { None })
        .collect()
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

/// Each variable with those whose values reach it in a few assignments, and with those that copy what it copies.
fn relatives(sources: &OrderedMap<Var, OrderedSet<Var>>) -> OrderedSet<(Var, Var)> {
    const HOPS: usize = 2;
    let mut pairs = OrderedSet::default();
    let mut copies = OrderedMap::<Var, Vec<Var>>::default();
    for (var, direct) in sources {
        let mut reaching = direct.clone();
        for _ in 1..HOPS {
            reaching.extend(
                reaching.iter().filter_map(|source| sources.get(source)).flatten().copied().collect::<Vec<_>>(),
            );
        }
        pairs.extend(reaching.into_iter().map(|source| (source, *var)));
        direct.iter().for_each(|source| copies.entry(*source).or_default().push(*var));
    }
    for siblings in copies.values().filter(|siblings| siblings.len() <= 8) {
        pairs.extend(siblings.iter().flat_map(|left| siblings.iter().map(move |right| (*left, *right))));
    }
    let compatible = |left: Sort, right: Sort| left == right || (left.is_numeric() && right.is_numeric());
    pairs.retain(|(left, right)| left != right && compatible(left.sort(), right.sort()));
    pairs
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

/// What one atom says of the variables whose values flow into it.
#[derive(Default)]
struct Usage {
    /// Positions in the vocabulary's variables.
    members: Vec<usize>,
    constants: Vec<Number>,
    offset: Option<Term>,
    ordered: bool,
}

impl Usage {
    fn of(atom: Term, vars: &OrderedSet<Var>) -> Usage {
        let mut usage = Usage::default();
        let mut operands = atom.args().to_vec();
        if let Op::Compare(relation, bound) = atom.op() {
            let form = Linear::from(atom.args()[0]);
            operands = form.monomials().iter().map(|(term, _)| *term).collect();
            let symbolic = form.monomials().iter().filter(|(term, _)| !term.has_current() && !term.has_next());
            let offset = Linear::sum(symbolic.cloned(), -bound).to_term();
            match operands.len() {
                1 => usage.constants.push(bound.clone()),
                count => {
                    usage.ordered = *relation != Relation::Equal || count > 2 || !bound.is_zero();
                    usage.offset = Some(offset).filter(|offset| *offset != Term::number(0));
                }
            }
        }
        for outcome in operands.into_iter().flat_map(outcomes) {
            usage.constants.extend(outcome.as_number().cloned());
            usage.ordered |= matches!(outcome.op(), Op::Sum { .. });
            usage.members.extend(summands(outcome).iter().filter_map(|var| vars.get_index_of(var)));
        }
        usage
    }
}

fn families(vars: &OrderedSet<Var>, atoms: &OrderedSet<Term>) -> Vec<Family> {
    let usages =
        atoms.iter().filter(|atom| matches!(atom.op(), Op::Eq | Op::Compare(..))).map(|atom| Usage::of(*atom, vars));
    let usages: Vec<Usage> = usages.filter(|usage| !usage.members.is_empty()).collect();
    let mut related = UnionFind::new(vars.len());
    for pair in usages.iter().flat_map(|usage| usage.members.windows(2)) {
        related.union(pair[0], pair[1]);
    }
    let mut families = OrderedMap::<usize, Family>::default();
    for (at, var) in vars.iter().enumerate() {
        families.entry(related.find(at)).or_default().members.push(*var);
    }
    for usage in usages {
        let family = &mut families[&related.find(usage.members[0])];
        family.constants.extend(usage.constants);
        family.offsets.extend(usage.offset);
        family.ordered |= usage.ordered;
    }
    families.into_values().collect()
}
