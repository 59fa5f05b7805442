//! How engines talk: all append to one log in shared memory, and each reads it at its own pace.
//!
//! Nobody ever waits for a reader, so a paused or dead worker holds nothing up. The log's order is also the order
//! of proof: an entry of lemmas relies only on those before it.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::engine::Peers;
use crate::ir::{PackedTerms, Term, Trace};
use crate::solver::shared_log;

#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    SafeUpTo(usize),
    Lemmas { lemmas: PackedTerms, k: usize },
    Holds { lemmas: PackedTerms, k: usize },
    Fails { trace: Trace, shortest: bool },
    Exhausted,
    GaveUp(String),
    Crashed(String),
}

/// One participant's end of the log.
pub(super) struct Link {
    file: Rc<File>,
    author: u8,
    read_up_to: Cell<u64>,
}

/// The author's number, then the length of the entry.
const HEADER: usize = 1 + size_of::<usize>();

impl Link {
    /// A new log, and its first participant.
    pub fn open() -> io::Result<Link> {
        Ok(Link { file: Rc::new(shared_log()?), author: u8::MAX, read_up_to: Cell::new(0) })
    }

    pub fn join(&self, author: u8) -> Link {
        Link { file: self.file.clone(), author, read_up_to: Cell::new(0) }
    }

    /// # Panics
    /// If memory has run out. Going on could leave later lemmas without the ones that they rely on.
    pub fn append(&self, entry: &Entry) {
        let body = postcard::to_stdvec(entry).expect("entries can be serialised");
        let record = [&[self.author][..], &body.len().to_ne_bytes(), &body].concat();
        (&*self.file).write_all(&record).expect("the shared log has room");
    }

    /// What the others have written since the last call, with their numbers.
    pub fn news(&self) -> Vec<(u8, Entry)> {
        let unread = self.file.metadata().map_or(0, |metadata| metadata.len()).saturating_sub(self.read_up_to.get());
        let mut bytes = vec![0; unread as usize];
        let mut entries = Vec::new();
        let mut rest = self.file.read_exact_at(&mut bytes, self.read_up_to.get()).map_or(&[][..], |()| &bytes);
        while let Some(([author, length @ ..], tail)) = rest.split_first_chunk::<HEADER>()
            && let Some((body, tail)) = tail.split_at_checked(usize::from_ne_bytes(*length))
        {
            if *author != self.author {
                entries.extend(postcard::from_bytes(body).ok().map(|entry| (*author, entry)));
            }
            self.read_up_to.update(|offset| offset + (HEADER + body.len()) as u64);
            rest = tail;
        }
        entries
    }
}

impl Peers for Link {
    fn safe_up_to(&self, depth: usize) {
        self.append(&Entry::SafeUpTo(depth));
    }

    fn share(&self, lemmas: &[Term], k: usize) {
        if !lemmas.is_empty() {
            self.append(&Entry::Lemmas { lemmas: PackedTerms::pack(lemmas), k });
        }
    }

    fn received(&self) -> Vec<Term> {
        let lemmas = |(_, entry)| if let Entry::Lemmas { lemmas, .. } = entry { lemmas.unpack() } else { Vec::new() };
        self.news().into_iter().flat_map(lemmas).collect()
    }
}
