//! Yices contexts and models.
//!
//! SAFETY, for every call here: the `Yices` handle holds the library's lock, and each pointer is owned by the
//! value that frees it.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use yices2::sys::{self, smt_status};

use super::terms::length;
use super::{Expr, Yices, alarm};
use crate::ir::{Number, Word};
use crate::solver::{Deadline, Stop};

/// What a context must be able to reason about. Naming the logic makes Yices much faster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Theories {
    pub integers: bool,
    pub reals: bool,
    pub arrays: bool,
    pub words: bool,
    pub nonlinear: bool,
}

impl Theories {
    fn logic(self) -> &'static CStr {
        match self {
            Theories { nonlinear: true, arrays: true, .. } => c"QF_UFNIRA",
            Theories { nonlinear: true, .. } => c"QF_NIRA",
            Theories { words: true, integers: false, reals: false, arrays: false, .. } => c"QF_BV",
            Theories { words: true, .. } => c"ALL",
            Theories { arrays: true, reals: true, .. } => c"QF_AUFLIRA",
            Theories { arrays: true, .. } => c"QF_AUFLIA",
            Theories { integers: true, reals: true, .. } => c"QF_LIRA",
            Theories { integers: true, .. } => c"QF_LIA",
            Theories { reals: true, .. } => c"QF_LRA",
            _ => c"NONE",
        }
    }
}

pub struct Context {
    yices: Yices,
    raw: *mut sys::context_t,
    parameters: *mut sys::param_t,
    is_mcsat: bool,
}

impl Context {
    pub fn new(yices: &Yices, theories: Theories, incremental: bool) -> Context {
        let mode = if incremental { c"push-pop" } else { c"one-shot" };
        unsafe {
            let config = sys::yices_new_config();
            sys::yices_default_config_for_logic(config, theories.logic().as_ptr());
            sys::yices_set_config(config, c"mode".as_ptr(), mode.as_ptr());
            let raw = sys::yices_new_context(config);
            sys::yices_free_config(config);
            assert!(!raw.is_null(), "Yices refused a context: {}", yices.take_error());
            let parameters = sys::yices_new_param_record();
            sys::yices_default_params_for_context(raw, parameters);
            Context { yices: yices.clone(), raw, parameters, is_mcsat: theories.nonlinear }
        }
    }

    fn succeeded(&self, code: i32) -> Result<(), Stop> {
        if code < 0 { Err(self.error()) } else { Ok(()) }
    }

    fn error(&self) -> Stop {
        Stop::GaveUp(format!("the solver cannot handle this model: {}", self.yices.take_error()))
    }

    pub fn assert(&mut self, formulas: &[Expr]) -> Result<(), Stop> {
        if formulas.is_empty() {
            return Ok(());
        }
        self.succeeded(unsafe { sys::yices_assert_formulas(self.raw, length(formulas), formulas.as_ptr().cast()) })
    }

    /// Whether the assertions are known to be contradictory. Only meaningful straight after `assert`.
    pub fn is_unsatisfiable(&self) -> bool {
        unsafe { sys::yices_context_status(self.raw) == smt_status::STATUS_UNSAT }
    }

    pub fn push(&mut self) -> Result<(), Stop> {
        self.succeeded(unsafe { sys::yices_push(self.raw) })
    }

    pub fn pop(&mut self) -> Result<(), Stop> {
        self.succeeded(unsafe { sys::yices_pop(self.raw) })
    }

