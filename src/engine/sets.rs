//! Two loops over sets that many engines need. Both keep the order of the items, which steers the searches.

use std::hash::Hash;

use crate::ir::OrderedSet;

/// The roots, followed by all that they lead to, nearest first.
pub fn closure<'a, T: Copy + Eq + Hash + 'a>(
    roots: impl IntoIterator<Item = T>,
    successors: impl Fn(T) -> &'a [T],
) -> OrderedSet<T> {
    let mut reached = OrderedSet::from_iter(roots);
    let mut position = 0;
    while let Some(&item) = reached.get_index(position) {
        reached.extend(successors(item).iter().copied());
        position += 1;
    }
    reached
}

/// Drops, from the last to the first, each item that is needless beside the others that are left.
/// After an error the item in question is gone too.
pub fn prune<T, E>(items: &mut Vec<T>, mut is_needless: impl FnMut(&T, &[T]) -> Result<bool, E>) -> Result<(), E> {
    for position in (0..items.len()).rev() {
        let item = items.remove(position);
        if !is_needless(&item, items)? {
            items.insert(position, item);
        }
    }
    Ok(())
}
