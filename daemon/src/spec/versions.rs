//! Lists, compares and restores the versions in a spec's history.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use xchecker_protocol::history::{
    Differences, Origin, Restored, VersionInfo, VersionList, VersionText,
};
use xchecker_protocol::patch::FileDiff;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::input::Input;
use super::provenance::{Author, Provenance};
use super::snapshot::Snapshot;
use super::{Engine, revision};
use crate::config::Project;
use crate::patch;
use crate::store::receipt::Receipt;
use crate::store::{Hash, History, SpecDir, SpecWriter, Version, canonical, files};

pub struct Versions<'a> {
    project: &'a Project,
    spec: SpecDir,
    history: History,
}

impl<'a> Versions<'a> {
    pub fn of(project: &'a Project, id: &SpecId) -> Result<Self, Failure> {
        let spec = SpecDir::existing(&project.state_dir, id)?;
        Ok(Self { project, history: History::of(&spec)?, spec })
    }

    fn numbered(&self, number: usize) -> Result<&Version, Failure> {
        let id = &self.spec.id;
        number.checked_sub(1).and_then(|index| self.history.versions.get(index)).ok_or_else(|| {
            Failure::usage(format!("{id} has no version {number}"))
                .hint(format!("`xc history {id}` lists them"))
        })
    }

    /// Where the file of a version is, and what diffs call it.
    fn home(&self, version: &Version) -> (PathBuf, String) {
        match version.home() {
            Some(within) => (self.spec.path.join(&within), self.spec.public_path(&within)),
            None => (
                Input::Principles.file(&self.project.state_dir, &self.spec),
                Input::Principles.public_path(&self.spec),
            ),
        }
    }

    fn current(&self, version: &Version) -> Result<Option<String>, Failure> {
        Ok(files::read_text(&self.home(version).0)?)
    }

    fn between(&self, name: &str, old: Option<&str>, new: Option<&str>) -> FileDiff {
        let [old, new] = [old, new].map(|text| text.map(canonical::markdown));
        patch::redacted(&self.project.scanner, patch::between(name, old.as_deref(), new.as_deref()))
    }

    /// The spec's inputs, documents and acceptance tests, or the one document: where each is, and
    /// what diffs call it.
    fn files(&self, only: Option<Phase>) -> Vec<(PathBuf, String)> {
        let spec = &self.spec;
        let inputs = Input::all()
            .filter(|&input| only.is_none_or(|phase| input == Input::Document(phase)))
            .map(|input| (input.file(&self.project.state_dir, spec), input.public_path(spec)));
        let homes = self.history.versions.iter().filter_map(Version::home);
        let tests: BTreeSet<String> =
            homes.filter(|within| only.is_none() && within.starts_with("qa/")).collect();
        let tests = tests.iter().map(|within| (spec.path.join(within), spec.public_path(within)));
        inputs.chain(tests).collect()
    }

    pub fn list(&self, engine: &Engine, only: Option<Phase>) -> Result<VersionList, Failure> {
        let attempts = engine.attempts(&self.spec)?;
        let (mut versions, mut latest) = (Vec::new(), HashMap::<&str, String>::new());
        let is_wanted =
            |version: &&Version| only.is_none_or(|phase| version.file == phase.file_name());
        for (version, number) in
            self.history.versions.iter().zip(1..).filter(|(version, _)| is_wanted(version))
        {
            let text = self.history.text(version);
            let Author { model, instruction } =
                attempts.authors.get(&version.path).cloned().unwrap_or_default();
            let is_a_document = version.origin != Origin::Unplaced;
            let before = latest.get(&*version.file).filter(|_| is_a_document);
            let FileDiff { added, removed, .. } =
                self.between("", before.map(String::as_str), Some(&text));
            versions.push(VersionInfo {
                number: Some(number),
                file: version.file.clone(),
                origin: version.origin,
                at: Some(version.at),
                current: false,
                added,
                removed,
                model,
                instruction,
            });
            if version.origin.was_accepted() {
                latest.insert(&version.file, text);
            }
        }

        for (path, _) in self.files(only) {
            let Some(text) = files::read_text(&path)? else { continue };
            let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let FileDiff { added, removed, .. } =
                self.between("", latest.get(&*file).map(String::as_str), Some(&text));
            match versions.iter_mut().rfind(|info| info.file == file && info.origin.was_accepted())
            {
                Some(last) if added + removed == 0 => last.current = true,
                _ => versions.push(VersionInfo {
                    number: None,
                    file,
                    origin: Origin::Edited,
                    at: None,
                    current: true,
                    added,
                    removed,
                    model: None,
                    instruction: None,
                }),
            }
        }
        Ok(VersionList { spec_id: self.spec.id.clone(), versions })
    }

    pub fn show(&self, number: usize) -> Result<VersionText, Failure> {
        let version = self.numbered(number)?;
        let text = self.project.scanner.redact(&self.text(version)?).into_owned();
        Ok(VersionText { number, file: version.file.clone(), text })
    }

