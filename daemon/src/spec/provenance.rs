//! All of a spec's receipts, and which of them vouch for a version of a document.

use std::collections::HashMap;
use std::sync::Arc;

use xchecker_protocol::Phase;
use xchecker_protocol::canonical::Canonical;
use xchecker_protocol::workspace::{Execution, Metrics};

use super::Engine;
use crate::parallel;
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
        for (receipt, id) in parallel::map(&ids, |id| spec.receipt(id)).into_iter().zip(ids) {
            match receipt {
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

/// What a spec's receipts say of its attempts.
#[derive(Debug)]
pub struct Attempts {
    /// Oldest first.
    pub executions: Canonical<Vec<Execution>>,
    pub metrics: Metrics,
    /// By the path of a version in the history.
    pub authors: HashMap<String, Author>,
}

#[derive(Debug, Clone, Default)]
pub struct Author {
    pub model: Option<String>,
    pub instruction: Option<String>,
}

impl Engine {
    pub fn attempts(&self, spec: &SpecDir) -> Result<Arc<Attempts>, StoreError> {
        self.attempts.get(&spec.id, |reads| {
            reads.note_all_in(spec.path.join("receipts"));
            let (mut executions, mut authors) = (Vec::new(), HashMap::new());
            for (_, receipt) in Provenance::of(spec)?.receipts {
                let execution = execution(&receipt);
                let author =
                    Author { model: execution.model.clone(), instruction: receipt.instruction };
                for path in receipt.kept {
                    authors.entry(path).or_insert_with(|| author.clone());
                }
                executions.push(execution);
            }
            executions.sort_by_key(|execution| execution.timestamp);
            Ok(Attempts {
                metrics: metrics(&executions),
                executions: Canonical::of(&executions),
                authors,
            })
        })
    }
}

fn metrics(timeline: &[Execution]) -> Metrics {
    let successful = timeline.iter().filter(|execution| execution.success).count();
    let sum = |tokens: fn(&Execution) -> Option<u64>| {
        timeline.iter().filter_map(tokens).fold(0, u64::saturating_add)
    };
    Metrics {
        total_executions: timeline.len(),
        successful_executions: successful,
        failed_executions: timeline.len() - successful,
        total_tokens_input: sum(|execution| execution.tokens_input),
        total_tokens_output: sum(|execution| execution.tokens_output),
        total_fixups: timeline.iter().filter_map(|execution| execution.fixup_count).sum(),
        first_execution: timeline.first().map(|execution| execution.timestamp),
        last_execution: timeline.last().map(|execution| execution.timestamp),
    }
}

fn execution(receipt: &Receipt) -> Execution {
    Execution {
        phase: receipt.step().into(),
        timestamp: receipt.emitted_at,
        exit_code: receipt.exit_code,
        success: receipt.exit_code == 0,
        tokens_input: receipt.llm.as_ref().map(|llm| llm.tokens_input),
        tokens_output: receipt.llm.as_ref().map(|llm| llm.tokens_output),
        fixup_count: receipt
            .fixups
            .as_ref()
            .filter(|_| receipt.flags.contains_key("apply_fixups"))
            .map(|record| record.touched.len()),
        model: Some(receipt.model_full_name.clone()).filter(|model| !model.is_empty()),
        provider: receipt.llm.as_ref().map(|llm| llm.provider.clone()),
    }
}
