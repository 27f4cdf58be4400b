//! What has been spent, and what may be.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::job::Usage;
use crate::text::{count, dollars};

/// Days are in UTC.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    /// Today in all the user's projects, against the user's ceiling.
    pub today: Gauge,
    /// Today in this project, against its own cap.
    pub today_here: Gauge,
    /// How many days the tables cover, today included.
    pub days: u16,
    /// All projects.
    pub by_day: BTreeMap<String, Usage>,
    /// All projects.
    pub by_model: BTreeMap<String, Usage>,
    /// This project.
    pub by_spec: BTreeMap<String, Usage>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Gauge {
    pub used: Usage,
    pub daily_calls: u32,
    pub daily_usd: f64,
}

impl Gauge {
    /// How much of the nearer cap is used, where 1 is all.
    pub fn share(self) -> f64 {
        let calls = match self.daily_calls {
            0 => 1.0,
            cap => f64::from(self.used.calls) / f64::from(cap),
        };
        // With no money to spend and none spent, the quotient is NaN, which `max` passes over.
        calls.max(self.used.cost_usd / self.daily_usd)
    }
}

impl fmt::Display for Gauge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (calls, most) = (self.used.calls, count(self.daily_calls as usize, "call"));
        write!(f, "{calls} of {most} and {} of {}", self.used.cost(), dollars(self.daily_usd))
    }
}
