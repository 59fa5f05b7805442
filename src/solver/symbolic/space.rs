//! The BDD variables of a system's variables, and the BDDs of terms over them.

use std::cell::RefCell;
use std::rc::Rc;

use crate::ir::{Map, OrderedMap, System, Term, Value, Var};
use crate::solver::bits::{Algebra, Bits, Blaster, Domain};
use crate::solver::cudd::{Bdd, Exhausted, Manager, Pair};

impl Algebra for Manager {
    type Bit = Bdd;

    fn constant(&self, truth: bool) -> Bdd {
        Manager::constant(self, truth)
    }

    fn as_constant(&self, bit: &Bdd) -> Option<bool> {
        bit.as_constant()
    }

    fn not(&self, bit: &Bdd) -> Bdd {
        !bit
    }

    fn and(&self, left: &Bdd, right: &Bdd) -> Bdd {
        left & right
    }

    fn xor(&self, left: &Bdd, right: &Bdd) -> Bdd {
        left ^ right
    }

    fn ite(&self, condition: &Bdd, then: &Bdd, otherwise: &Bdd) -> Bdd {
        condition.ite(then, otherwise)
    }
}

/// Shared by a system and its products with observers, whose variables join as they come.
pub struct Space {
    pub(super) manager: Manager,
    blaster: RefCell<Blaster<Manager>>,
    slots: RefCell<Map<Var, Rc<Slot>>>,
}

pub(super) struct Slot {
    pub domain: Domain,
    /// Least significant first.
    pub pairs: Vec<Pair>,
}

impl Space {
    /// `order` lists bits from the top, and has either all the bits of a variable or none.
    pub(super) fn new(
        manager: Manager,
        domains: &OrderedMap<Var, Domain>,
        order: &[(Var, usize)],
    ) -> Result<Space, Exhausted> {
        let mut pairs = OrderedMap::<Var, Vec<Pair>>::default();
        for ((var, _), pair) in order.iter().zip(manager.new_pairs(order.len(), false)?) {
            pairs.entry(*var).or_default().insert(0, pair);
        }
        let space = Space { blaster: RefCell::new(Blaster::new(manager.clone())), manager, slots: RefCell::default() };
        pairs.into_iter().for_each(|(var, pairs)| space.add(var, Slot { domain: domains[&var].clone(), pairs }));
        Ok(space)
    }

    fn add(&self, var: Var, slot: Slot) {
        let mut blaster = self.blaster.borrow_mut();
        blaster.bind(Term::var(var), slot.domain.spelt_by(self.row(&slot, false)));
        if !var.is_rigid() {
            blaster.bind(Term::next(var), slot.domain.spelt_by(self.row(&slot, true)));
        }
        self.slots.borrow_mut().insert(var, Rc::new(slot));
    }

    /// Gives a variable bits at the top or the bottom of the order, unless it has some.
    pub(super) fn declare(&self, var: Var, domain: &Domain, on_top: bool) -> Result<(), Exhausted> {
        if !self.slots.borrow().contains_key(&var) {
            let mut pairs =
                (0..domain.width()).map(|_| self.manager.new_pair(on_top)).collect::<Result<Vec<_>, _>>()?;
            if !on_top {
                pairs.reverse();
            }
            self.add(var, Slot { domain: domain.clone(), pairs });
        }
        Ok(())
    }

    /// From now on, terms read this value for the variable.
    pub(super) fn fix(&self, var: Var, value: &Value) {
        for term in [Term::var(var), Term::next(var)] {
            self.blaster.borrow_mut().bind(term, Bits::constant(&self.manager, value));
        }
    }

    pub(super) fn define_all(&self, system: &System) {
        system.definitions().for_each(|(var, value)| self.blaster.borrow_mut().define(var, value));
    }

    pub fn manager(&self) -> &Manager {
        &self.manager
    }

    /// The BDD of a formula with no temporal operator. It is garbage where a variable's bits spell no value.
    pub fn formula(&self, formula: Term) -> Bdd {
        self.blaster.borrow_mut().formula(formula)
    }

    pub(super) fn equal(&self, left: Term, right: Term) -> Bdd {
        self.blaster.borrow_mut().equal(left, right)
    }

    /// Frees the BDDs of subterms, which would otherwise have a say in sifting.
    pub fn forget_terms(&self) {
        self.blaster.borrow_mut().forget();
    }

    pub(super) fn slot(&self, var: Var) -> Rc<Slot> {
        self.slots.borrow()[&var].clone()
    }

    /// The bits of those of the variables that have any.
    pub(super) fn pairs(&self, vars: impl IntoIterator<Item = Var>) -> Vec<Pair> {
        let slots = self.slots.borrow();
        vars.into_iter().filter_map(|var| slots.get(&var)).flat_map(|slot| &slot.pairs).copied().collect()
    }

    pub(super) fn row(&self, slot: &Slot, next: bool) -> Vec<Bdd> {
        slot.pairs
            .iter()
            .map(|pair| if next { self.manager.next(*pair) } else { self.manager.current(*pair) })
            .collect()
    }

    /// Says that the variable's bits, or their next values, spell a value.
    pub(super) fn well_spelt(&self, var: Var, next: bool) -> Bdd {
        let slot = self.slot(var);
        slot.domain.admits(&self.manager, &self.row(&slot, next))
    }

    /// Says that the bits keep their values.
    pub(super) fn unchanged(&self, pairs: impl IntoIterator<Item = Pair>) -> Bdd {
        self.manager.cube(pairs, |pair| !&(&self.manager.current(pair) ^ &self.manager.next(pair)))
    }

    pub(super) fn current_cube(&self, pairs: impl IntoIterator<Item = Pair>) -> Bdd {
        self.manager.cube(pairs, |pair| self.manager.current(pair))
    }

    /// A variable's value in a solution from `Bdd::pick`.
    pub(super) fn value(&self, var: Var, solution: &[bool]) -> Value {
        let slot = self.slot(var);
        slot.domain.value(slot.pairs.iter().map(|pair| solution[pair.id()]))
    }
}
