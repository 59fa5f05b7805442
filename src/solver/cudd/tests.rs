//! The BDD operations against their definitions, and the limits on memory and time.

use super::{Bdd, Exhausted, Manager, Pair};

fn pairs(manager: &Manager, count: usize) -> Vec<Pair> {
    (0..count).map(|_| manager.new_pair(false).unwrap()).collect()
}

/// Says that two halves of the bits are equal, which is exponential in the order of creation.
fn halves_equal(manager: &Manager, pairs: &[Pair]) -> Bdd {
    let (upper, lower) = pairs.split_at(pairs.len() / 2);
    let differences = upper.iter().zip(lower).map(|(a, b)| &manager.current(*a) ^ &manager.current(*b));
    differences.fold(manager.constant(true), |all, difference| all.without(&difference))
}

fn random(rng: &mut fastrand::Rng, leaves: &[Bdd], depth: usize) -> Bdd {
    if depth == 0 {
        let leaf = &leaves[rng.usize(..leaves.len())];
        return if rng.bool() { leaf.clone() } else { !leaf };
    }
    let [condition, then, otherwise] = [(); 3].map(|()| random(rng, leaves, depth - 1));
    condition.ite(&then, &otherwise)
}

#[test]
fn relational_products_agree_with_their_definitions() {
    let mut rng = fastrand::Rng::with_seed(1);
    let manager = Manager::new(1 << 28, || false).unwrap();
    let pairs = pairs(&manager, 6);
    let current: Vec<Bdd> = pairs.iter().map(|pair| manager.current(*pair)).collect();
    for round in 0..400 {
        let moved: Vec<Pair> = pairs.iter().copied().filter(|_| rng.bool()).collect();
        let both = [current.clone(), moved.iter().map(|pair| manager.next(*pair)).collect()].concat();
        let (set, relation) = (random(&mut rng, &current, round % 3), random(&mut rng, &both, round % 4));
        let now = manager.cube(moved.clone(), |pair| manager.current(pair));
        let then = manager.cube(moved.clone(), |pair| manager.next(pair));
        let same = manager.cube(moved, |pair| !&(&manager.current(pair) ^ &manager.next(pair)));
        let image = set.and_exists(&relation, &now).and_exists(&same, &then);
        assert!(set.forward(&relation, &now).same_as(&image).unwrap());
        let conjoined = &set.and_exists(&same, &now) & &relation;
        assert!(set.backward(&relation, &then).same_as(&conjoined.exists(&then)).unwrap());
        assert!(set.backward(&relation, &(&now & &then)).same_as(&conjoined).unwrap());
    }
}

#[test]
fn a_bounded_conjunction_is_the_conjunction_exactly_if_that_fits() {
    let mut rng = fastrand::Rng::with_seed(2);
    let manager = Manager::new(1 << 28, || false).unwrap();
    let current: Vec<Bdd> = pairs(&manager, 10).iter().map(|pair| manager.current(*pair)).collect();
    for round in 0..400 {
        let (left, right) = (random(&mut rng, &current, round % 3), random(&mut rng, &current, round % 4));
        let limit = rng.usize(1..60);
        let (bounded, both) = (left.and_within(&right, limit), &left & &right);
        assert_eq!(bounded.map(|bounded| bounded.same_as(&both).unwrap()), (both.size() <= limit).then_some(true));
    }
}

#[test]
fn sifting_repairs_a_bad_order_and_counts_are_exact() {
    let manager = Manager::new(1 << 28, || false).unwrap();
    manager.sift_eagerly_from(0);
    let pairs = pairs(&manager, 48);
    assert_eq!(halves_equal(&manager, &pairs).count(&pairs).unwrap(), (1u64 << 24).into());
}

#[test]
fn a_full_memory_poisons_every_answer() {
    let manager = Manager::new(1 << 18, || false).unwrap();
    let pairs = pairs(&manager, 60);
    let small = manager.current(pairs[0]);
    assert_eq!(halves_equal(&manager, &pairs).is_empty(), Err(Exhausted::Memory));
    assert_eq!(small.implies(&small), Err(Exhausted::Memory));
}

#[test]
fn a_long_operation_is_stopped() {
    let stop = std::rc::Rc::new(std::cell::Cell::new(false));
    let polled = stop.clone();
    let manager = Manager::new(1 << 28, move || polled.get()).unwrap();
    let pairs = pairs(&manager, 60);
    stop.set(true);
    assert_eq!(halves_equal(&manager, &pairs).pick(), Err(Exhausted::Stopped));
}
