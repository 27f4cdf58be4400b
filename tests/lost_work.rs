//! Nothing that a user typed or paid for is lost.

use std::time::Duration;

use crate::support::*;

const DESIGN: [&str; 4] = ["resume", "csv", "--phase", "design"];

#[test]
fn an_id_that_is_a_path_cleans_nothing() {
    let (project, _server) = Project::through("requirements");
    let before = project.files("");
    for id in [".", "..", "", "csv/..", "../specs"] {
        project.xc(&["clean", id, "--hard"]).exits(2);
    }
    assert_eq!(project.files(""), before);
}

#[test]
fn clean_asks_first_and_keeps_the_idea_unless_it_is_hard() {
    let (project, _server) = Project::through("design");
    let before = project.files("");
    project.xc(&["clean", "csv"]).exits(2).says("pass --yes");
    project
        .xc(&["clean", "csv", "--hard", "--dry-run"])
        .exits(0)
        .prints("Would remove .xchecker/specs/csv");
    assert_eq!(project.files(""), before);

    project.xc(&["clean", "csv", "--yes"]).exits(0);
    assert_eq!(project.read(IDEA_PATH), format!("{IDEA}\n"));
    assert!(
        !project.has(".xchecker/specs/csv/artifacts")
            && !project.has(".xchecker/specs/csv/receipts")
    );
    assert_has(
        &project.history(),
        &(documents::for_phase("requirements") + &documents::for_phase("design")),
    );
    project.xc(&["clean", "csv", "--hard"]).exits(0);
    assert!(!project.has(".xchecker/specs/csv"));
}

#[test]
fn a_dry_run_calls_nothing_and_changes_nothing() {
    let (project, server) = Project::through("final");
    let before = project.files("");
    project
        .xc(&["spec", "csv", "--idea", "Another", "--dry-run", "--debug-packet"])
        .exits(0)
        .prints("would run, with local, sending");
    project.xc(&["run", "new", "--idea", "Another", "--dry-run"]).exits(0);
    project.xc(&["resume", "csv", "--phase", "fixup", "--apply-fixups", "--dry-run"]).exits(0);
    project.xc(&["run", "new", "--idea", &github_token(), "--dry-run"]).exits(8);
    let plan = project.xc(&["run", "csv", "--dry-run", "--json"]).exits(0).json();
    assert!(
        plan["plans"][0]["steps"].as_array().unwrap().iter().all(|step| step["action"] == "skip")
    );
    assert_eq!((project.files(""), server.take_phases()), (before, String::new()));
    assert!(!project.has(".xchecker/specs/new"));
}

#[test]
fn a_hand_edit_is_shown_to_the_model_and_kept_when_its_phase_is_redone() {
    let (project, server) = Project::through("design");
    project.write(Project::document_path("design"), project.document("design") + "My own words.\n");
    project.xc(&DESIGN).exits(0).says("changes 1 line written by hand");
    assert_has(&server.take_calls()[0].prompt(), "My own words.");
    assert_has(&project.history(), "My own words.");
}

#[test]
fn a_save_while_the_model_writes_stays_and_the_reply_goes_to_history() {
    let (project, server) = Project::through("design");
    server.hold();
    server.script([Reply::Whole(documents::for_phase("design") + "From the model.\n")]);
    let client = project.start(&DESIGN);
    server.await_calls(1);
    project.write(Project::document_path("design"), "# Mine\n");
    server.release();
    client.wait().exits(1).says("edited while the model was writing");
    assert_eq!(project.document("design"), "# Mine\n");
    assert_has(&project.history(), "From the model.");
}

#[test]
fn a_document_written_by_hand_is_taken_as_it_is() {
    let (project, server) = Project::served();
    project.write(Project::document_path("requirements"), "# Mine\n");
    project.xc(&["run", "csv", "--idea", IDEA, "--through", "design"]).exits(0);
    assert_eq!(
        (&*server.take_phases(), &*project.document("requirements")),
        ("design", "# Mine\n")
    );
    project.xc(&["run", "csv", "--idea", "Another", "--through", "requirements"]).exits(0);
    assert_eq!(server.take_phases(), "requirements");
}

