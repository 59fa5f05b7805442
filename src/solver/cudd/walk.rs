//! Reading a diagram node by node: one solution, and the exact number of them.

use num_bigint::BigUint;

use super::sys::{self, Edge};
use super::{Bdd, Exhausted, Pair};
use crate::ir::Map;

impl Bdd {
    /// The least solution of a function of current variables, as a value for each pair by its id.
    pub fn pick(&self) -> Result<Option<Vec<bool>>, Exhausted> {
        let one = self.manager().0.one;
        let mut values = vec![false; self.manager().pair_count()];
        let mut edge = self.edge()?;
        while sys::regular(edge) != one {
            // SAFETY: the node is not a constant, and this diagram keeps it alive.
            let (index, branches) = unsafe { (sys::index(edge), sys::branches(edge)) };
            let value = branches[0] == sys::complement(one);
            values[index as usize / 2] = value;
            edge = branches[usize::from(value)];
        }
        Ok((edge == one).then_some(values))
    }

    /// The number of solutions of a function that depends only on the current variables of `pairs`.
    pub fn count(&self, pairs: &[Pair]) -> Result<BigUint, Exhausted> {
        /// Counts over all of the variables, so a node has the mean of its children's counts.
        fn count(edge: Edge, known: &mut Map<Edge, BigUint>) {
            if !known.contains_key(&edge) {
                // SAFETY: both constants are known, and the diagram keeps its nodes alive.
                let [low, high] = unsafe { sys::branches(edge) };
                count(low, known);
                count(high, known);
                known.insert(edge, (&known[&low] + &known[&high]) >> 1);
            }
        }
        let (edge, one) = (self.edge()?, self.manager().0.one);
        let mut known =
            Map::from_iter([(one, BigUint::from(1u8) << pairs.len()), (sys::complement(one), BigUint::ZERO)]);
        count(edge, &mut known);
        Ok(known[&edge].clone())
    }
}