    fn text(&self, version: &Version) -> Result<String, Failure> {
        Ok(self.spec.text(&version.path)?.unwrap_or_default())
    }

    pub fn diff(
        &self,
        from: Option<usize>,
        to: Option<usize>,
        only: Option<Phase>,
    ) -> Result<Differences, Failure> {
        let mut files = match (from, to, only) {
            (Some(from), _, None) => vec![self.compare(from, to)?],
            (None, None, _) => self.latest_changes(only)?,
            _ => {
                return Err(Failure::usage("that is not a pair of versions")
                    .hint("give one number, two numbers, or a phase alone"));
            }
        };
        files.retain(|file| file.added + file.removed > 0);
        Ok(Differences { files })
    }

    fn compare(&self, from: usize, to: Option<usize>) -> Result<FileDiff, Failure> {
        let old = self.numbered(from)?;
        let new = match to.map(|to| self.numbered(to)).transpose()? {
            Some(new) if new.file != old.file => {
                return Err(Failure::usage(format!(
                    "those are versions of two files, {} and {}",
                    old.file, new.file
                ))
                .hint(format!("`xc history {}` lists each version's file", self.spec.id)));
            }
            Some(new) => Some(self.text(new)?),
            None => self.current(old)?,
        };
        Ok(self.between(&self.home(old).1, Some(&self.text(old)?), new.as_deref()))
    }

    /// Each file against the last version that read otherwise.
    fn latest_changes(&self, only: Option<Phase>) -> Result<Vec<FileDiff>, Failure> {
        let mut changes = Vec::new();
        for (path, name) in self.files(only) {
            let now = files::read_text(&path)?;
            let hash = now.as_deref().map(Hash::of_markdown);
            let mut kept = self.history.accepted(&name).map(|version| self.history.text(version));
            if let Some(old) = kept.find(|text| Some(Hash::of_markdown(text)) != hash) {
                changes.push(self.between(&name, Some(&old), now.as_deref()));
            }
        }
        Ok(changes)
    }

    pub fn restore(&self, numbers: &[usize]) -> Result<Restored, Failure> {
        let (project, id) = (self.project, &self.spec.id);
        let mut chosen: Vec<(usize, &Version, String)> = Vec::new();
        for &number in numbers {
            let version = self.numbered(number)?;
            if version.origin == Origin::Unplaced {
                return Err(Failure::usage(format!("version {number} is a patch, not a document"))
                    .hint(format!("to read it: xc history {id} {number}")));
            } else if let Some((other, ..)) =
                chosen.iter().find(|(_, other, _)| other.file == version.file)
            {
                return Err(Failure::usage(format!(
                    "{other} and {number} are both versions of {}",
                    version.file
                ))
                .hint("name one version of each file"));
            }
            chosen.push((number, version, self.text(version)?));
        }

        let spec = SpecWriter::briefly(&project.state_dir, id, "xc restore")?;
        let mut files = Vec::new();
        for (_, version, text) in &chosen {
            let ((path, name), old) =
                (self.home(version), self.current(version).unwrap_or_default());
            let text = &match old.as_ref().filter(|_| version.file == Phase::Tasks.file_name()) {
                Some(ticked) => revision::with_ticks_of(ticked, text),
                None => text.clone(),
            };
            spec.replace_file(&path, &version.file, |_| true, text, Origin::Restored)?;
            files.push(self.between(&name, old.as_deref(), Some(text)));
        }
        files.retain(|file| file.added + file.removed > 0);

        let (snapshot, provenance) =
            (Snapshot::read(&project.state_dir, &spec)?, Provenance::of(&spec)?);
        for (number, version, _) in chosen {
            if let Some(phase) =
                Phase::ALL.into_iter().find(|phase| phase.file_name() == version.file)
                && let Some(mut receipt) = receipt_again(&snapshot, &provenance, phase)
            {
                receipt.flags.insert("restore".into(), number.to_string());
                spec.record(&receipt)?;
            }
        }
        Ok(Restored {
            files,
            progress: Snapshot::read(&project.state_dir, &spec)?.progress(project),
        })
    }
}

/// A restored document is as fresh as it was for what it was made from. One that no receipt vouches
/// for is a hand edit.
fn receipt_again(snapshot: &Snapshot, provenance: &Provenance, phase: Phase) -> Option<Receipt> {
    let inputs = snapshot.inputs(phase);
    let lineages = provenance.lineages(phase, snapshot.meaning(phase)?);
    let (id, lineage) = lineages.max_by_key(|&(id, lineage)| (lineage.inputs == inputs, id))?;
    let original = provenance.receipt(id)?;
    let mut receipt = Receipt::new(snapshot.dir.id.clone(), phase);
    receipt.vouch(snapshot.document(phase)?, lineage.clone());
    receipt.packet = original.packet.clone();
    // Whether fixups are applied is a fact about other files, which stay as they are.
    receipt.fixups = snapshot.fixup_record().filter(|_| phase == Phase::Fixup).cloned();
    Some(receipt)
}
