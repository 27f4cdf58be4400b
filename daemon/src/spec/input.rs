//! The files of its own that a phase is made from.

use std::path::{Path, PathBuf};

use xchecker_protocol::Phase;
use xchecker_protocol::location::STATE_DIR;

use crate::store::{IDEA_FILE, PRINCIPLES_FILE, SpecDir};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Idea,
    Principles,
    Document(Phase),
}

impl Input {
    pub fn of(phase: Phase) -> impl Iterator<Item = Self> {
        [Self::Idea, Self::Principles].into_iter().chain(phase.earlier().map(Self::Document))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::of(Phase::Final).chain([Self::Document(Phase::Final)])
    }

    /// Its key in a receipt's lineage.
    pub fn name(self) -> &'static str {
        match self {
            Self::Idea => "idea",
            Self::Principles => "principles",
            Self::Document(phase) => phase.name(),
        }
    }

    /// What the spec's history calls it.
    pub fn within(self) -> String {
        match self {
            Self::Idea => IDEA_FILE.into(),
            Self::Principles => PRINCIPLES_FILE.into(),
            Self::Document(phase) => phase.document_path(),
        }
    }

    pub fn file(self, state_dir: &Path, spec: &SpecDir) -> PathBuf {
        if self == Self::Principles { state_dir } else { &spec.path }.join(self.within())
    }

    pub fn public_path(self, spec: &SpecDir) -> String {
        match self {
            Self::Principles => format!("{STATE_DIR}/{PRINCIPLES_FILE}"),
            _ => spec.public_path(&self.within()),
        }
    }
}
