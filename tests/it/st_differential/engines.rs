//! A state that the interpreter reaches is never called unreachable, by any command or engine.

use saltus::engine::portfolio::ROSTER;

use super::generate::Generator;
use super::interpret::Interpreter;
use super::syntax::{Expr, REAL, TIME};
use crate::seeds::for_each_seed;
use crate::support::Folder;

const SCANS: u64 = 2;
const PINNED_VARIABLES: usize = 3;

#[test]
fn no_engine_rules_out_a_state_that_the_interpreter_reaches() {
    let alone = ROSTER.iter().map(|engine| format!("prove --engine {}", engine.name));
    let commands: Vec<String> =
        ["bmc -d 2", "induct --plain -d 2", "prove"].map(String::from).into_iter().chain(alone).collect();
    let (mut violated, mut total) = (0, 0);
    for_each_seed(1000..1030, |seed| {
        let mut generator = Generator::new(seed);
        let program = generator.program();
        let mut interpreter = Interpreter::new(&program);
        for _ in 0..SCANS {
            let inputs = Vec::from_iter(program.variables[..program.inputs].iter().map(|(ty, _)| generator.value(*ty)));
            interpreter.scan(&inputs, generator.value(TIME).max(1));
        }
        let variables = program.variables.iter().zip(&interpreter.own.variables).enumerate().skip(program.inputs);
        let changed = variables.filter(|(_, ((ty, initial), value))| *ty != REAL && initial != *value);
        let pins = changed.map(|(number, ((ty, _), value))| format!("v{number} = {}", Expr::Constant(*ty, *value)));
        let state = Vec::from_iter(pins.take(PINNED_VARIABLES)).join(" AND ");
        if state.is_empty() {
            return false;
        }
        let (command, claim) = (&commands[seed as usize % commands.len()], format!("NOT ({state})"));
        let options = ["m.st", "--assert", &claim, "--unroll", "4", "--no-faults", "--timeout", "0.5", "--json"];
        let run = Folder::with("m.st", program.to_string()).run(&Vec::from_iter(command.split(' ').chain(options)));
        let result = &run.json()["results"][0];
        let is_violated = result["verdict"] == "violated";
        let is_short = result["shortest"] != true || result["steps"].as_u64() <= Some(SCANS);
        let gave_up = result["verdict"] == "unknown" && result["depth"].as_u64() < Some(SCANS);
        assert!(is_violated && is_short || gave_up, "seed {seed}\n{program}\n{run}");
        (violated, total) = (violated + usize::from(is_violated), total + 1);
        true
    });
    assert!(4 * violated >= total, "{violated} of {total}");
}
