//! The relational product, which conjoins, quantifies and moves between a bit and its next value in one pass.
//!
//! CUDD would take two, and the second would rebuild the whole set. Here the recursion ends below the last
//! variable that the relation touches, so a step of one process leaves the rest of the diagram alone.

use std::ptr::null_mut;

use super::Bdd;
use super::sys::{self, Dd, Edge, complement};

impl Bdd {
    /// Conjoins `relation`, quantifies the current variables in `cube`, and renames each next variable to its
    /// current one, which must be in `cube`.
    pub fn forward(&self, relation: &Bdd, cube: &Bdd) -> Bdd {
        self.product::<true>(relation, cube)
    }

    /// Renames to its next value each variable of this set whose next value is in `moved`, conjoins `relation`,
    /// and quantifies those next values unless the current variable is in `moved` too.
    pub fn backward(&self, relation: &Bdd, moved: &Bdd) -> Bdd {
        self.product::<false>(relation, moved)
    }

    /// The conjunction, unless it has more than `limit` nodes. CUDD's own version notices that far too late.
    pub fn and_within(&self, other: &Bdd, limit: usize) -> Option<Bdd> {
        let (one, mut too_large) = (self.manager().0.one, false);
        // SAFETY: here and below, `apply` passes live nodes.
        let both = self.apply([other], |dd, left, [right]| unsafe {
            despite_sifting(dd, || {
                let mut allowance = limit + 1;
                let both = Product::<true> { dd, one }.and(left, right, &mut allowance);
                too_large = both.is_none() && allowance == 0;
                if too_large { Some(left) } else { both }
            })
        });
        (!too_large && both.size() <= limit).then_some(both)
    }

    fn product<const FORWARD: bool>(&self, relation: &Bdd, cube: &Bdd) -> Bdd {
        let one = self.manager().0.one;
        self.apply([relation, cube], |dd, set, [relation, cube]| unsafe {
            despite_sifting(dd, || Product::<FORWARD> { dd, one }.of(set, relation, cube))
        })
    }
}

/// No result and no error means that CUDD sifted, and asks for another try.
unsafe fn despite_sifting(dd: Dd, mut operation: impl FnMut() -> Option<Edge>) -> Edge {
    loop {
        let siftings = unsafe { sys::Cudd_ReadReorderings(dd) };
        let result = operation();
        let sifted =
            unsafe { sys::Cudd_ReadReorderings(dd) != siftings && sys::Cudd_ReadErrorCode(dd) == sys::NO_ERROR };
        if result.is_some() || !sifted {
            return result.unwrap_or(null_mut());
        }
    }
}

/// All methods follow CUDD's convention: arguments are held by the caller, and a result is held by nobody yet.
#[derive(Clone, Copy)]
struct Product<const FORWARD: bool> {
    dd: Dd,
    one: Edge,
}

/// An intermediate result, kept from collection.
struct Held(Dd, Edge);

impl Held {
    unsafe fn new(dd: Dd, edge: Edge) -> Held {
        unsafe { sys::retain(edge) };
        Held(dd, edge)
    }

    /// Lets go of a node that is the result, or a child of it.
    unsafe fn pass_on(self) -> Edge {
        let edge = std::mem::ManuallyDrop::new(self).1;
        unsafe { sys::lend(edge) };
        edge
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: `new` took a reference.
        unsafe { sys::Cudd_IterDerefBdd(self.0, self.1) }
    }
}

impl<const FORWARD: bool> Product<FORWARD> {
    /// Tags in CUDD's cache, of two operations that we never call.
    const TAG: usize = if FORWARD { 0x26 } else { 0x2a };

    unsafe fn level(self, edge: Edge) -> i32 {
        let index = unsafe { sys::index(edge) };
        if index == sys::CONSTANT_INDEX { i32::MAX } else { unsafe { sys::Cudd_ReadPerm(self.dd, index as i32) } }
    }

