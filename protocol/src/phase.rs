//! The six phases of a spec, and the stages of a job.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A step of the pipeline. Phases compare in the order in which they run.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Requirements,
    Design,
    Tasks,
    Review,
    Fixup,
    Final,
}

impl Phase {
    pub const ALL: [Self; 6] =
        [Self::Requirements, Self::Design, Self::Tasks, Self::Review, Self::Fixup, Self::Final];

    pub fn name(self) -> &'static str {
        match self {
            Self::Requirements => "requirements",
            Self::Design => "design",
            Self::Tasks => "tasks",
            Self::Review => "review",
            Self::Fixup => "fixup",
            Self::Final => "final",
        }
    }

    /// The name of the phase's document within `artifacts/`.
    pub fn file_name(self) -> String {
        format!("{}0-{self}.md", self as u8)
    }

    /// The path of the phase's document within its spec's folder.
    pub fn document_path(self) -> String {
        format!("artifacts/{}", self.file_name())
    }

    /// The phases before this one, in order.
    pub fn earlier(self) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().take_while(move |&phase| phase < self)
    }

    /// This phase and those before it, in order.
    pub fn and_earlier(self) -> impl Iterator<Item = Self> {
        self.earlier().chain([self])
    }

    /// The phases whose documents must exist before this one can run. A spec can be handed over
    /// without a review.
    pub fn prerequisites(self) -> impl Iterator<Item = Self> {
        match self {
            Self::Final => Self::Review.earlier(),
            _ => self.earlier(),
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Phase {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|phase| phase.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| format!("the phases are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// A piece of a job that has its own progress, receipt and model: a phase, or a step of `xc qa`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Requirements,
    Design,
    Tasks,
    Review,
    Fixup,
    Final,
    Fetch,
    Feature,
    Impact,
    Script,
    Exec,
    Heal,
    Report,
    Explore,
    Promote,
    Draft,
    Enrich,
}

impl Stage {
    pub fn phase(self) -> Option<Phase> {
        Phase::ALL.into_iter().find(|&phase| self == phase)
    }
}

impl From<Phase> for Stage {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Requirements => Self::Requirements,
            Phase::Design => Self::Design,
            Phase::Tasks => Self::Tasks,
            Phase::Review => Self::Review,
            Phase::Fixup => Self::Fixup,
            Phase::Final => Self::Final,
        }
    }
}

impl PartialEq<Phase> for Stage {
    fn eq(&self, phase: &Phase) -> bool {
        *self == Self::from(*phase)
    }
}

spelt_as_serialized!(Stage);
