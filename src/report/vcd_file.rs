//! A trace as a value change dump, for waveform viewers. One unit of its time is one step.
//!
//! VCD has no exact numbers beyond words: fractions become reals, and all else becomes a string, as GTKWave and Surfer
//! read them. Words are parted by white space and `$` starts a keyword, so neither may stand in a name or a string.

use std::io;

use vcd::{IdCode, TimescaleUnit, Value, VarType, Writer};

use super::TraceView;
use super::trace_view::approximate;
use crate::ir::OrderedSet;

#[derive(Clone, Copy)]
enum Encoding {
    Bit,
    Integer,
    Real,
    Text,
}

impl Encoding {
    fn of(values: &[String]) -> Encoding {
        let all = |test: fn(&str) -> bool| values.iter().all(|value| test(value));
        if all(|value| value == "TRUE" || value == "FALSE") {
            Encoding::Bit
        } else if all(|value| value.parse::<i64>().is_ok()) {
            Encoding::Integer
        } else if all(|value| approximate(value).is_some()) && values.iter().any(|value| value.contains(['/', '.'])) {
            Encoding::Real
        } else {
            Encoding::Text
        }
    }

    fn declare(self, writer: &mut Writer<&mut Vec<u8>>, name: &str) -> io::Result<IdCode> {
        let (kind, width) = match self {
            Encoding::Bit => (VarType::Wire, 1),
            Encoding::Integer => (VarType::Integer, 64),
            Encoding::Real => (VarType::Real, 64),
            Encoding::Text => (VarType::String, 1),
        };
        // A viewer would take `a[2]` for a bit of `a`.
        writer.add_var(kind, width, &one_word(name).replace('[', "(").replace(']', ")"), None)
    }

    fn write(self, writer: &mut Writer<&mut Vec<u8>>, id: IdCode, value: &str) -> io::Result<()> {
        match (self, value.parse::<i64>(), approximate(value)) {
            (Encoding::Bit, ..) => writer.change_scalar(id, value == "TRUE"),
            (Encoding::Integer, Ok(integer), _) => {
                writer.change_vector(id, format!("{integer:b}").chars().map(|digit| Value::from(digit == '1')))
            }
            (Encoding::Real, _, Some(real)) => writer.change_real(id, real),
            _ => writer.change_string(id, &one_word(if value.is_empty() { "-" } else { value })),
        }
    }
}

fn one_word(text: &str) -> String {
    text.replace(|c: char| c.is_whitespace() || c.is_control() || c == '$' || c == '\\', "_")
}

pub(super) fn render(trace: &TraceView) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes);
    writer.version(concat!("saltus ", env!("CARGO_PKG_VERSION")))?;
    writer.comment("One unit of time is one step.")?;
    if let Some(start) = trace.loop_start {
        writer.comment(&format!("The last state is that of step {} again.", trace.states[start].step))?;
    }
    writer.timescale(1, TimescaleUnit::S)?;
    let values = |signal: usize| trace.states.iter().map(|state| state.values[signal].clone()).collect();
    let variables = trace.recorded().into_iter().map(|signal| (trace.signals[signal].0.as_str(), values(signal)));
    let commands = trace.modules().into_iter().map(|module| (module, trace.commands_of(module)));
    let mut columns = Vec::new();
    let mut names = OrderedSet::default();
    for (scope, members) in
        [("model", variables.collect::<Vec<(&str, Vec<String>)>>()), ("commands", commands.collect())]
    {
        writer.add_module(scope)?;
        for (name, values) in members {
            let name =
                if names.insert((scope, one_word(name))) { name.into() } else { format!("{name}~{}", columns.len()) };
            let encoding = Encoding::of(&values);
            columns.push((encoding.declare(&mut writer, &name)?, encoding, values));
        }
        writer.upscope()?;
    }
    writer.enddefinitions()?;
    for (position, state) in trace.states.iter().enumerate() {
        if state.stretch.is_some() {
            writer.comment(&format!("The steps before {} repeat, and are not listed.", state.step))?;
        }
        writer.timestamp(state.step as u64)?;
        for (id, encoding, values) in &columns {
            if position == 0 || values[position] != values[position - 1] {
                encoding.write(&mut writer, *id, &values[position])?;
            }
        }
    }
    // The last state gets a width too.
    writer.timestamp(trace.states.last().map_or(0, |state| state.step as u64 + 1))?;
    Ok(bytes)
}