    unsafe fn of(self, set: Edge, relation: Edge, mut cube: Edge) -> Option<Edge> {
        let zero = complement(self.one);
        if set == zero || relation == zero {
            return Some(zero);
        }
        if set == self.one && relation == self.one {
            return Some(self.one);
        }
        unsafe {
            let (mut set_level, relation_level) = (self.level(set), self.level(relation));
            let pair_level = set_level.min(relation_level) & !1;
            let mut cube_level = self.level(cube);
            while cube_level < pair_level {
                cube = (*cube).then;
                cube_level = self.level(cube);
            }
            if cube == self.one {
                return Some(sys::cuddBddAndRecur(self.dd, set, relation)).filter(|edge| !edge.is_null());
            }
            let known = sys::cuddCacheLookup(self.dd, Self::TAG, set, relation, cube);
            if !known.is_null() {
                return Some(known);
            }
            if !FORWARD && set_level == pair_level && cube_level <= pair_level + 1 {
                set_level += 1;
            }
            let top = set_level.min(relation_level);
            let sets = if set_level == top { sys::branches(set) } else { [set; 2] };
            let relations = if relation_level == top { sys::branches(relation) } else { [relation; 2] };
            let index = sys::index(if set_level == top { set } else { relation }) & !1;
            let is_next = top != pair_level;
            let quantified = cube_level == top && is_next != FORWARD;

            let low = Held::new(self.dd, self.of(sets[0], relations[0], cube)?);
            let result = if quantified && low.1 == self.one {
                self.one
            } else {
                let high = Held::new(self.dd, self.of(sets[1], relations[1], cube)?);
                if quantified {
                    self.either(low, high)?
                } else {
                    self.node(index + u32::from(is_next && !FORWARD), low, high)?
                }
            };
            sys::cuddCacheInsert(self.dd, Self::TAG, set, relation, cube, result);
            Some(result)
        }
    }

    /// Gives up when the `allowance` of new nodes is used up. It is cached as a product with an empty cube, which `of`
    /// never stores.
    unsafe fn and(self, left: Edge, right: Edge, allowance: &mut usize) -> Option<Edge> {
        let (zero, left, right) = (complement(self.one), left.min(right), left.max(right));
        if left == zero || right == zero || left == complement(right) {
            return Some(zero);
        }
        if left == self.one || right == self.one || left == right {
            return Some(if left == self.one { right } else { left });
        }
        unsafe {
            let known = sys::cuddCacheLookup(self.dd, Self::TAG, left, right, self.one);
            if !known.is_null() {
                return Some(known);
            }
            let upper = if self.level(left) <= self.level(right) { left } else { right };
            let index = sys::index(upper);
            let [lefts, rights] =
                [left, right].map(|edge| if sys::index(edge) == index { sys::branches(edge) } else { [edge; 2] });
            let low = Held::new(self.dd, self.and(lefts[0], rights[0], allowance)?);
            let high = Held::new(self.dd, self.and(lefts[1], rights[1], allowance)?);
            // Each node made is part of the result. Giving up before the next leaves none without an owner.
            if *allowance == 0 {
                return None;
            }
            let makes_node = low.1 != high.1;
            let result = self.node(index, low, high)?;
            *allowance -= usize::from(makes_node && (*sys::regular(result)).references == 0);
            sys::cuddCacheInsert(self.dd, Self::TAG, left, right, self.one, result);
            Some(result)
        }
    }

    unsafe fn either(self, low: Held, high: Held) -> Option<Edge> {
        unsafe {
            let neither = sys::cuddBddAndRecur(self.dd, complement(low.1), complement(high.1));
            let result = (!neither.is_null()).then(|| Held::new(self.dd, complement(neither)))?;
            drop((low, high));
            Some(result.pass_on())
        }
    }

    unsafe fn node(self, index: u32, low: Held, high: Held) -> Option<Edge> {
        // CUDD wants a regular edge on the true side.
        let flip = |edge: Edge| edge.map_addr(|address| address ^ (high.1.addr() & 1));
        unsafe {
            let result = if low.1 == high.1 {
                low.1
            } else {
                let node = sys::cuddUniqueInter(self.dd, index as i32, flip(high.1), flip(low.1));
                (!node.is_null()).then(|| flip(node))?
            };
            low.pass_on();
            high.pass_on();
            Some(result)
        }
    }
}
