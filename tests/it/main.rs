//! The integration tests. They share one binary, because each further one costs a link against Yices.

pub mod support;
