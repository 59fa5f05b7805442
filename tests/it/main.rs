//! The integration tests. They share one binary, because each further one costs a link against Yices.

mod batch;
mod corners;
mod delays;
mod differential;
mod discovery;
mod documents;
mod editor;
mod examples;
mod layers;
mod limits;
mod lustre;
mod proofs;
mod report;
mod sal_errors;
mod sal_lowering;
mod sal_support;
mod sal_tools;
mod simulate;
mod smc;
mod st_differential;
mod st_errors;
mod st_verdicts;
pub mod support;
mod synth;
mod timing;
mod too_large;
mod traces;
