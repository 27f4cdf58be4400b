//! What is verified, by area and by criterion.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SpecId;
use crate::verdict::Class;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CoverageRequest {
    /// Only these specs, and their areas.
    pub spec_ids: Vec<SpecId>,
    /// Only this area, and the specs that modify it.
    pub area: Option<String>,
    /// With neither of those, list every spec rather than the 10 with the widest gaps.
    pub all: bool,
    /// Record the totals for the trend. By default, as the config says.
    pub snapshot: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CoverageReport {
    /// The environment whose verdicts count.
    pub env: Option<String>,
    pub window_days: usize,
    /// Of the whole project.
    pub totals: Totals,
    /// The latest snapshot from before today.
    pub earlier: Option<Snapshot>,
    /// The greatest risk first.
    pub areas: Vec<AreaCoverage>,
    /// The widest gap first.
    pub specs: Vec<SpecCoverage>,
    pub warnings: Vec<String>,
}

/// How a criterion or a scenario stands, worst first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Standing {
    /// A scenario's latest verdict is a failure.
    Broken,
    /// It has no scenario.
    Gap,
    /// No verdict counts.
    Stale,
    /// A scenario has passed within the window, and none is failing.
    Verified,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AreaStatus {
    /// No scenario is passing, and one is failing.
    Failing,
    /// No scenario is tagged with it, or visits it.
    Uncovered,
    Stale,
    /// A scenario is passing.
    Covered,
}

spelt_as_serialized!(Standing, AreaStatus);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub specs: usize,
    /// The specs that have criteria, all of them verified.
    pub complete: usize,
    pub criteria: Standings,
    pub areas: AreaCounts,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Standings {
    pub verified: usize,
    pub broken: usize,
    pub stale: usize,
    pub gap: usize,
}

impl Standings {
    pub fn add(&mut self, standing: Standing) {
        *match standing {
            Standing::Verified => &mut self.verified,
            Standing::Broken => &mut self.broken,
            Standing::Stale => &mut self.stale,
            Standing::Gap => &mut self.gap,
        } += 1;
    }

    pub fn all(self) -> usize {
        self.verified + self.broken + self.stale + self.gap
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AreaCounts {
    pub covered: usize,
    pub failing: usize,
    pub stale: usize,
    pub uncovered: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub env: Option<String>,
    pub totals: Totals,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AreaCoverage {
    pub area: String,
    pub status: AreaStatus,
    /// `recent_tickets` × (2 if `critical`, else 1) + `recent_bugs`.
    pub risk: usize,
    pub critical: bool,
    /// The specs that modify it, and have changed within the window.
    pub recent_tickets: Vec<SpecId>,
    /// Its scenarios' `REAL_BUG` and `TEST_OUTDATED` verdicts within the window.
    pub recent_bugs: usize,
    pub scenarios: Standings,
}

impl AreaCoverage {
    /// "2 × 2 + 1 = 5".
    pub fn sum(&self) -> String {
        let (tickets, boost) = (self.recent_tickets.len(), 1 + usize::from(self.critical));
        format!("{tickets} × {boost} + {} = {}", self.recent_bugs, self.risk)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SpecCoverage {
    pub spec_id: SpecId,
    pub title: String,
    pub complete: bool,
    /// `unsatisfied` × `recency`.
    pub gap: f64,
    /// The criteria that are not verified.
    pub unsatisfied: usize,
    /// 2 if it has changed within 7 days, 1 within the window, else 0.5.
    pub recency: f64,
    pub criteria: Vec<CriterionCoverage>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CriterionCoverage {
    pub id: String,
    pub text: String,
    #[serde(flatten)]
    pub proof: Proof,
}

/// What the tests say of a criterion.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    pub status: Standing,
    /// Those that decide `status` come first.
    pub scenarios: Vec<ScenarioVerdict>,
}

impl Proof {
    /// The verdict that decides it.
    pub fn verdict(&self) -> Option<Class> {
        self.scenarios.first()?.verdict
    }

    /// "PASS", "REAL_BUG", "no scenario" or "not run".
    pub fn in_a_word(&self) -> String {
        self.scenarios.first().map_or("no scenario".into(), ScenarioVerdict::in_a_word)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ScenarioVerdict {
    /// It outlasts a change of the title, or of the steps.
    pub id: String,
    pub title: String,
    pub status: Standing,
    /// The latest, as any dispute has corrected it. Null if that was on other words.
    pub verdict: Option<Class>,
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
    /// Why it is stale.
    pub reason: Option<String>,
}

impl ScenarioVerdict {
    pub fn in_a_word(&self) -> String {
        let verdict = self.verdict.map(|class| class.to_string());
        self.reason.clone().or(verdict).unwrap_or_default()
    }
}
