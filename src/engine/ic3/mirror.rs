//! Carries a lemma over to the other elements of arrays, wherever the solver confirms it.

use super::cube::Cube;
use super::frames::{Blocked, Frames};

use super::symmetry::guess_symmetries;
use crate::ir::{Rewriter, Set, System};
use crate::solver::Stop;

const MOST_IMAGES: usize = 1000;

/// A permutation is given up once its failures outweigh its successes, each of which saves a generalisation.
const STARTING_CREDIT: usize = 20;
const CREDIT_FOR_SUCCESS: usize = 4;

struct Mirror {
    rewriter: Rewriter,
    credit: usize,
}

pub(super) struct Mirrors(Vec<Mirror>);

impl Mirrors {
    pub fn new(system: &System) -> Mirrors {
        let mirror = |permutation| Mirror { rewriter: Rewriter::replacing(permutation), credit: STARTING_CREDIT };
        Mirrors(guess_symmetries(system).into_iter().map(mirror).collect())
    }

    pub fn spread(&mut self, frames: &mut Frames, lemma: &Blocked) -> Result<(), Stop> {
        let level = lemma.level.min(frames.top());
        let mut seen = Set::from_iter([lemma.cube.clone()]);
        let mut confirmed = vec![lemma.cube.clone()];
        while let Some(cube) = confirmed.pop() {
            for mirror in self.0.iter_mut().filter(|mirror| mirror.credit > 0) {
                let image = Cube::new(cube.literals().iter().map(|literal| mirror.rewriter.rewrite(*literal)));
                if seen.len() > MOST_IMAGES || !seen.insert(image.clone()) || frames.excluding(&image, level).is_some()
                {
                    continue;
                }
                match frames.attempt(&image, level)? {
                    Some(blocked) => {
                        frames.add(blocked);
                        confirmed.push(image);
                        mirror.credit += CREDIT_FOR_SUCCESS;
                    }
                    None => mirror.credit -= 1,
                }
            }
        }
        Ok(())
    }
}
