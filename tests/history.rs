//! Every version can be listed, read, compared and restored.

use crate::support::*;

/// The spec through design, then revised. Its versions: 1 to 3 the first, 4 to 6 the second.
fn revised() -> (Project, Server) {
    let (project, server) = Project::through("design");
    server.script(
        ["requirements", "design"]
            .map(|phase| Reply::patch(&[(&format!("MARK_{phase}"), "TSV too")])),
    );
    project.xc(&["revise", "csv", "also support TSV"]).exits(0);
    server.take_calls();
    (project, server)
}

fn versions(project: &Project, field: &str) -> String {
    column(&project.xc(&["history", "csv", "--json"]).exits(0).json()["versions"], field)
}

#[test]
fn what_the_model_wrote_outlives_a_save_over_it() {
    let (project, _server) = Project::through("design");
    project.write(Project::document_path("design"), "# Mine\n");
    assert_eq!(versions(&project, "origin"), "written written written edited");
    assert_eq!(versions(&project, "current"), "true true false true");
    assert_eq!(
        project.xc(&["history", "csv", "3"]).exits(0).stdout,
        documents::for_phase("design")
    );

    project.xc(&["restore", "csv", "3"]).exits(0).prints("Restored 1 file");
    assert_eq!(project.document("design"), documents::for_phase("design"));
    project.xc(&["restore", "csv", "4"]).exits(0);
    assert_eq!(
        (&*project.document("design"), &*project.phases("edited")),
        ("# Mine\n", "false true false false false false")
    );
}

#[test]
fn diff_shows_the_latest_changes_or_any_two_versions() {
    let (project, _server) = revised();
    let latest = project.xc(&["diff", "csv", "--json"]).exits(0).json();
    assert_eq!(column(&latest["files"], "added"), "2 1 1");
    for args in [&["--phase", "design"][..], &["3"], &["3", "6"]] {
        let diff = project
            .xc(&[&["diff", "csv"], args].concat())
            .exits(0)
            .prints("-MARK_design\n+TSV too\n");
        assert_lacks(&diff.stdout, "requirements");
    }
    project.xc(&["diff", "csv", "6"]).exits(0).says("the same");
    project.xc(&["diff", "csv", "2", "3"]).exits(2).says("two files");
    project.xc(&["diff", "csv", "7"]).exits(2).says("no version 7");
}

#[test]
fn restored_documents_are_as_fresh_as_they_were_for_what_they_were_made_from() {
    let (project, server) = revised();
    project.xc(&["restore", "csv", "3"]).exits(0);
    assert_eq!(project.phases("freshness"), "fresh stale null null null null");
    project.xc(&["restore", "csv", "1", "2"]).exits(0);
    assert_eq!(project.phases("freshness"), "fresh fresh null null null null");
    project.xc(&["restore", "csv", "4", "5", "6"]).exits(0);
    project.xc(&["run", "csv", "--through", "design"]).exits(0);
    assert_eq!(server.calls(), 0);
    project.xc(&["verify", "csv"]).exits(0);

    let before = project.files("");
    project.xc(&["restore", "csv", "3", "6"]).exits(2).says("both versions of 10-design.md");
    project.xc(&["restore", "csv", "3", "99"]).exits(2);
    assert_eq!(project.files(""), before);
}

#[test]
fn a_rejected_reply_can_be_taken_after_all_and_a_cleaned_document_brought_back() {
    let (project, server) = Project::through("requirements");
    server.answer_with(|_| Reply::Whole("# Design\n\nShort.\n".into()));
    project.xc(&["resume", "csv", "--phase", "design", "--strict-validation"]).exits(1);
    assert_eq!(versions(&project, "origin"), "written written rejected rejected rejected");
    project.xc(&["clean", "csv", "--yes"]).exits(0);
    project.xc(&["restore", "csv", "2", "5"]).exits(0);
    assert_eq!(project.document("design"), "# Design\n\nShort.\n");
    assert_eq!(project.phases("freshness"), "fresh fresh null null null null");
}
