//! The variables that a term reads, now or in the next state, seen through definitions.

use std::rc::Rc;

use fixedbitset::FixedBitSet;

use crate::ir::{Command, Map, Op, OrderedMap, Role, System, Term, Variable};

/// Sets of positions in `System::variables`.
pub(super) struct Supports<'a> {
    system: &'a System,
    known: Map<Term, Rc<FixedBitSet>>,
    /// The supports of the comparisons met so far.
    pub atoms: Vec<Rc<FixedBitSet>>,
    /// The variables met as an index, each with the variables among which it selects.
    pub indexed: OrderedMap<usize, FixedBitSet>,
    /// The variables met other than in a comparison with a constant.
    pub computed_with: FixedBitSet,
}

impl<'a> Supports<'a> {
    pub fn new(system: &'a System) -> Self {
        Supports {
            system,
            known: Map::default(),
            atoms: Vec::new(),
            indexed: OrderedMap::default(),
            computed_with: FixedBitSet::new(),
        }
    }

    pub fn of(&mut self, term: Term) -> Rc<FixedBitSet> {
        if let Some(known) = self.known.get(&term) {
            return known.clone();
        }
        let support = match (term.op(), term.args()) {
            (Op::Var(var) | Op::Next(var), _) => match self.system.variables.get_full(var) {
                Some((_, _, Variable { role: Role::Defined(value), .. })) => self.of(*value),
                found => {
                    self.computed_with.extend(found.map(|(position, ..)| position));
                    Rc::new(found.map(|(position, ..)| position).into_iter().collect())
                }
            },
            (Op::Compare(..), [only]) if let Some(position) = self.input(*only) => {
                Rc::new([position].into_iter().collect())
            }
            (_, [only]) => self.of(*only),
            (_, args) => Rc::new(self.of_all(args.iter().copied())),
        };
        if matches!(term.op(), Op::Compare(..) | Op::Eq) {
            self.atoms.push(support.clone());
        }
        if let (Op::Ite, &[condition, then, _]) = (term.op(), term.args())
            && then.as_var().is_some()
            && let [index] = self.of(condition).ones().take(2).collect::<Vec<_>>()[..]
        {
            let element = self.of(then);
            self.indexed.entry(index).or_default().union_with(&element);
        }
        self.known.insert(term, support.clone());
        support
    }

    fn input(&self, term: Term) -> Option<usize> {
        let (Op::Var(var) | Op::Next(var)) = term.op() else { return None };
        self.system
            .variables
            .get_full(var)
            .filter(|(.., known)| known.role == Role::Input)
            .map(|(position, ..)| position)
    }

    pub fn of_all(&mut self, terms: impl IntoIterator<Item = Term>) -> FixedBitSet {
        let mut support = FixedBitSet::with_capacity(self.system.variables.len());
        terms.into_iter().for_each(|term| support.union_with(&self.of(term)));
        support
    }

    pub fn read_by(&mut self, command: &Command) -> FixedBitSet {
        self.of_all(command.terms())
    }
}
