//! Seeded Structured Text programs run twice: lowered and stepped by saltus's evaluator, and by a direct interpreter.
//! After each scan, every variable that the trace shows and the set of faults must agree.

mod engines;
mod generate;
mod interpret;
mod replay;
mod syntax;

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use saltus::diagnostic::Sources;
use saltus::evidence::check_run;
use saltus::frontend::{LoadOptions, load};
use saltus::ir::{Evaluator, Notation, Number, Shape, Sort, State, System, Trace, Value, Word};
use saltus::report::TraceView;
use saltus::transform::Machine;

use crate::seeds::for_each_seed;
use crate::support::Folder;
use generate::Generator;
use interpret::{Instance, Interpreter};
use syntax::{BOOL, Program, REAL, TIME, Type};

const SCANS: usize = 12;

fn lower(program: &Program, sources: &mut Sources) -> Rc<System> {
    let folder = Folder::with("m.st", program.to_string());
    let mut options = LoadOptions::default();
    options.plc.checks_overflow = true;
    // No generated loop makes more rounds.
    options.plc.unroll = Some(4);
    let (loaded, diagnostics) = load(sources, &[folder.path("m.st")], &options);
    let mut loaded = loaded.unwrap_or_else(|| panic!("{diagnostics:#?}\n{program}"));
    loaded.module(sources, None).unwrap_or_else(|errors| panic!("{errors:#?}\n{program}"))
}

fn set_input(system: &System, state: &mut State, name: &str, value: i128) {
    let signal = system.signals.iter().find(|signal| signal.name == name).expect("every input is shown");
    let (Shape::Scalar(term) | Shape::Noted(term, _)) = &signal.shape else { panic!("{name} is a scalar") };
    let var = term.as_var().expect("an input is a variable");
    let value = match var.sort() {
        Sort::Bool => Value::Bool(value == 1),
        Sort::Bits(width) => Word::new(width, value as u128).into(),
        _ => Number::from(value).into(),
    };
    state.insert(var, value);
}

fn is_shown_as(value: i128, ty: Type, shown: &str) -> bool {
    match (ty, shown.strip_prefix("16#")) {
        (BOOL, _) => shown == ["FALSE", "TRUE"][value as usize],
        (TIME, _) => shown == Notation::Duration.show(&Number::from(value).into()),
        (REAL, _) => shown == format!("{:?}", f32::from_bits(value as u32)),
        (_, Some(digits)) => i128::from_str_radix(digits, 16) == Ok(value),
        (_, None) => shown.parse() == Ok(value),
    }
}

fn cells<'a>(
    program: &'a Program,
    instance: &'a Instance,
    prefix: &'a str,
) -> impl Iterator<Item = (String, i128, Type)> {
    let variables = instance.variables.iter().zip(&program.variables).enumerate();
    let elements =
        (-1..).zip(instance.array).map(move |(index, value)| (format!("{prefix}a[{index}]"), value, program.element));
    variables.map(move |(number, (value, (ty, _)))| (format!("{prefix}v{number}"), *value, *ty)).chain(elements)
}

/// Returns the faults that occurred.
fn compare(seed: u64) -> BTreeSet<&'static str> {
    let (mut generator, mut sources) = (Generator::new(seed), Sources::default());
    let program = generator.program();
    let system = lower(&program, &mut sources);
    let (mut interpreter, mut expected) = (Interpreter::new(&program), Vec::new());
    let blank: State = system.variables.keys().map(|var| (*var, var.any_value())).collect();
    let mut states = vec![blank; SCANS + 1];
    for (number, (_, initial)) in program.variables[..program.inputs].iter().enumerate() {
        set_input(&system, &mut states[0], &format!("v{number}"), *initial);
    }
    for state in &mut states[1..] {
        let inputs: Vec<i128> =
            program.variables[..program.inputs].iter().map(|(ty, _)| generator.value(*ty)).collect();
        let cycle_time = generator.value(TIME).max(1);
        inputs.iter().enumerate().for_each(|(number, value)| set_input(&system, state, &format!("v{number}"), *value));
        set_input(&system, state, "cycle time", cycle_time);
        interpreter.scan(&inputs, cycle_time);
        expected.push((interpreter.own.clone(), interpreter.other.clone(), interpreter.faults.clone()));
    }
    Machine::new(system.clone()).complete(&mut states, true).expect("a scan is a function");
    let trace = check_run(&system, Trace { states, ..Trace::default() })
        .unwrap_or_else(|why| panic!("seed {seed}: {why:?}\n{program}"));
    let (view, faults) = (TraceView::new(&sources, &system, &trace), system.faults());
    for (scan, (outer, inner, expected_faults)) in (1..).zip(&expected) {
        let shown: HashMap<&str, &String> =
            view.signals.iter().map(|(name, _)| name.as_str()).zip(&view.states[scan].values).collect();
        for (name, value, ty) in cells(&program, outer, "").chain(cells(&program, inner, "inner.")) {
            let shown = shown.get(&*format!("{name} (after)")).unwrap_or(&shown[&*name]);
            assert!(
                is_shown_as(value, ty, shown),
                "seed {seed}, scan {scan}: {name} is {value}, not {shown}\n{program}"
            );
        }
        let mut evaluator = Evaluator::new(&trace.states[scan - 1], Some(&trace.states[scan]));
        let striking = faults.iter().filter(|fault| evaluator.holds(fault.hazard.condition) == Ok(true));
        let found: BTreeSet<&str> = striking.map(|fault| fault.hazard.kind.describe().0).collect();
        assert_eq!(found, *expected_faults, "seed {seed}, scan {scan}\n{program}");
    }
    expected.into_iter().flat_map(|(.., faults)| faults).collect()
}

#[test]
fn lowered_programs_run_as_the_interpreter_does() {
    let mut faults = BTreeSet::new();
    for_each_seed(0..300, |seed| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn(move || compare(seed));
        faults.extend(thread.expect("a thread").join().expect("no mismatch"));
        true
    });
    assert_eq!(Vec::from_iter(faults), ["division by zero", "index out of range", "overflow"]);
}