    /// After an error, the context is of no further use.
    pub fn check(&mut self, assumptions: &[Expr], deadline: Deadline) -> Result<bool, Stop> {
        let status = alarm::interrupting(self.raw, self.is_mcsat, deadline, || unsafe {
            if assumptions.is_empty() {
                sys::yices_check_context(self.raw, self.parameters)
            } else {
                let terms = assumptions.as_ptr().cast();
                sys::yices_check_context_with_assumptions(self.raw, self.parameters, length(assumptions), terms)
            }
        });
        match status.ok_or(Stop::OutOfTime)? {
            smt_status::STATUS_SAT => Ok(true),
            smt_status::STATUS_UNSAT => Ok(false),
            smt_status::STATUS_INTERRUPTED => Err(Stop::OutOfTime),
            smt_status::STATUS_ERROR => Err(self.error()),
            _ => Err(Stop::GaveUp("the solver could not decide a query".into())),
        }
    }

    pub fn core(&mut self) -> Result<Vec<Expr>, Stop> {
        let mut vector = MaybeUninit::<sys::term_vector_t>::uninit();
        unsafe {
            sys::yices_init_term_vector(vector.as_mut_ptr());
            let vector = vector.assume_init_mut();
            let code = sys::yices_get_unsat_core(self.raw, vector);
            let core = (0..vector.size as usize).map(|at| Expr(*vector.data.add(at))).collect();
            sys::yices_delete_term_vector(vector);
            self.succeeded(code).map(|()| core)
        }
    }

    pub fn model(&mut self) -> Result<Model, Stop> {
        let raw = unsafe { sys::yices_get_model(self.raw, 1) };
        if raw.is_null() { Err(self.error()) } else { Ok(Model { yices: self.yices.clone(), raw }) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        unsafe {
            sys::yices_free_param_record(self.parameters);
            sys::yices_free_context(self.raw);
        }
    }
}

pub struct Model {
    yices: Yices,
    raw: *mut sys::model_t,
}

impl Model {
    /// From values of Boolean unknowns that another solver found.
    pub fn of_booleans(yices: &Yices, values: impl Iterator<Item = (Expr, bool)>) -> Model {
        let raw = unsafe { sys::yices_new_model() };
        values.for_each(|(unknown, truth)| _ = unsafe { sys::yices_model_set_bool(raw, unknown.0, truth.into()) });
        Model { yices: yices.clone(), raw }
    }

    fn unreadable(&self) -> Stop {
        self.yices.take_error();
        Stop::GaveUp("the solver's answer needs an irrational number, which a trace cannot hold".into())
    }

    pub fn truth(&self, formula: Expr) -> Result<bool, Stop> {
        let mut truth = 0;
        let code = unsafe { sys::yices_get_bool_value(self.raw, formula.0, &raw mut truth) };
        if code < 0 { Err(self.unreadable()) } else { Ok(truth != 0) }
    }

    pub fn word(&self, term: Expr, width: u32) -> Result<Word, Stop> {
        let mut bits = [0; Word::MAX_WIDTH as usize];
        let code = unsafe { sys::yices_get_bv_value(self.raw, term.0, bits.as_mut_ptr()) };
        let word = Word::from_bits(bits[..width as usize].iter().map(|bit| *bit != 0));
        if code < 0 { Err(self.unreadable()) } else { Ok(word) }
    }

    pub fn number(&self, term: Expr) -> Result<Number, Stop> {
        let (mut numerator, mut denominator) = (0, 1);
        if unsafe { sys::yices_get_rational64_value(self.raw, term.0, &raw mut numerator, &raw mut denominator) } >= 0 {
            return Ok(Number::from(numerator) / Number::from(denominator));
        }
        self.yices.take_error();
        // The bindings lack the GMP calls, so a large value travels as text.
        unsafe {
            let constant = sys::yices_get_value_as_term(self.raw, term.0);
            let text = if constant < 0 {
                return Err(self.unreadable());
            } else {
                sys::yices_term_to_string(constant, u32::MAX >> 1, 1, 0)
            };
            if text.is_null() {
                return Err(self.unreadable());
            }
            let parsed = CStr::from_ptr(text).to_string_lossy().parse();
            sys::yices_free_string(text);
            parsed.map_err(|_| self.unreadable())
        }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        unsafe { sys::yices_free_model(self.raw) };
    }
}
