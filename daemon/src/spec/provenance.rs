//! All of a spec's receipts, and which of them vouch for a version of a document.

use xchecker_protocol::Phase;

use crate::store::receipt::{Lineage, Receipt};
use crate::store::{Hash, SpecDir, StoreError};

pub struct Provenance {
    /// By id, and so oldest first within each phase.
    pub receipts: Vec<(String, Receipt)>,
    /// Those that cannot be read, and why.
    pub corrupt: Vec<(String, String)>,
}

impl Provenance {
    pub fn of(spec: &SpecDir) -> Result<Self, StoreError> {
        let mut all = Self { receipts: Vec::new(), corrupt: Vec::new() };
        let mut ids = spec.receipt_ids()?;
        ids.sort();
        for id in ids {
            match spec.receipt(&id) {
                Ok(receipt) => all.receipts.push((id, receipt)),
                Err(problem) => all.corrupt.push((id, problem)),
            }
        }
        Ok(all)
    }

    pub fn receipt(&self, id: &str) -> Option<&Receipt> {
        let place = self.receipts.binary_search_by_key(&id, |(id, _)| id).ok()?;
        Some(&self.receipts[place].1)
    }

    /// Each account of how the phase's document came to have this meaning, with the id of its
    /// receipt, oldest first. Those that fixups have moved on come last.
    pub fn lineages(&self, phase: Phase, meaning: Hash) -> impl Iterator<Item = (&str, &Lineage)> {
        let standing = || self.receipts.iter().filter(|(_, receipt)| receipt.stands());
        let own = standing().filter_map(|(id, receipt)| Some((id, receipt.lineage.as_ref()?)));
        let rebased =
            standing().flat_map(|(_, receipt)| &receipt.fixups).flat_map(|record| &record.rebased);
        own.chain(rebased)
            .filter(move |(id, lineage)| {
                id.starts_with(phase.name()) && lineage.document == meaning
            })
            .map(|(id, lineage)| (id.as_str(), lineage))
    }
}
