//! Building Yices bit-vector terms.
//!
//! SAFETY, for every call here: as in `terms`.

use yices2::sys;

use super::terms::length;
use super::{Expr, Yices};
use crate::ir::{BitsOp, Sign, Word};

impl Yices {
    pub fn word(&self, word: Word) -> Expr {
        let bits: Vec<i32> = (0..word.width()).map(|position| word.bit(position).into()).collect();
        self.built(unsafe { sys::yices_bvconst_from_array(word.width(), bits.as_ptr()) })
    }

    /// Any operator but the conversions, which Yices lacks.
    pub fn bits(&self, op: BitsOp, args: &[Expr]) -> Expr {
        let first = args[0].0;
        let binary = match op {
            BitsOp::Not => return self.built(unsafe { sys::yices_bvnot(first) }),
            BitsOp::Bit(position) => return self.built(unsafe { sys::yices_bitextract(first, position) }),
            BitsOp::Extract { low, width } => {
                return self.built(unsafe { sys::yices_bvextract(first, low, low + width - 1) });
            }
            BitsOp::Concat => return self.built(unsafe { sys::yices_bvconcat(length(args), args.as_ptr().cast()) }),
            BitsOp::And => sys::yices_bvand2,
            BitsOp::Or => sys::yices_bvor2,
            BitsOp::Xor => sys::yices_bvxor2,
            BitsOp::Add => sys::yices_bvadd,
            BitsOp::Sub => sys::yices_bvsub,
            BitsOp::Mul => sys::yices_bvmul,
            BitsOp::Div(Sign::Unsigned) => sys::yices_bvdiv,
            BitsOp::Div(Sign::Signed) => sys::yices_bvsdiv,
            BitsOp::Rem(Sign::Unsigned) => sys::yices_bvrem,
            BitsOp::Rem(Sign::Signed) => sys::yices_bvsrem,
            BitsOp::ShiftLeft => sys::yices_bvshl,
            BitsOp::ShiftRight(Sign::Unsigned) => sys::yices_bvlshr,
            BitsOp::ShiftRight(Sign::Signed) => sys::yices_bvashr,
            BitsOp::Less(Sign::Unsigned) => sys::yices_bvlt_atom,
            BitsOp::Less(Sign::Signed) => sys::yices_bvslt_atom,
            BitsOp::ToInteger(_) | BitsOp::FromInteger(_) => unreachable!("the encoder defines {op:?}"),
        };
        self.built(unsafe { binary(first, args[1].0) })
    }
}
