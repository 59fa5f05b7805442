//! Reading a diagram node by node: one solution, and the exact number of them.

use std::ops::{Shl, Shr};

use num_bigint::BigUint;
use num_traits::Unsigned;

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
        let (edge, one) = (self.edge()?, self.manager().0.one);
        Ok(if pairs.len() < 127 { count::<u128>(edge, one, pairs.len()).into() } else { count(edge, one, pairs.len()) })
    }
}

/// Counts over all of the variables, so a node has the mean of its children's counts.
fn count<N: Unsigned + Clone + Shl<usize, Output = N> + Shr<usize, Output = N>>(
    edge: Edge,
    one: Edge,
    variables: usize,
) -> N {
    fn below<N: Unsigned + Clone + Shr<usize, Output = N>>(edge: Edge, known: &mut Map<Edge, N>) -> N {
        known.get(&edge).cloned().unwrap_or_else(|| {
            // SAFETY: both constants are known, and the diagram keeps its nodes alive.
            let [low, high] = unsafe { sys::branches(edge) };
            let count = (below(low, known) + below(high, known)) >> 1;
            known.insert(edge, count.clone());
            count
        })
    }
    below(edge, &mut Map::from_iter([(one, N::one() << variables), (sys::complement(one), N::zero())]))
}
