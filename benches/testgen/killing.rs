//! The share of mutants that fail an example's MC/DC suite, beside random suites with the same lengths and columns.
//!
//! A mutant that means the same as the model survives both, and so does one that only allows more.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::process::{run, with};
use crate::{Fallible, Options, list, mutation, saltus};

const RANDOM_SUITES: usize = 3;
/// A random run that violates an assertion is not written out, so other seeds are tried.
const MOST_SEEDS: usize = 100;

struct Example {
    folder: tempfile::TempDir,
    /// The file and, if it has one, a true assertion, which names the module.
    model: Vec<String>,
    limit: f64,
}

pub fn measure(examples: &Path, options: &Options) -> Fallible<()> {
    let groups = examples.read_dir()?.map(|group| group?.path().read_dir()).collect::<Result<Vec<_>, _>>()?;
    let mut files = groups.into_iter().flatten().map(|file| Ok(file?.path())).collect::<Fallible<Vec<PathBuf>>>()?;
    files.sort();
    let mut totals = std::collections::BTreeMap::<String, [usize; 3]>::new();
    for file in files {
        let language = file.extension().unwrap_or_default().display().to_string().replace("scl", "st");
        let counts = Example::new(&file, options.timeout)?.kills(options.mutants)?;
        println!("  {}: {}", file.strip_prefix(examples)?.display(), shares(counts));
        for group in [language, "together".into()] {
            totals.entry(group).or_default().iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
    }
    totals.into_iter().for_each(|(group, counts)| println!("{group}: {}", shares(counts)));
    Ok(())
}

fn shares([mutants, generated, random]: [usize; 3]) -> String {
    let share = |killed: usize, suites: usize| 100.0 * killed as f64 / (mutants * suites).max(1) as f64;
    format!("{mutants} mutants; MC/DC kills {:.1}%, random {:.1}%", share(generated, 1), share(random, RANDOM_SUITES))
}

impl Example {
    fn new(file: &Path, limit: f64) -> Fallible<Example> {
        let (folder, name) = (tempfile::tempdir()?, file.file_name().unwrap_or_default().display().to_string());
        std::fs::copy(file, folder.path().join(&name))?;
        let mut example = Example { folder, model: vec![name], limit };
        let results = example.ask("prove", &["--no-faults"])?;
        let proved = list(&results["results"]).iter().rfind(|result| result["verdict"] == "proved");
        example.model.extend(proved.and_then(|result| result["name"].as_str()).map(String::from));
        Ok(example)
    }

    fn ask(&self, command: &str, more: &[&str]) -> Fallible<Value> {
        let words =
            [&with(&[], &[command, "--json", "--timeout", &self.limit.to_string()]), &with(&self.model, more)[..]]
                .concat();
        Ok(serde_json::from_str(&run(saltus(), &words, self.folder.path(), self.limit)?.stdout)?)
    }

    /// A random run as long as `test`, with its columns.
    fn random_like(&self, test: &Value, seeds: &mut impl Iterator<Item = usize>) -> Fallible<Value> {
        let columns = test["states"][0]["values"].as_object().ok_or("a test has no table")?;
        for seed in seeds.take(MOST_SEEDS) {
            let (steps, seed) = (test["steps"].to_string(), seed.to_string());
            let answer =
                self.ask("simulate", &["--no-faults", "-n", &steps, "--seed", &seed, "--trace", "run.json"])?;
            let mut trace = answer["results"][0]["trace"].clone();
            let Some(states) = trace["states"].as_array_mut() else { continue };
            let rows = states.iter_mut().filter_map(|state| state["values"].as_object_mut());
            rows.for_each(|values| values.retain(|name, _| columns.contains_key(name)));
            return Ok(trace);
        }
        Err(format!("no random run of {:?}", self.model).into())
    }

    /// `None` if the model is ill-formed.
    fn fails(&self, suite: &[Value]) -> Fallible<Option<bool>> {
        for test in suite {
            std::fs::write(self.folder.path().join("test.json"), test.to_string())?;
            match self.ask("simulate", &["--no-faults", "--replay", "test.json"])?["results"][0]["verdict"].as_str() {
                Some("differs") => return Ok(Some(true)),
                Some(_) => {}
                None => return Ok(None),
            }
        }
        Ok(Some(false))
    }

    /// The mutants, those that the generated suite kills, and the sum of those that the random ones do.
    fn kills(&self, most: usize) -> Fallible<[usize; 3]> {
        let (generated, mut seeds) = (list(&self.ask("testgen", &["--cover", "mcdc"])?["tests"]).to_vec(), 1..);
        let mut suites = vec![generated.clone()];
        for _ in 0..RANDOM_SUITES {
            suites.push(generated.iter().map(|test| self.random_like(test, &mut seeds)).collect::<Fallible<_>>()?);
        }
        let verdicts = || suites.iter().map(|suite| self.fails(suite)).collect::<Fallible<Option<Vec<bool>>>>();
        if verdicts()? != Some(vec![false; suites.len()]) {
            return Err(format!("{:?} does not pass its own tests", self.model).into());
        }
        let (path, mut counts) = (self.folder.path().join(&self.model[0]), [0; 3]);
        for mutant in mutation::mutants(&std::fs::read_to_string(&path)?, &mut fastrand::Rng::with_seed(1)).take(most) {
            std::fs::write(&path, mutant)?;
            let Some(killed) = verdicts()? else { continue };
            let random = killed[1..].iter().filter(|killed| **killed).count();
            counts = [counts[0] + 1, counts[1] + usize::from(killed[0]), counts[2] + random];
        }
        Ok(counts)
    }
}
