//! Sets of atoms or of samples, as bits. Two that meet in an operation have the same length.

/// An atom's position, and its truth.
pub(super) type Literal = (usize, bool);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Bits(pub Vec<u64>);

impl Bits {
    pub fn filled(length: usize, bit: bool) -> Bits {
        if bit { std::iter::repeat_n(true, length).collect() } else { Bits(vec![0; length.div_ceil(64)]) }
    }

    pub fn get(&self, at: usize) -> bool {
        self.0[at / 64] >> (at % 64) & 1 == 1
    }

    pub fn set(&mut self, at: usize, bit: bool) {
        self.0[at / 64] = self.0[at / 64] & !(1 << (at % 64)) | u64::from(bit) << (at % 64);
    }

    pub fn include(&mut self, other: &Bits) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    /// Sets the bit behind the last one.
    pub fn append(&mut self, at: usize, bit: bool) {
        if at.is_multiple_of(64) {
            self.0.push(0);
        }
        self.0[at / 64] |= u64::from(bit) << (at % 64);
    }

    pub fn count(&self) -> u32 {
        self.0.iter().filter(|word| **word != 0).map(|word| word.count_ones()).sum()
    }

    pub fn ones(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(at, word)| {
            let rests = std::iter::successors(Some(*word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|rest| *rest != 0).map(move |rest| at * 64 + rest.trailing_zeros() as usize)
        })
    }

    /// Keeps the positions at which `other` is `truth`.
    pub fn keep(&mut self, other: &Bits, truth: bool) {
        let flip = if truth { 0 } else { u64::MAX };
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other ^ flip);
    }

    pub fn satisfies(&self, cube: &[Literal]) -> bool {
        cube.iter().all(|(atom, truth)| self.get(*atom) == *truth)
    }
}

impl FromIterator<bool> for Bits {
    fn from_iter<I: IntoIterator<Item = bool>>(truths: I) -> Bits {
        let mut bits = Bits::default();
        truths.into_iter().enumerate().for_each(|(at, truth)| bits.append(at, truth));
        bits
    }
}
