//! The user's record of model calls: a file for each UTC day, shared by all their projects.
//!
//! A call is entered with an estimate before it is made, and a second entry corrects that
//! afterwards. So spending is a plain sum, and a crash leaves the estimate standing.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::iter::Sum;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use same_file::Handle;
use serde::{Deserialize, Serialize};
use xchecker_protocol::SpecId;
use xchecker_protocol::job::Usage;

use super::{SchemaVersion, StoreError, files, lines};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub schema_version: SchemaVersion,
    /// When the call began, for its correction too.
    pub at: Timestamp,
    pub project: String,
    pub spec_id: SpecId,
    pub provider: String,
    pub model: String,
    pub amount: Amount,
}

/// A [`Usage`] that sums exactly, and can be negative.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amount {
    calls: i64,
    tokens_input: i64,
    tokens_output: i64,
    micro_usd: i64,
    /// The calls whose cost is a guess.
    estimates: i64,
}

impl Amount {
    fn combine(self, other: Self, with: fn(i64, i64) -> i64) -> Self {
        Self {
            calls: with(self.calls, other.calls),
            tokens_input: with(self.tokens_input, other.tokens_input),
            tokens_output: with(self.tokens_output, other.tokens_output),
            micro_usd: with(self.micro_usd, other.micro_usd),
            estimates: with(self.estimates, other.estimates),
        }
    }

    pub fn less(self, other: Self) -> Self {
        self.combine(other, i64::saturating_sub)
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = self.combine(other, i64::saturating_add);
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), |sum, amount| sum.combine(amount, i64::saturating_add))
    }
}

impl From<Usage> for Amount {
    fn from(usage: Usage) -> Self {
        Self {
            calls: usage.calls.into(),
            tokens_input: usage.tokens_input.try_into().unwrap_or(i64::MAX),
            tokens_output: usage.tokens_output.try_into().unwrap_or(i64::MAX),
            micro_usd: (usage.cost_usd * 1e6).round() as i64,
            estimates: usage.estimated.into(),
        }
    }
}

impl From<Amount> for Usage {
    fn from(amount: Amount) -> Self {
        Self {
            calls: amount.calls.clamp(0, u32::MAX.into()) as u32,
            tokens_input: amount.tokens_input.max(0) as u64,
            tokens_output: amount.tokens_output.max(0) as u64,
            cost_usd: amount.micro_usd.max(0) as f64 / 1e6,
            estimated: amount.estimates > 0,
        }
    }
}

/// One day's spending, by project.
pub type Totals = HashMap<String, Amount>;

/// Remembers the sums of what it has read, so that an entry costs the same however many there are.
#[derive(Debug, Default)]
pub struct Ledger(Mutex<Option<Tally>>);

#[derive(Debug)]
struct Tally {
    file: Handle,
    bytes_read: u64,
    totals: Totals,
}

pub fn day_of(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

pub fn file(data_dir: &Path, day: Date) -> PathBuf {
    data_dir.join(format!("ledger/{day}.jsonl"))
}

/// A day's entries, with the number of each line that cannot be read.
pub fn read(data_dir: &Path, day: Date) -> Result<Vec<Result<Entry, usize>>, StoreError> {
    let path = file(data_dir, day);
    let bytes = files::if_present(fs::read(&path)).map_err(StoreError::io("read", &path))?;
    Ok(lines::decode(&bytes.unwrap_or_default()).collect())
}

impl Ledger {
    /// Adds `entry`, if `admit` agrees on seeing the day's totals. No other process or job
    /// can add one between the two.
    pub fn add_if<T, E>(
        &self,
        data_dir: &Path,
        entry: &Entry,
        admit: impl FnOnce(&Totals) -> Result<T, E>,
    ) -> Result<Result<T, E>, StoreError> {
        let path = file(data_dir, day_of(entry.at));
        fs::create_dir_all(data_dir.join("ledger")).map_err(StoreError::io("write", &path))?;
        let file = files::open_to_append(&path)?;
        let attempt = || {
            file.lock()?;
            let verdict = self.with_totals(&path, &file, admit)?;
            if verdict.is_ok() {
                lines::append(&file, entry)?;
            }
            Ok(verdict)
        };
        let outcome = attempt();
        let _ = file.unlock();
        // A correction that a power cut loses leaves the estimate; a call must not be lost.
        let synced = if entry.amount.calls > 0 { file.sync_data() } else { Ok(()) };
        synced.and(outcome).map_err(StoreError::io("write", &path))
    }

    fn with_totals<T>(
        &self,
        path: &Path,
        mut file: &File,
        look: impl FnOnce(&Totals) -> T,
    ) -> io::Result<T> {
        let mut remembered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (identity, length) = (Handle::from_path(path)?, file.metadata()?.len());
        remembered.take_if(|tally| tally.file != identity || tally.bytes_read > length);
        let tally = remembered.get_or_insert(Tally {
            file: identity,
            bytes_read: 0,
            totals: Totals::new(),
        });

        let mut unread = Vec::new();
        file.seek(SeekFrom::Start(tally.bytes_read))?;
        tally.bytes_read += file.read_to_end(&mut unread)? as u64;
        for entry in lines::decode::<Entry>(&unread).flatten() {
            *tally.totals.entry(entry.project).or_default() += entry.amount;
        }
        Ok(look(&tally.totals))
    }
}
