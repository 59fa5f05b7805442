//! Building Yices terms.
//!
//! SAFETY, for every call here: `self` holds the library's lock, Yices checks each term and type that it is given,
//! and every pointer comes with the length of its slice.

use std::ffi::CString;

use yices2::sys;

use super::Yices;
use crate::ir::{Number, Relation, Sort};

/// A Yices term. It stays valid for as long as some `Yices` handle exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Expr(pub(super) sys::term_t);

impl Expr {
    pub const TRUE: Expr = Expr(2);
    pub const FALSE: Expr = Expr(3);

    /// This Boolean term or its negation, whichever Yices stores.
    pub fn positive(self) -> Expr {
        Expr(self.0 & !1)
    }
}

/// What a positive term of a purely Boolean formula is made of.
pub enum Gate {
    Unknown,
    Or(Vec<Expr>),
    Ite([Expr; 3]),
}

/// Yices keeps a Boolean term's polarity in its lowest bit.
impl std::ops::Not for Expr {
    type Output = Expr;
    fn not(self) -> Expr {
        Expr(self.0 ^ 1)
    }
}

pub(super) fn length<T>(items: &[T]) -> u32 {
    items.len().try_into().expect("the limit on a model's size keeps lists short")
}

impl Yices {
    pub(super) fn built(&self, term: sys::term_t) -> Expr {
        assert!(term >= 0, "Yices refused a term: {}", self.take_error());
        Expr(term)
    }

    /// Enumerations and opaque sorts are integers here.
    fn type_of(sort: Sort) -> sys::type_t {
        match sort {
            Sort::Bool => unsafe { sys::yices_bool_type() },
            Sort::Real => unsafe { sys::yices_real_type() },
            Sort::Int | Sort::Enum(_) | Sort::Opaque(_) => unsafe { sys::yices_int_type() },
            Sort::Bits(width) => unsafe { sys::yices_bv_type(width) },
            Sort::Array { index, element } => unsafe {
                sys::yices_function_type1(Self::type_of(*index), Self::type_of(*element))
            },
        }
    }

    pub fn unknown(&self, sort: Sort) -> Expr {
        self.built(unsafe { sys::yices_new_uninterpreted_term(Self::type_of(sort)) })
    }

    pub fn number(&self, number: &Number) -> Expr {
        self.built(match number.to_fraction() {
            Some((numerator, denominator)) => unsafe { sys::yices_rational64(numerator, denominator.unsigned_abs()) },
            None => {
                let digits = CString::new(number.to_string()).expect("digits hold no NUL");
                unsafe { sys::yices_parse_rational(digits.as_ptr()) }
            }
        })
    }

    pub fn or(&self, disjuncts: impl IntoIterator<Item = Expr>) -> Expr {
        let mut args = smallvec::SmallVec::<[Expr; 8]>::new();
        for disjunct in disjuncts {
            match disjunct {
                Expr::TRUE => return Expr::TRUE,
                Expr::FALSE => {}
                _ => args.push(disjunct),
            }
        }
        match args[..] {
            [] => Expr::FALSE,
            [only] => only,
            _ => self.built(unsafe { sys::yices_or(length(&args), args.as_mut_ptr().cast()) }),
        }
    }

    pub fn and(&self, conjuncts: impl IntoIterator<Item = Expr>) -> Expr {
        !self.or(conjuncts.into_iter().map(|conjunct| !conjunct))
    }

    pub fn gate(&self, positive: Expr) -> Gate {
        use sys::term_constructor::*;
        let child = |position| self.built(unsafe { sys::yices_term_child(positive.0, position) });
        match unsafe { sys::yices_term_constructor(positive.0) } {
            YICES_BOOL_CONSTANT | YICES_UNINTERPRETED_TERM => Gate::Unknown,
            YICES_OR_TERM => Gate::Or((0..unsafe { sys::yices_term_num_children(positive.0) }).map(child).collect()),
            YICES_ITE_TERM => Gate::Ite([0, 1, 2].map(child)),
            YICES_EQ_TERM => Gate::Ite([child(0), child(1), !child(1)]),
            other => unreachable!("a purely Boolean formula has no {other:?}"),
        }
    }

    pub fn ite(&self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        self.built(unsafe { sys::yices_ite(condition.0, then.0, otherwise.0) })
    }

    pub fn eq(&self, left: Expr, right: Expr) -> Expr {
        self.built(unsafe { sys::yices_eq(left.0, right.0) })
    }

    pub fn compare(&self, left: Expr, relation: Relation, right: Expr) -> Expr {
        self.built(match relation {
            Relation::Less => unsafe { sys::yices_arith_lt_atom(left.0, right.0) },
            Relation::AtMost => unsafe { sys::yices_arith_leq_atom(left.0, right.0) },
            Relation::Equal => unsafe { sys::yices_arith_eq_atom(left.0, right.0) },
        })
    }

    pub fn sum(&self, terms: &[Expr]) -> Expr {
        self.built(unsafe { sys::yices_sum(length(terms), terms.as_ptr().cast()) })
    }

    pub fn product(&self, left: Expr, right: Expr) -> Expr {
        self.built(unsafe { sys::yices_mul(left.0, right.0) })
    }

    pub fn scaled(&self, term: Expr, factor: &Number) -> Expr {
        if factor.is_one() { term } else { self.product(self.number(factor), term) }
    }

    pub fn select(&self, array: Expr, index: Expr) -> Expr {
        self.built(unsafe { sys::yices_application1(array.0, index.0) })
    }

    pub fn store(&self, array: Expr, index: Expr, element: Expr) -> Expr {
        self.built(unsafe { sys::yices_update1(array.0, index.0, element.0) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_and_negation_match_the_library() {
        let yices = Yices::acquire();
        let unknown = yices.unknown(Sort::Bool);
        let theirs = unsafe { [sys::yices_true(), sys::yices_false(), sys::yices_not(unknown.0)] };
        assert_eq!([Expr::TRUE, Expr::FALSE, !unknown], theirs.map(Expr));
    }
}
