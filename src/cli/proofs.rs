//! Checked proofs, and the files that `--certificate` and `--emit-lemmas` make of them.
//!
//! The files are rewritten after each proof, so that a time-out leaves those that were settled.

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
use crate::ir::{Logic, Proof, Term};
use crate::report::{Outcome, render_certificate, write_whole};

pub struct Proofs {
    certificate_path: Option<PathBuf>,
    certificate: String,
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
        Ok(Proofs { certificate_path, certificate: String::new(), lemmas_path, lemmas: Vec::new(), count: 0 })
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
            self.proofs.certificate +=
                &render_certificate(&self.problem.property.name, safety.obligation(), proof, &relied_on);
            write_whole(path, &self.proofs.certificate)?;
        }
        if let Some(path) = self.proofs.lemmas_path.clone() {
            outcome.notes.push(self.emit(&path, safety, proof.k, stages)?);
        }
        Ok(outcome)
    }

    /// Returns how to replay the proof from the file.
    fn emit(&mut self, path: &Path, safety: &Safety, k: usize, stages: &[Vec<Term>]) -> Result<String, Failure> {
        let (problem, program) = (self.problem, &self.session.program);
        let mut taken = program.assertions();
        taken.extend(self.proofs.lemmas.iter().map(|lemma| lemma.name.clone()));
        let mut names =
            (1..).map(|number| format!("{}_lemma{number}", problem.property.name)).filter(|name| !taken.contains(name));
        let mut replay = format!("saltus induct --plain -d {k}");
        problem.lemmas.iter().for_each(|(name, _)| replay += &format!(" -l {name}"));
        for (stage, name) in stages.iter().zip(&mut names) {
            // The monitor of a temporal formula has no name in the source.
            let is_stated = |lemma: &Term| {
                *lemma != safety.goal.invariant || matches!(problem.property.logic(), Logic::Invariant(_))
            };
            let stated = |lemma: Term| if lemma == safety.goal.invariant { safety.invariant } else { lemma };
            let formula =
                program.show(&safety.model.system, Term::all(stage.iter().copied().filter(is_stated).map(stated)));
            replay += &format!(" -l {name}");
            self.proofs.lemmas.push(WrittenLemma { target: problem.target.clone(), name, formula });
        }
        write_whole(path, &program.with_lemmas(&self.session.sources, &self.proofs.lemmas))?;
        Ok(format!("replay with: {replay} {} '{}'", path.display(), problem.target))
    }
}