#[test]
fn a_new_idea_keeps_the_old_one_and_stray_input_replaces_none() {
    let (project, _server) = Project::through("requirements");
    project.write("stray.txt", "Stray input");
    let stray = std::fs::File::open(project.root.join("stray.txt")).unwrap();
    Started::from(project.command(&["run", "csv"]).stdin(stray))
        .wait()
        .exits(0)
        .says("has an idea already");
    project.pipe("Export it as TSV", &["spec", "csv"]).exits(0);
    assert_eq!(project.read(".xchecker/specs/csv/problem_statement.txt"), "Export it as TSV\n");
    assert_has(&project.history(), IDEA);
}

#[test]
fn a_run_refused_by_the_lock_changes_nothing() {
    let (project, server) = Project::through("design");
    server.hold();
    let holder = project.start(&DESIGN);
    server.await_calls(1);
    let before = project.files("");
    project.xc(&["spec", "csv", "--idea", "Another"]).exits(9);
    project.xc(&["spec", "csv", "--idea", "Another", "--no-daemon"]).exits(9);
    project.xc(&["prompt", "csv", "--phase", "design", "--idea", "Another"]).exits(9);
    project.xc(&["clean", "csv", "--hard"]).exits(9);
    assert_eq!(project.files(""), before);
    server.release();
    holder.wait().exits(0);
}

#[test]
fn ten_quick_runs_leave_ten_receipts() {
    let (project, _server) = Project::through("requirements");
    for _ in 0..10 {
        project.xc(&DESIGN).exits(0);
    }
    assert_eq!(project.receipts("design").len(), 10);
}

#[test]
fn a_corrupt_receipt_costs_only_itself() {
    let (project, server) = Project::through("final");
    let id = project.phases("receipt_id").split(' ').nth(1).unwrap().to_owned();
    project.write(format!(".xchecker/specs/csv/receipts/{id}.json"), "{\"schema_ver");
    assert_eq!(project.phases("status"), ["success"; 6].join(" "));
    project.xc(&["status", "csv"]).exits(0).prints(&format!("{id}.json is corrupt"));
    project.xc(&["doctor"]).exits(0).prints(&format!("{id}.json is corrupt"));
    project.xc(&["doctor", "--strict-exit"]).exits(1);
    project.xc(&["run", "csv"]).exits(0);
    assert_eq!(server.take_phases(), "");
}

#[test]
fn cleaning_keeps_a_copy_of_what_the_user_wrote() {
    let (project, _server) = Project::through("requirements");
    project.write(documents::REQUIREMENTS_PATH, "# MARK_by_hand\n");
    project.write(".xchecker/specs/csv/artifacts/notes.md", "MARK_notes\n");
    project.xc(&["clean", "csv", "--yes"]).exits(0);
    assert!(!project.has(".xchecker/specs/csv/artifacts"));
    assert_has(&project.history(), "MARK_by_hand\nMARK_notes");
}

/// The reply comes at once, so the saves fall before the call, during it, among the writes and after.
#[test]
fn a_save_at_any_moment_of_a_phase_is_never_overwritten() {
    let (project, server) = Project::through("design");
    let (path, design) = (Project::document_path("design"), documents::for_phase("design"));
    let mut random = fastrand::Rng::with_seed(100);
    let (mut window, mut superseded) = (Duration::from_millis(10), 0);
    for round in 0..100 {
        let (reply, mine) =
            (format!("{design}Reply {round}.\n"), format!("{design}Mine {round}.\n"));
        server.script([Reply::Whole(reply)]);
        let client = project.start(&DESIGN);
        server.await_calls(round + 1);
        std::thread::sleep(window.mul_f64(2.0 * random.f64()));
        match round % 2 {
            0 => project.write(&path, &mine),
            _ => project.save_by_rename(&path, &mine),
        }
        let was_first = client.wait().code == Some(1);
        assert_eq!(project.document("design"), mine);
        assert_has(&project.history(), &format!("Reply {round}."));
        // The saves home in on the moment of the write, however fast this machine is.
        window = window.mul_f64(if was_first { 1.2 } else { 0.8 });
        superseded += usize::from(was_first);
    }
    assert!((1..100).contains(&superseded), "{superseded} of the saves came before the write");
}
