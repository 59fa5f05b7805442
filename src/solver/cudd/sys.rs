//! The part of CUDD 3.0 that we call. `yices2-sys` builds and links the library.

use std::ffi::{c_int, c_uint, c_void};

use yices2 as _;

#[repr(C)]
pub struct DdManager {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct DdNode {
    pub index: u32,
    pub references: u32,
    next: Edge,
    pub then: Edge,
    pub otherwise: Edge,
}

/// A pointer to a node whose lowest bit says that the function is complemented. Null is failure.
pub type Edge = *mut DdNode;
pub type Dd = *mut DdManager;

pub const CONSTANT_INDEX: u32 = i32::MAX as u32;
pub const REORDER_SIFT: c_int = 4;
pub const GROUP_FIXED: c_uint = 4;
pub const NO_ERROR: c_int = 0;
pub const TERMINATION: c_int = 5;

unsafe extern "C" {
    pub fn Cudd_Init(vars: c_uint, zdd_vars: c_uint, slots: c_uint, cache: c_uint, memory: usize) -> Dd;
    pub fn Cudd_Quit(dd: Dd);
    pub fn Cudd_SetMaxMemory(dd: Dd, bytes: usize) -> usize;
    pub fn Cudd_SetMaxCacheHard(dd: Dd, entries: c_uint);
    pub fn Cudd_SetMinHit(dd: Dd, percent: c_uint);
    pub fn Cudd_SetMaxGrowth(dd: Dd, growth: f64);
    pub fn Cudd_RegisterTerminationCallback(dd: Dd, stop: extern "C" fn(*const c_void) -> c_int, data: *const c_void);
    pub fn Cudd_RegisterOutOfMemoryCallback(dd: Dd, handler: extern "C" fn(usize)) -> *const c_void;
    pub fn Cudd_ReadErrorCode(dd: Dd) -> c_int;
    pub fn Cudd_EnableGarbageCollection(dd: Dd);
    pub fn Cudd_DisableGarbageCollection(dd: Dd);
    pub fn Cudd_AutodynEnable(dd: Dd, method: c_int);
    pub fn Cudd_AutodynDisable(dd: Dd);
    pub fn Cudd_SetNextReordering(dd: Dd, nodes: c_uint);
    pub fn Cudd_ReadReorderings(dd: Dd) -> c_uint;
    pub fn Cudd_MakeTreeNode(dd: Dd, first: c_uint, size: c_uint, kind: c_uint) -> *mut c_void;
    pub fn Cudd_ReadKeys(dd: Dd) -> c_uint;
    pub fn Cudd_ReadDead(dd: Dd) -> c_uint;
    pub fn Cudd_ReadCacheLookUps(dd: Dd) -> f64;
    pub fn Cudd_ReadSize(dd: Dd) -> c_int;
    pub fn Cudd_ReadPerm(dd: Dd, index: c_int) -> c_int;
    pub fn Cudd_ReadOne(dd: Dd) -> Edge;
    pub fn Cudd_bddNewVar(dd: Dd) -> Edge;
    pub fn Cudd_bddNewVarAtLevel(dd: Dd, level: c_int) -> Edge;
    pub fn Cudd_bddIthVar(dd: Dd, index: c_int) -> Edge;
    pub fn Cudd_IterDerefBdd(dd: Dd, f: Edge);
    pub fn Cudd_bddAnd(dd: Dd, f: Edge, g: Edge) -> Edge;
    pub fn Cudd_bddXor(dd: Dd, f: Edge, g: Edge) -> Edge;
    pub fn Cudd_bddIte(dd: Dd, f: Edge, g: Edge, h: Edge) -> Edge;
    pub fn Cudd_bddLeq(dd: Dd, f: Edge, g: Edge) -> c_int;
    pub fn Cudd_bddExistAbstract(dd: Dd, f: Edge, cube: Edge) -> Edge;
    pub fn Cudd_bddAndAbstract(dd: Dd, f: Edge, g: Edge, cube: Edge) -> Edge;
    pub fn Cudd_DagSize(f: Edge) -> c_int;
    pub fn Cudd_SupportIndices(dd: Dd, f: Edge, indices: *mut *mut c_int) -> c_int;
    pub fn cuddBddAndRecur(dd: Dd, f: Edge, g: Edge) -> Edge;
    pub fn cuddUniqueInter(dd: Dd, index: c_int, then: Edge, otherwise: Edge) -> Edge;
    pub fn cuddCacheLookup(dd: Dd, tag: usize, f: Edge, g: Edge, h: Edge) -> Edge;
    pub fn cuddCacheInsert(dd: Dd, tag: usize, f: Edge, g: Edge, h: Edge, result: Edge);
}

pub fn complement(edge: Edge) -> Edge {
    edge.map_addr(|address| address ^ 1)
}

pub fn regular(edge: Edge) -> Edge {
    edge.map_addr(|address| address & !1)
}

/// The variable at the top of a function.
///
/// # Safety
/// Here and below, the edge points to a node that has not been collected.
pub unsafe fn index(edge: Edge) -> u32 {
    unsafe { (*regular(edge)).index }
}

/// The cofactors of a function that is not constant: with its top variable false, and true.
pub unsafe fn branches(edge: Edge) -> [Edge; 2] {
    let node = unsafe { &*regular(edge) };
    [node.otherwise, node.then].map(|child| child.map_addr(|address| address ^ (edge.addr() & 1)))
}

pub unsafe fn retain(edge: Edge) {
    unsafe { (*regular(edge)).references += 1 }
}

/// Undoes `retain` but leaves the children alone, for a node that is about to be retained again.
pub unsafe fn lend(edge: Edge) {
    unsafe { (*regular(edge)).references -= 1 }
}
