//! Boolean algebras, and unsigned arithmetic on rows of bits. A row has its least significant bit first.

/// Operations on constants must give constants: circuits rely on that to stay small.
pub trait Algebra: Sized {
    type Bit: Clone;

    fn constant(&self, truth: bool) -> Self::Bit;
    fn as_constant(&self, bit: &Self::Bit) -> Option<bool>;
    fn not(&self, bit: &Self::Bit) -> Self::Bit;
    fn and(&self, left: &Self::Bit, right: &Self::Bit) -> Self::Bit;
    fn xor(&self, left: &Self::Bit, right: &Self::Bit) -> Self::Bit;
    fn ite(&self, condition: &Self::Bit, then: &Self::Bit, otherwise: &Self::Bit) -> Self::Bit;

    fn or(&self, left: &Self::Bit, right: &Self::Bit) -> Self::Bit {
        self.not(&self.and(&self.not(left), &self.not(right)))
    }

    /// Joins neighbours first, which keeps the intermediate results small.
    fn all(&self, bits: &[Self::Bit]) -> Self::Bit {
        match bits {
            [] => self.constant(true),
            [only] => only.clone(),
            _ => {
                let (left, right) = bits.split_at(bits.len() / 2);
                self.and(&self.all(left), &self.all(right))
            }
        }
    }

    fn any(&self, bits: &[Self::Bit]) -> Self::Bit {
        self.not(&self.all(&bits.iter().map(|bit| self.not(bit)).collect::<Vec<_>>()))
    }
}

/// The sum of two rows of one length, in that length.
pub(super) fn add<A: Algebra>(algebra: &A, left: &[A::Bit], right: &[A::Bit]) -> Vec<A::Bit> {
    let mut carry = algebra.constant(false);
    let mut sum = Vec::with_capacity(left.len());
    for (left_bit, right_bit) in left.iter().zip(right) {
        let differ = algebra.xor(left_bit, right_bit);
        sum.push(algebra.xor(&differ, &carry));
        if sum.len() < left.len() {
            carry = algebra.ite(&differ, &carry, left_bit);
        }
    }
    sum
}

/// The product of two rows of one length, in that length.
pub(super) fn multiply<A: Algebra>(algebra: &A, left: &[A::Bit], right: &[A::Bit]) -> Vec<A::Bit> {
    let mut product = vec![algebra.constant(false); left.len()];
    for (shift, factor) in right.iter().enumerate().filter(|(_, bit)| algebra.as_constant(bit) != Some(false)) {
        let partial: Vec<_> = left[..left.len() - shift].iter().map(|bit| algebra.and(bit, factor)).collect();
        let upper = product.split_off(shift);
        product.extend(add(algebra, &upper, &partial));
    }
    product
}

pub(super) fn equal<A: Algebra>(algebra: &A, left: &[A::Bit], right: &[A::Bit]) -> A::Bit {
    let same = left.iter().zip(right).map(|(left, right)| algebra.not(&algebra.xor(left, right)));
    same.fold(algebra.constant(true), |lower, same| algebra.and(&same, &lower))
}

pub(super) fn at_most<A: Algebra>(algebra: &A, left: &[A::Bit], right: &[A::Bit]) -> A::Bit {
    let columns = left.iter().zip(right);
    columns.fold(algebra.constant(true), |lower, (left, right)| algebra.ite(&algebra.xor(left, right), right, &lower))
}

pub(super) fn select<A: Algebra>(
    algebra: &A,
    condition: &A::Bit,
    then: &[A::Bit],
    otherwise: &[A::Bit],
) -> Vec<A::Bit> {
    then.iter().zip(otherwise).map(|(then, otherwise)| algebra.ite(condition, then, otherwise)).collect()
}
