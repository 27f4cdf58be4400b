//! Takes in the specs of Kiro, spec-kit, OpenSpec and the xchecker CLI, and leaves theirs as they are.

mod find;
mod read;

use std::collections::HashSet;
use std::path::Path;

use xchecker_protocol::exchange::{Format, ImportOutcome, ImportReport, Imported};
use xchecker_protocol::history::Origin;
use xchecker_protocol::{Failure, Phase, SpecId};

pub use self::find::has_an_old_idea;
use self::read::Foreign;
use super::idea;
use super::input::Input;
use super::outline::{Mark, Outline};
use super::snapshot::Snapshot;
use crate::config::Project;
use crate::store::receipt::{Receipt, Sources};
use crate::store::{Hash, History, IDEA_FILE, IMPORTED, LOCK_FILE, SpecWriter};

pub fn import(
    project: &Project,
    path: &Path,
    id: Option<SpecId>,
    dry_run: bool,
) -> Result<ImportReport, Failure> {
    let real = project.cwd.join(path).canonicalize().map_err(|error| {
        Failure::usage(format!("cannot read {}: {error}", path.display())).hint("check the path")
    })?;
    // One of a spec's documents stands for the spec.
    let found = find::specs_at(real.parent().filter(|_| real.is_file()).unwrap_or(&real));
    if found.is_empty() {
        return Err(Failure::usage(format!("there is no spec to import at {}", path.display()))
            .hint("name a project, or a folder such as .kiro/specs/<name>, specs/001-<name> or openspec/changes/<name>"));
    } else if id.is_some() && found.len() > 1 {
        return Err(Failure::usage(format!(
            "--id names one spec, and there are {} here",
            found.len()
        ))
        .hint("name one spec's folder"));
    }
    let (mut taken, mut specs) = (HashSet::new(), Vec::new());
    for (format, source) in found {
        let spec_id = id.clone().map_or_else(|| free_id(&source, format, &mut taken), Ok)?;
        let mut imported = Imported {
            spec_id,
            format,
            source,
            outcome: ImportOutcome::Refused,
            reason: None,
            phases: Vec::new(),
            criteria: 0,
            tasks: 0,
            ticked: 0,
            attachments: Vec::new(),
        };
        match take_in(project, &mut imported, dry_run) {
            Ok(outcome) => imported.outcome = outcome,
            Err(failure) => {
                let Failure { message, hint, .. } = project.redacted(failure);
                imported.reason =
                    Some(hint.map_or(message.clone(), |hint| format!("{message}; {hint}")));
            }
        }
        specs.push(imported);
    }
    Ok(ImportReport { specs })
}

/// The folder's name. An OpenSpec change may have that of a capability, and then gets its format too.
fn free_id(folder: &Path, format: Format, taken: &mut HashSet<SpecId>) -> Result<SpecId, Failure> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let words = || {
        name.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-")
    };
    let plain: SpecId = name.parse().or_else(|_| words().parse()).map_err(|problem: String| {
        Failure::usage(format!("{name} cannot be an id: {problem}"))
            .hint("import that folder by itself, with --id")
    })?;
    let id = if taken.contains(&plain) {
        format!("{plain}-{format}").parse().map_err(Failure::usage)?
    } else {
        plain
    };
    taken.insert(id.clone());
    Ok(id)
}

fn take_in(
    project: &Project,
    report: &mut Imported,
    dry_run: bool,
) -> Result<ImportOutcome, Failure> {
    let foreign = Foreign::read(report.format, &report.source)?;
    let idea = idea::checked(project, "idea", &foreign.idea)?;
    let outline = |phase| Outline::of(foreign.documents.get(&phase).map_or("", String::as_str));
    let tasks = outline(Phase::Tasks);
    report.phases = foreign.documents.keys().copied().collect();
    report.criteria = outline(Phase::Requirements).criteria().count();
    report.tasks = tasks.tasks().count();
    report.ticked = tasks.tasks().filter(|task| task.mark() == Some(Mark::Ticked)).count();

    let id = &report.spec_id;
    let lock =
        (!dry_run).then(|| SpecWriter::briefly(&project.state_dir, id, "xc import")).transpose()?;
    let snapshot = Snapshot::of(project, id)?;
    let is_in_place = snapshot.dir.path.canonicalize().is_ok_and(|own| own == report.source);
    let is_recorded = |phase: &Phase| snapshot.lineage(*phase).is_some();
    if snapshot.idea().is_some()
        && foreign.documents.keys().all(is_recorded)
        && (is_in_place || was_imported(&snapshot, &foreign)?)
    {
        return Ok(ImportOutcome::Unchanged);
    }
    // What an import that was cut short has left is no obstacle.
    let differs = |phase| {
        snapshot
            .document(phase)
            .is_some_and(|own| foreign.documents.get(&phase).is_none_or(|theirs| own != theirs))
    };
    if Phase::ALL.into_iter().any(differs) || snapshot.idea().is_some_and(|own| own != idea) {
        let is_an_import =
            snapshot.attempts().any(|(_, receipt)| receipt.flags.contains_key("import"));
        return Err(match is_an_import {
            true => Failure::usage(format!("{id} was imported before, and this text differs"))
                .hint("make the same change in that spec, or import this folder with another --id"),
            false => Failure::usage(format!("another spec is called {id}"))
                .hint("import this folder with --id"),
        });
    }

    let keeps_its_name = report.format == Format::Xchecker && report.source.ends_with(id.as_str());
    let mut others = Vec::new();
    for (name, bytes) in foreign.rest.iter().filter(|_| !is_in_place) {
        match name.as_str() {
            // Those hold copies of the files that were sent, and git is not to see them.
            _ if report.format == Format::Xchecker
                && (name.starts_with("context/") || name.starts_with('.')) => {}
            _ if keeps_its_name && (name == LOCK_FILE || name.starts_with("receipts/")) => {
                others.push((name.clone(), bytes))
            }
            _ => {
                others.push((format!("{IMPORTED}/{name}"), bytes));
                report.attachments.push(name.clone());
            }
        }
    }
    let Some(spec) = lock else { return Ok(ImportOutcome::Imported) };
    others.iter().try_for_each(|(within, bytes)| spec.write(within, bytes))?;
    spec.replace(IDEA_FILE, &idea, Origin::Imported)?;
    for (&phase, text) in &foreign.documents {
        spec.replace(&phase.document_path(), text, Origin::Imported)?;
    }
    let snapshot = Snapshot::of(project, id)?;
    snapshot.keep(&spec, [Input::Principles])?;
    for (&phase, text) in &foreign.documents {
        let mut receipt = Receipt::new(id.clone(), phase);
        receipt.flags.insert("import".into(), report.format.to_string());
        receipt.wrote(text, snapshot.inputs(phase), Sources::new());
        spec.record(&receipt)?;
    }
    Ok(ImportOutcome::Imported)
}

/// Whether these very documents have come in before, whatever has become of them since.
fn was_imported(snapshot: &Snapshot, foreign: &Foreign) -> Result<bool, Failure> {
    let history = History::of(&snapshot.dir)?;
    let has = |(&phase, text): (&Phase, &String)| {
        let mut imported = history
            .accepted(&phase.document_path())
            .filter(|version| version.origin == Origin::Imported);
        imported.any(|version| Hash::of_markdown(&history.text(version)) == Hash::of_markdown(text))
    };
    Ok(foreign.documents.iter().all(has))
}
