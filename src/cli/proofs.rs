//! Checked proofs, and the files that `--certificate` and `--emit-lemmas` make of them.
//!
//! Each proof is added at once, so that a time-out leaves those that were settled.

use std::path::{Path, PathBuf};

use super::args::{Checking, NamedLemma};
use super::assertions::Attempt;
use super::problem::Safety;
use super::session::Session;
use super::{Failure, rejected};
use crate::diagnostic::{Diagnostic, Sources};
use crate::engine::Outline;
use crate::evidence::Checked;
use crate::frontend::{self, LoadOptions, PlcOptions, WrittenLemma};
use crate::ir::{Logic, Proof, Term};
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
            session.warn(Diagnostic::notice(message));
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
                Ok(replay) => {
                    let command = shlex::try_join(replay.iter().map(String::as_str)).unwrap_or_default();
                    outcome.notes.push(format!("replay with: saltus {command}"));
                    outcome.extra.insert("replay".into(), replay.into());
                }
                Err(obstacle) => outcome.notes.push(format!("{obstacle}, so the copy does not replay this proof")),
            }
        }
        Ok(outcome)
    }

    /// Returns the arguments that replay the proof from the file, or else why some lemmas are not in it.
    fn emit(
        &mut self,
        path: &Path,
        safety: &Safety,
        k: usize,
        stages: &[Vec<Term>],
    ) -> Result<Result<Vec<String>, String>, Failure> {
        let (mut lemmas, mut obstacle) = (self.options.lemmas.clone(), None);
        for stage in stages {
            let mut stated = Vec::new();
            for &lemma in stage {
                let is_goal = lemma == safety.goal.invariant;
                let lemma = if is_goal { safety.invariant } else { lemma };
                match self.obstacle(safety, lemma) {
                    None => stated.push(lemma),
                    Some(_) if is_goal => {}
                    Some(cause) => match self.assertion_stating(lemma) {
                        Some(name) => lemmas.push(NamedLemma { name, assumed: false }),
                        None => obstacle = obstacle.or(Some(cause)),
                    },
                }
            }
            lemmas.extend(self.add_lemma(safety, Term::all(stated)).map(|name| NamedLemma { name, assumed: false }));
        }
        write_whole(path, &self.session.program.with_lemmas(&self.session.sources, &self.proofs.lemmas))?;
        Ok(obstacle.or_else(|| self.error_in_copy(path)).map_or_else(|| Ok(self.replay(path, k, &lemmas)), Err))
    }

    /// The files of the program, with the copy in the place of its original.
    fn files_with(&self, copy: &Path) -> Vec<PathBuf> {
        let Session { program, sources, files, .. } = &*self.session;
        let copied = program.main_file().map_or(&files[0], |file| &sources.file(file).path);
        files.iter().map(|file| if file == copied { copy.into() } else { file.clone() }).collect()
    }

    /// A lemma may be ill-typed as text, as one about an element of a scalarset is.
    fn error_in_copy(&self, path: &Path) -> Option<String> {
        if self.proofs.lemmas.is_empty() || !path.is_file() {
            return None;
        }
        let common = &self.session.common;
        let plc = PlcOptions { assertions: Vec::new(), ..common.plc.clone() };
        let options = LoadOptions { settings: common.settings.clone(), plc, records_visits: false };
        let (_, diagnostics) = frontend::load(&mut Sources::default(), &self.files_with(path), &options);
        let error = diagnostics.into_iter().find(Diagnostic::is_error)?;
        Some(format!("the lemmas cannot be written so that they read back ({})", error.message))
    }

    /// Why the source cannot state a lemma.
    fn obstacle(&self, safety: &Safety, lemma: Term) -> Option<String> {
        if !lemma.current_vars().iter().all(|var| self.problem.model.system.variables.contains_key(var)) {
            return Some("the lemmas about the formula's monitor cannot be written".into());
        }
        let (program, system) = (&self.session.program, &safety.model.system);
        let text = program.write(system, lemma).filter(|text| !program.can_state(system, text))?;
        Some(format!("the lemma `{text}` cannot be written in the model's language"))
    }

    fn assertion_stating(&mut self, lemma: Term) -> Option<String> {
        self.session.program.assertions().into_iter().find(|name| {
            let sibling = self.session.program.sibling(&self.problem.target, name);
            self.session.assertion(&sibling).is_ok_and(|other| other.property.logic() == Logic::Invariant(lemma))
        })
    }

    /// Returns its name in the file, unless there is nothing to write.
    fn add_lemma(&mut self, safety: &Safety, formula: Term) -> Option<String> {
        let (problem, program) = (self.problem, &self.session.program);
        let formula = program.write(&safety.model.system, Some(formula).filter(|formula| !formula.is_true())?)?;
        let mut taken = program.assertions();
        taken.extend(self.proofs.lemmas.iter().map(|lemma| lemma.name.clone()));
        let name = (1..)
            .map(|number| format!("{}_lemma{number}", problem.property.name))
            .find(|name| !taken.contains(name))?;
        self.proofs.lemmas.push(WrittenLemma { target: problem.target.clone(), name: name.clone(), formula });
        Some(name)
    }

    fn replay(&self, path: &Path, k: usize, lemmas: &[NamedLemma]) -> Vec<String> {
        let Session { program, common, .. } = &*self.session;
        // No written lemma speaks of the states before the first input, so the step must reach past them.
        let depth = k + program.first_input_step();
        let mut replay: Vec<String> = ["induct", "--plain", "-d", &depth.to_string()].map(String::from).into();
        replay.extend(common.settings.iter().flat_map(|(name, value)| ["--set".into(), format!("{name}={value}")]));
        for NamedLemma { name, assumed } in lemmas {
            let (short, long) = if *assumed { ("--assume", "--assume") } else { ("-l", "--lemma") };
            match name.starts_with('-') {
                true => replay.push(format!("{long}={name}")),
                false => replay.extend([short.into(), name.clone()]),
            }
        }
        replay.extend(common.plc.as_arguments());
        let files = self.files_with(path).into_iter();
        let words: Vec<String> =
            files.map(|file| file.display().to_string()).chain([self.problem.target.clone()]).collect();
        replay.extend(words.iter().any(|word| word.starts_with('-')).then(|| "--".into()));
        [replay, words].concat()
    }
}
