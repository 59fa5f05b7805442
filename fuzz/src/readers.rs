//! Feeds damaged files to the reader that `FUZZ_FORMAT` names by its extension. A refusal is fine; a panic is a find.
//!
//! One binary serves all formats, since each further one costs a link against Yices. What it does with a file stands
//! among the tests, so that it is compiled and linted without a second build of Yices.

#![no_main]

#[path = "../../tests/it/readers.rs"]
mod readers;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    readers::accepts(&std::env::var("FUZZ_FORMAT").expect("FUZZ_FORMAT is sal, lus, st, csv or json"), bytes);
});
