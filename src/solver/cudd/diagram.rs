//! A Boolean function, which owns one reference to its node.

use std::ops::{BitAnd, BitOr, BitXor, Not};
use std::ptr::null_mut;
use std::rc::Rc;

use super::sys::{self, Dd, Edge};
use super::{Exhausted, Manager, Pair};

pub struct Bdd {
    /// Null if poisoned.
    edge: Edge,
    manager: Manager,
}

impl Bdd {
    pub(super) fn adopt(manager: &Manager, edge: Edge) -> Bdd {
        if edge.is_null() {
            manager.0.fail();
        } else {
            // SAFETY: CUDD has just returned the node, or another diagram holds it.
            unsafe { sys::retain(edge) };
        }
        Bdd { edge, manager: manager.clone() }
    }

    pub fn manager(&self) -> &Manager {
        &self.manager
    }

    /// The edge, which is not null, as long as nothing has failed: CUDD's tables may be damaged after that.
    pub(super) fn edge(&self) -> Result<Edge, Exhausted> {
        self.manager.0.failure.get().map_or(Ok(self.edge), Err)
    }

    /// Calls `operation` on the edges of this diagram and the others, unless something has failed.
    pub(super) fn apply<const N: usize>(
        &self,
        others: [&Bdd; N],
        operation: impl FnOnce(Dd, Edge, [Edge; N]) -> Edge,
    ) -> Bdd {
        assert!(others.iter().all(|other| Rc::ptr_eq(&other.manager.0, &self.manager.0)), "diagrams of two managers");
        let result = self.edge().map(|own| operation(self.manager.0.dd, own, others.map(|other| other.edge)));
        Bdd::adopt(&self.manager, result.unwrap_or(null_mut()))
    }

    pub fn ite(&self, then: &Bdd, otherwise: &Bdd) -> Bdd {
        // SAFETY: here and below, `apply` passes live nodes of the manager.
        self.apply([then, otherwise], |dd, f, [g, h]| unsafe { sys::Cudd_bddIte(dd, f, g, h) })
    }

    pub fn without(&self, other: &Bdd) -> Bdd {
        self & &!other
    }

    /// Quantifies the variables of `cube`, a conjunction of positive literals.
    pub fn exists(&self, cube: &Bdd) -> Bdd {
        self.apply([cube], |dd, f, [cube]| unsafe { sys::Cudd_bddExistAbstract(dd, f, cube) })
    }

    pub fn and_exists(&self, other: &Bdd, cube: &Bdd) -> Bdd {
        self.apply([other, cube], |dd, f, [g, cube]| unsafe { sys::Cudd_bddAndAbstract(dd, f, g, cube) })
    }

    /// For shortcuts only: a poisoned diagram is no constant.
    pub fn as_constant(&self) -> Option<bool> {
        (sys::regular(self.edge) == self.manager.0.one).then_some(self.edge == self.manager.0.one)
    }

    pub fn is_empty(&self) -> Result<bool, Exhausted> {
        self.edge().map(|_| self.as_constant() == Some(false))
    }

    pub fn same_as(&self, other: &Bdd) -> Result<bool, Exhausted> {
        Ok(self.edge()? == other.edge()?)
    }

    pub fn implies(&self, other: &Bdd) -> Result<bool, Exhausted> {
        let mut implied = false;
        let own = self.apply([other], |dd, f, [g]| {
            implied = unsafe { sys::Cudd_bddLeq(dd, f, g) } == 1;
            f
        });
        own.edge().map(|_| implied)
    }

    pub fn meets(&self, other: &Bdd) -> Result<bool, Exhausted> {
        Ok(!self.implies(&!other)?)
    }

    /// The number of nodes; zero if poisoned.
    pub fn size(&self) -> usize {
        // SAFETY: the node is live.
        self.edge().map_or(0, |edge| unsafe { sys::Cudd_DagSize(edge) } as usize)
    }

    /// The variables that the function depends on: each one's pair, and whether it is the next value.
    pub fn support(&self) -> Result<Vec<(Pair, bool)>, Exhausted> {
        let mut indices = null_mut();
        // SAFETY: CUDD allocates `count` indices with `malloc`, or none.
        unsafe {
            let count = sys::Cudd_SupportIndices(self.manager.0.dd, self.edge()?, &raw mut indices);
            let count = usize::try_from(count).map_err(|_| self.manager.0.fail())?;
            let support = (0..count).map(|at| *indices.add(at) as u32).map(|index| (Pair(index / 2), index % 2 == 1));
            let support = support.collect();
            libc::free(indices.cast());
            Ok(support)
        }
    }

    /// The pairs of those variables, each once.
    pub fn pairs(&self) -> Result<Vec<Pair>, Exhausted> {
        let mut pairs: Vec<Pair> = self.support()?.into_iter().map(|(pair, _)| pair).collect();
        pairs.dedup();
        Ok(pairs)
    }
}

impl Clone for Bdd {
    fn clone(&self) -> Bdd {
        Bdd::adopt(&self.manager, self.edge)
    }
}

impl Drop for Bdd {
    fn drop(&mut self) {
        if let Ok(edge) = self.edge() {
            // SAFETY: this diagram owns a reference.
            unsafe { sys::Cudd_IterDerefBdd(self.manager.0.dd, edge) }
        }
    }
}

impl Not for &Bdd {
    type Output = Bdd;
    fn not(self) -> Bdd {
        self.apply([], |_, f, []| sys::complement(f))
    }
}

impl BitAnd for &Bdd {
    type Output = Bdd;
    fn bitand(self, other: &Bdd) -> Bdd {
        self.apply([other], |dd, f, [g]| unsafe { sys::Cudd_bddAnd(dd, f, g) })
    }
}

impl BitOr for &Bdd {
    type Output = Bdd;
    fn bitor(self, other: &Bdd) -> Bdd {
        !&(&!self & &!other)
    }
}

impl BitXor for &Bdd {
    type Output = Bdd;
    fn bitxor(self, other: &Bdd) -> Bdd {
        self.apply([other], |dd, f, [g]| unsafe { sys::Cudd_bddXor(dd, f, g) })
    }
}
