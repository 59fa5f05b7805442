//! The values of `--sweep`. Only a range of whole numbers is read here; any other value is the front end's to read.

use crate::ir::{OrderedSet, split_list};

pub const MOST_JOBS: usize = 100_000;

#[derive(Clone)]
pub struct Sweep {
    pub name: String,
    pub values: OrderedSet<String>,
}

pub fn parse(text: &str) -> Result<Sweep, String> {
    let (name, list) = text.split_once('=').ok_or("write it as NAME=VALUES")?;
    let mut values = OrderedSet::default();
    for item in split_list(list) {
        match range(item)? {
            Some(numbers) => values.extend(numbers.take(MOST_JOBS + 1).map(|number| number.to_string())),
            None => _ = values.insert(item.to_owned()),
        }
        if values.len() > MOST_JOBS {
            return Err(format!("there are more than {MOST_JOBS} values"));
        }
    }
    if values.is_empty() { Err("there is no value".into()) } else { Ok(Sweep { name: name.trim().into(), values }) }
}

/// `None` unless the item has `..` outside any bracket.
fn range(item: &str) -> Result<Option<impl Iterator<Item = i64>>, String> {
    let Some((low, rest)) = item.split_once("..").filter(|(low, _)| !low.contains(['(', '[', '{'])) else {
        return Ok(None);
    };
    let (high, step) = rest.split_once(':').unwrap_or((rest, "1"));
    match (low.trim().parse::<i64>(), high.trim().parse(), step.trim().parse()) {
        (Ok(low), Ok(high), Ok(step @ 1..)) if low <= high => Ok(Some((low..=high).step_by(step))),
        _ => Err(format!("`{item}` is no range: write LOW..HIGH or LOW..HIGH:STEP, in whole numbers that rise")),
    }
}

/// The choice with this number, as settings. The last sweep changes fastest.
pub fn choice(sweeps: &[Sweep], mut number: usize) -> Vec<(String, String)> {
    let pick = |Sweep { name, values }: &Sweep| {
        let value = values[number % values.len()].clone();
        number /= values.len();
        (name.clone(), value)
    };
    let mut settings: Vec<_> = sweeps.iter().rev().map(pick).collect();
    settings.reverse();
    settings
}
