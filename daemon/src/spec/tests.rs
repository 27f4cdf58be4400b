//! A run with the disk full at each step of each write in turn.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;
use xchecker_protocol::Phase;
use xchecker_protocol::job::RunReport;

use super::*;
use crate::patch::{Journal, Tree};
use crate::store::{SpecWriter, faults, files};

const BY_HAND: &str = "# Requirements\n\nWritten by hand.\n";

fn run(runtime: &Runtime, project: &Project, request: &RunRequest) -> Result<RunReport, Failure> {
    let spec = SpecWriter::briefly(&project.state_dir, &request.spec_id, "a test")?;
    let (engine, cancel) = (Engine::default(), CancellationToken::new());
    let report =
        runtime.block_on(Run::new(&engine, project, &spec, request, &cancel, &drop).execute());
    report.failure.clone().map_or(Ok(report), Err)
}

/// A spec with an idea and a document of the user's own, both of which a run will replace.
fn spec_in_use(runtime: &Runtime, project: &Project) -> SpecDir {
    let first = RunRequest { idea: Some("An earlier idea".into()), ..sample::request() };
    run(
        runtime,
        project,
        &RunRequest { goal: xchecker_protocol::job::Goal::Through(Phase::Requirements), ..first },
    )
    .unwrap();
    let spec = SpecDir::open(&project.state_dir, &sample::request().spec_id).unwrap();
    fs::write(spec.document_file(Phase::Requirements), BY_HAND).unwrap();
    spec
}

fn texts(spec: &SpecDir, folder: &str) -> BTreeMap<String, String> {
    let names = files::names_in(&spec.path.join(folder)).unwrap().into_iter();
    names
        .map(|name| (name.clone(), fs::read_to_string(spec.path.join(folder).join(name)).unwrap()))
        .collect()
}

#[test]
fn a_full_disk_at_any_write_loses_and_tears_nothing_and_the_next_run_finishes() {
    let (runtime, request) = (Runtime::new().unwrap(), sample::request());
    let (_dir, project) = sample::project();
    let spec = spec_in_use(&runtime, &project);
    let (_, steps) = faults::with_disk_full_at(0..0, || run(&runtime, &project, &request).unwrap());
    let whole = texts(&spec, "artifacts");
    assert!(steps > 80, "only {steps} steps can be made to fail");

    let check = |failing: Range<usize>| {
        let (_dir, project) = sample::project();
        let spec = spec_in_use(&runtime, &project);
        let (outcome, _) =
            faults::with_disk_full_at(failing.clone(), || run(&runtime, &project, &request));
        // The copy of the excerpts is the one write that a run can do without.
        if let Err(failure) = outcome {
            assert_eq!(failure.hint.unwrap(), "free some space, then run the command again");
        }
        for (name, text) in texts(&spec, "artifacts") {
            assert!(text == whole[&name] || text == BY_HAND, "{failing:?} tore {name}");
        }
        spec.receipt_ids().unwrap().iter().for_each(|id| drop(spec.receipt(id).unwrap()));

        let report = run(&runtime, &project, &request).unwrap();
        assert_eq!(
            (report.progress.unwrap().next_phase(), texts(&spec, "artifacts")),
            (None, whole.clone()),
            "{failing:?}"
        );
        let history: Vec<String> = texts(&spec, "history").into_values().collect();
        for kept in [BY_HAND, "An earlier idea\n"] {
            assert!(history.iter().any(|text| text == kept), "{failing:?} lost {kept:?}");
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| (0..steps).for_each(|step| check(step..step + 1)));
        (0..steps).for_each(|step| check(step..usize::MAX));
    });
}

/// A finished spec whose fixups are pending.
fn previewed(runtime: &Runtime) -> (TempDir, Project, SpecDir) {
    let (dir, project) = sample::project();
    run(runtime, &project, &sample::request()).unwrap();
    let spec = SpecDir::open(&project.state_dir, &sample::request().spec_id).unwrap();
    (dir, project, spec)
}

#[test]
fn a_full_disk_while_fixups_are_applied_or_undone_leaves_them_wholly_one_or_the_other() {
    let (runtime, apply) =
        (Runtime::new().unwrap(), RunRequest { apply_fixups: true, ..sample::request() });
    let (_dir, project, spec) = previewed(&runtime);
    let pending = texts(&spec, "artifacts");
    let (_, steps) = faults::with_disk_full_at(0..0, || run(&runtime, &project, &apply).unwrap());
    let applied = texts(&spec, "artifacts");
    assert_eq!(applied.iter().filter(|(name, text)| pending[*name] != **text).count(), 5);

    let check = |failing: Range<usize>| {
        let (_dir, project, spec) = previewed(&runtime);
        let assert_whole_and_fresh = || {
            Journal::recover(&Tree::of(&project)).unwrap();
            let progress = Snapshot::read(&project.state_dir, &spec).unwrap().progress(&project);
            let expected = if progress.pending_fixups > 0 { &pending } else { &applied };
            assert_eq!(
                (progress.next_phase(), &texts(&spec, "artifacts")),
                (None, expected),
                "{failing:?}"
            );
        };
        faults::with_disk_full_at(failing.clone(), || run(&runtime, &project, &apply))
            .0
            .unwrap_err();
        assert_whole_and_fresh();
        assert_eq!(run(&runtime, &project, &apply).unwrap().usage().calls, 0, "{failing:?}");
        assert_eq!(texts(&spec, "artifacts"), applied, "{failing:?}");

        let _ = faults::with_disk_full_at(failing.clone(), || undo(&project, false));
        assert_whole_and_fresh();
    };
    std::thread::scope(|scope| {
        scope.spawn(|| (0..steps).for_each(|step| check(step..step + 1)));
        (0..steps).for_each(|step| check(step..usize::MAX));
    });
}
