//! `testgen`, against oracles that do not share its measurement.

mod branches;
mod conditions;
mod usage;

use serde_json::Value;

use crate::support::Folder;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The JSON of a run that must leave no goal unknown.
#[track_caller]
fn generate(folder: &Folder, arguments: &str) -> Value {
    let words = shlex::split(arguments).unwrap();
    let run =
        folder.run(&["testgen", "--json"].into_iter().chain(words.iter().map(String::as_str)).collect::<Vec<_>>());
    assert_eq!(run.status, 0, "{run}\n{}", folder.read(&words[0]));
    run.json()
}

/// The row of a test that `place` names by its `test` and `step`.
fn row<'s>(suite: &'s Value, place: &Value) -> &'s Value {
    let test = list(&suite["tests"]).iter().find(|test| test["name"] == place["test"]).unwrap();
    list(&test["states"]).iter().find(|state| state["step"] == place["step"]).unwrap()
}
