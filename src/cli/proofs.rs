//! Checked proofs, and the files that `--certificate` and `--emit-lemmas` make of them.
//!
//! Each proof is added at once, so that a time-out leaves those that were settled.

use std::path::{Path, PathBuf};

use super::args::Checking;
use super::assertions::Attempt;
use super::problem::Safety;
use super::session::Session;
use super::{Failure, rejected};
use crate::diagnostic::Diagnostic;
use crate::engine::Outline;
use crate::evidence::Checked;
use crate::frontend::WrittenLemma;
use crate::ir::{Proof, Term};
use crate::report::{Outcome, render_certificate, write_whole};

#[derive(Default)]
pub struct Proofs {
    certificate_path: Option<PathBuf>,
    lemmas_path: Option<PathBuf>,
    lemmas: Vec<WrittenLemma>,
    count: usize,
}

impl Proofs {
    pub fn new(session: &Session, options: &Checking) -> Result<Proofs, Failure> {
        for path in options.certificate.iter().chain(&options.emit_lemmas) {
            session.check_output(path)?;
        }
        let (certificate_path, lemmas_path) = (options.certificate.clone(), options.emit_lemmas.clone());
        Ok(Proofs { certificate_path, lemmas_path, lemmas: Vec::new(), count: 0 })
    }

    /// Says so if a file that was asked for has not been written.
    pub fn finish(&self, session: &Session) {
        for path in self.certificate_path.iter().chain(&self.lemmas_path).filter(|_| self.count == 0) {
            let message = format!("`{}` was not written, since nothing was proved by induction", path.display());
            session.warn(Diagnostic { severity: crate::diagnostic::Severity::Warning, ..Diagnostic::usage(message) });
        }
    }
}

impl Attempt<'_> {
    /// Has the proof checked and, if it stands, adds it to the output files.
    pub fn conclude(&mut self, safety: &Safety, outline: Outline) -> Result<Outcome, Failure> {
        match safety.check(outline.proof, self.session.jobs()) {
            Ok(proof) => self.publish(safety, &proof, &outline.stages),
            Err(rejection) => rejected(rejection),
        }
    }

    pub fn publish(
        &mut self,
        safety: &Safety,
        proof: &Checked<Proof>,
        stages: &[Vec<Term>],
    ) -> Result<Outcome, Failure> {
        let mut outcome = Outcome { k: Some(proof.k), ..Outcome::proved(proof) };
        let system = &*safety.model.system;
        outcome.lemmas = proof.lemmas.iter().map(|lemma| self.session.program.show(system, *lemma)).collect();
        self.proofs.count += 1;
        if let Some(path) = &self.proofs.certificate_path {
            let relied_on: Vec<&str> = self.problem.lemmas.iter().map(|(name, _)| name.as_str()).collect();
            self.session
                .append(path, render_certificate(&self.problem.property.name, safety.obligation(), proof, &relied_on));
        }
        if let Some(path) = self.proofs.lemmas_path.clone() {
            match self.emit(&path, safety, proof.k, stages)? {
                Some(replay) => {
                    let command = shlex::try_join(replay.iter().map(String::as_str)).unwrap_or_default();
                    outcome.notes.push(format!("replay with: saltus {command}"));
                    outcome.extra.insert("replay".into(), replay.into());
                }
                None => outcome.notes.push("the lemmas about the formula's monitor cannot be written".into()),
            }
        }
        Ok(outcome)
    }

    /// Returns the arguments that replay the proof from the file, unless it needs a lemma about a monitor,
    /// which has no name in the source.
    fn emit(
        &mut self,
        path: &Path,
        safety: &Safety,
        k: usize,
        stages: &[Vec<Term>],
    ) -> Result<Option<Vec<String>>, Failure> {
        let (problem, program) = (self.problem, &self.session.program);
        let mut taken = program.assertions();
        taken.extend(self.proofs.lemmas.iter().map(|lemma| lemma.name.clone()));
        let names =
            (1..).map(|number| format!("{}_lemma{number}", problem.property.name)).filter(|name| !taken.contains(name));
        let is_stated =
            |lemma: &Term| lemma.current_vars().iter().all(|var| problem.model.system.variables.contains_key(var));
        // No written lemma speaks of the states before the first input, so the step must reach past them.
        let depth = k + program.first_input_step();
        let mut replay: Vec<String> = ["induct", "--plain", "-d", &depth.to_string()].map(String::from).into();
        replay.extend(
            self.session.common.settings.iter().flat_map(|(name, value)| ["--set".into(), format!("{name}={value}")]),
        );
        replay.extend(
            self.options
                .lemmas
                .iter()
                .flat_map(|lemma| [if lemma.assumed { "--assume" } else { "-l" }.into(), lemma.name.clone()]),
        );
        let as_written = |lemma: &Term| if *lemma == safety.goal.invariant { safety.invariant } else { *lemma };
        let formulas = stages.iter().map(|stage| Term::all(stage.iter().map(as_written).filter(is_stated)));
        let formulas = formulas.filter(|formula| !formula.is_true());
        for (formula, name) in formulas.filter_map(|formula| program.write(&safety.model.system, formula)).zip(names) {
            replay.extend(["-l".into(), name.clone()]);
            self.proofs.lemmas.push(WrittenLemma { target: problem.target.clone(), name, formula });
        }
        write_whole(path, &program.with_lemmas(&self.session.sources, &self.proofs.lemmas))?;
        let copied = program.main_file().map_or(&self.session.files[0], |file| &self.session.sources.file(file).path);
        let files = self.session.files.iter().map(|file| if file == copied { path } else { file });
        replay.extend(self.session.common.plc.as_arguments());
        replay.extend(files.map(|file| file.display().to_string()).chain([problem.target.clone()]));
        Ok(stages.iter().flatten().all(|lemma| *lemma == safety.goal.invariant || is_stated(lemma)).then_some(replay))
    }
}
