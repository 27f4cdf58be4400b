//! Previewing and applying the review's diffs.

use std::os::unix::fs::symlink;

use crate::support::documents::{
    NEW_CRITERION, OLD_CRITERION, REQUIREMENTS_PATH, diff, review_with,
};
use crate::support::*;

const PREVIEW: [&str; 4] = ["resume", "csv", "--phase", "fixup"];
const APPLY: [&str; 5] = ["resume", "csv", "--phase", "fixup", "--apply-fixups"];

/// The model stands by its diffs if it is asked to correct them.
fn reviewed_with(diffs: &str) -> (Project, Server) {
    let (project, server) = Project::through("tasks");
    server.script(vec![Reply::Whole(review_with(diffs)); 2]);
    project.xc(&["resume", "csv", "--phase", "review"]).exits(0);
    server.script([]);
    (project, server)
}

fn pending(project: &Project) -> Value {
    project.xc(&["status", "csv", "--json"]).json()["pending_fixups"].take()
}

#[test]
fn a_preview_shows_the_diffs_and_changes_no_file() {
    let (project, _server) = Project::through("review");
    project.xc(&PREVIEW).exits(0).prints(&format!("+{NEW_CRITERION}")).prints("fixups are pending");
    assert_has(&project.document("requirements"), OLD_CRITERION);
    assert_eq!(pending(&project), 1);
}

#[test]
fn applying_changes_the_files_with_no_call_and_leaves_the_spec_fresh() {
    let (project, server) = Project::through("final");
    project.xc(&APPLY).exits(0).prints("fixups are applied");
    assert_has(&project.document("requirements"), NEW_CRITERION);
    assert_has(&project.history(), OLD_CRITERION);
    assert_has(&project.document("final"), "have been applied");
    assert_has(&project.document("final"), "SHALL print the header |");
    let hash = blake3::hash(project.document("requirements").as_bytes()).to_string();
    assert_eq!(project.receipt("fixup")["fixups"]["touched"][REQUIREMENTS_PATH], hash);

    let documents = project.files(".xchecker/specs/csv/artifacts");
    for again in [&APPLY[..], &PREVIEW, &["run", "csv", "--apply-fixups"]] {
        project.xc(again).exits(0);
        assert_eq!(project.files(".xchecker/specs/csv/artifacts"), documents);
        assert_eq!(
            (project.phases("freshness"), project.phases("edited")),
            (["fresh"; 6].join(" "), ["false"; 6].join(" "))
        );
    }
    assert_eq!((server.take_phases(), pending(&project)), (String::new(), json!(0)));
}

#[test]
fn a_run_can_apply_them_before_the_hand_over_is_written() {
    let (project, server) = Project::served();
    project.xc(&["run", "csv", "--idea", IDEA, "--apply-fixups"]).exits(0);
    assert_has(&server.take_calls()[4].prompt(), &format!("print a|b\n{NEW_CRITERION}"));
    assert_eq!(project.phases("freshness"), ["fresh"; 6].join(" "));
}

#[test]
fn diffs_change_create_and_delete_files_of_the_project() {
    let create = "--- /dev/null\n+++ b/docs/new.md\n@@ -0,0 +1,2 @@\n+# New\n+```\n";
    let delete = "--- a/README.md\n+++ /dev/null\n@@ -1 +0,0 @@\n-# Reports\n";
    let change = diff("src/report.rs", "pub fn render_report() {} // MARK_code", "pub fn csv() {}");
    let (project, _server) =
        reviewed_with(&format!("{change}\nAnd then:\n\n````diff\n{create}{delete}````\n"));
    project.xc(&PREVIEW).exits(0);
    project.xc(&APPLY).exits(0);
    assert_eq!(
        (project.read("src/report.rs"), project.read("docs/new.md")),
        ("pub fn csv() {}\n".into(), "# New\n```\n".into())
    );
    assert!(!project.has("README.md"));
}

#[test]
fn one_diff_that_cannot_be_applied_stops_them_all_until_it_is_struck_out() {
    let bad = diff("README.md", "# Not there", "# New");
    let (project, _server) =
        reviewed_with(&(diff(REQUIREMENTS_PATH, OLD_CRITERION, NEW_CRITERION) + &bad));
    project.xc(&PREVIEW).exits(0).says("the diff for README.md cannot be applied");
    project.fails(&APPLY, "fixup", 1).says("no file was changed").says("40-fixup.md");
    assert_has(&project.document("requirements"), OLD_CRITERION);

    project.write(Project::document_path("fixup"), project.document("fixup").replace(&bad, ""));
    project.xc(&APPLY).exits(0);
    assert_has(&project.document("requirements"), NEW_CRITERION);
}

#[test]
fn diffs_written_since_the_preview_are_not_applied_unseen() {
    let (project, server) = Project::through("fixup");
    server.script([Reply::Whole(review_with(&diff("README.md", "# Reports", "# Unseen")))]);
    project.xc(&["resume", "csv", "--phase", "review"]).exits(0);
    project.fails(&APPLY, "fixup", 1).says("since its diffs were previewed");
    project.xc(&PREVIEW).exits(0).prints("+# Unseen");
    project.xc(&APPLY).exits(0);
}

#[test]
fn nothing_outside_the_project_or_of_git_or_xchecker_is_touched() {
    let (project, _server) = Project::through("review");
    project.write(project.outside("outside.txt"), "old\n");
    project.write(".git/config", "old\n");
    project.write(".xchecker/principles.md", "old\n");
    symlink(project.outside("outside.txt"), project.root.join("out.txt")).unwrap();
    symlink(".git", project.root.join("git")).unwrap();
    let absolute = project.outside("outside.txt").to_str().unwrap().to_owned();
    for path in [
        "../outside.txt",
        "src/../../outside.txt",
        &absolute,
        "out.txt",
        ".git/config",
        "git/config",
        ".xchecker/principles.md",
    ] {
        project.write(Project::document_path("review"), review_with(&diff(path, "old", "new")));
        project
            .fails(&[&APPLY[..], &["--allow-links"]].concat(), "fixup", 1)
            .says("cannot be applied");
        assert_eq!(project.read(path), "old\n");
    }
}

#[test]
fn links_inside_the_project_need_allow_links() {
    let (project, _server) = reviewed_with(&diff("link.md", "# Reports", "# Linked"));
    symlink("README.md", project.root.join("link.md")).unwrap();
    project.fails(&APPLY, "fixup", 1).says("--allow-links");
    project.xc(&[&APPLY[..], &["--allow-links"]].concat()).exits(0);
    assert_eq!(project.read("README.md"), "# Linked\n");
    assert!(project.root.join("link.md").is_symlink());
}

#[test]
fn documents_are_patched_wherever_the_state_directory_is() {
    let (mut project, _server) = Project::served();
    project.set("XCHECKER_HOME", project.outside("state").to_str().unwrap());
    project.xc(&["run", "csv", "--idea", IDEA, "--apply-fixups"]).exits(0);
    assert_has(
        &project.read(project.outside("state/specs/csv/artifacts/00-requirements.md")),
        NEW_CRITERION,
    );
    assert!(!project.has(".xchecker/specs"));
}

#[test]
fn striking_out_a_diff_leaves_the_spec_fresh() {
    for steps in [&[&APPLY[..]][..], &[&PREVIEW, &APPLY]] {
        let wanted = diff(REQUIREMENTS_PATH, OLD_CRITERION, NEW_CRITERION);
        let unwanted = diff("README.md", "# Reports", "# Unwanted");
        let (project, _server) = reviewed_with(&(wanted + &unwanted));
        project.xc(&["run", "csv"]).exits(0);
        project.write(
            Project::document_path("fixup"),
            project.document("fixup").replace(&unwanted, ""),
        );
        steps.iter().for_each(|step| drop(project.xc(step).exits(0)));
        assert_eq!(project.read("README.md"), "# Reports\n");
        assert_eq!(project.phases("freshness"), ["fresh"; 6].join(" "));
        assert_has(&project.document("final"), "changes to 1 file have been applied");
    }
}

#[test]
fn a_second_apply_says_that_it_changed_nothing() {
    let (project, _server) = reviewed_with(&diff("README.md", "# Reports", "# New"));
    project.xc(&["run", "csv", "--apply-fixups"]).exits(0).prints("fixups are applied");
    project.write("README.md", "# Reports\n");
    for again in [&APPLY[..], &["run", "csv", "--apply-fixups"]] {
        let ran = project.xc(again).exits(0).prints("applied earlier, and are not applied again");
        assert_lacks(&ran.stdout, "Wrote");
    }
    assert_eq!(project.read("README.md"), "# Reports\n");
}

#[test]
fn a_dry_run_names_the_files_and_fails_as_the_apply_would() {
    let (project, _server) = reviewed_with(&diff("README.md", "# Reports", "# New"));
    let (dry_run, before) = ([&APPLY[..], &["--dry-run"]].concat(), project.files(""));
    project.xc(&dry_run).exits(0).prints("README.md  +1 -1");
    assert_eq!(project.files(""), before);
    project.write("README.md", "# Moved on\n");
    project.xc(&dry_run).exits(1).says("found `# Moved on`");
}

#[test]
fn an_undo_makes_the_fixups_pending_again_and_leaves_the_spec_fresh() {
    let (unapplied, _server) = Project::through("final");
    let documents = |project: &Project| PHASES.map(|phase| project.document(phase));
    let (project, server) = Project::served();
    project.xc(&["run", "csv", "--idea", IDEA, "--apply-fixups"]).exits(0);
    server.take_calls();
    for _ in 0..2 {
        project.xc(&APPLY).exits(0).prints("applied earlier");
        project.xc(&["undo"]).exits(0);
        assert_eq!((documents(&project), pending(&project)), (documents(&unapplied), json!(1)));
        assert_eq!(project.phases("freshness"), ["fresh"; 6].join(" "));
        assert_eq!(project.phases("edited"), ["false"; 6].join(" "));
        project.xc(&APPLY).exits(0).prints("fixups are applied");
    }
    assert_eq!(server.take_phases(), "");
}

#[test]
fn a_hook_that_fails_after_the_apply_does_not_take_it_back() {
    let (project, server) = Project::through("final");
    project
        .configure(&server, "[hooks.post_phase.fixup]\ncommand = \"exit 1\"\non_fail = \"fail\"");
    project.fails(&APPLY, "fixup", 1);
    assert_has(&project.document("requirements"), NEW_CRITERION);
    assert_eq!(pending(&project), 0);
}

#[test]
fn diffs_that_cannot_be_placed_go_back_to_the_model_once() {
    let (project, server) = Project::through("tasks");
    project.write(".gitignore", "private\n");
    project.write("private", "MARK_never_sent\n");
    let bad = diff(REQUIREMENTS_PATH, "2. IF there are none", "x") + &diff("private", "MARK", "x");
    let plan = format!("FIXUP PLAN:\n\n{}", diff("README.md", "# Reports", "# Corrected"));
    server.script([Reply::Whole(review_with(&bad)), Reply::Whole(plan)]);
    project.xc(&["resume", "csv", "--phase", "review"]).exits(0);

    let [_, again] = &server.take_calls()[..] else { panic!("there are two calls") };
    assert_has(&again.prompt(), &format!("found `{OLD_CRITERION}`"));
    assert_lacks(&again.prompt(), "MARK_never_sent");
    assert_has(&project.document("review"), "MARK_review");
    project.xc(&PREVIEW).exits(0).prints("+# Corrected");
}

#[test]
fn a_review_stands_if_the_call_to_correct_it_fails() {
    let (project, server) = Project::through("tasks");
    let review = review_with(&diff("README.md", "# Not there", "# New"));
    server.script([Reply::Whole(review.clone()), Reply::error(400, "", "no")]);
    project.xc(&["resume", "csv", "--phase", "review"]).exits(0).says("were not corrected");
    assert_eq!(project.document("review"), review);
}

#[test]
fn a_diff_that_is_cut_off_is_refused_and_stays_so_in_the_preview() {
    let whole = diff("README.md", "# Reports", "# Exports");
    for cut_before in ["ME.md\n@@", " -1 +1", "ports\n```"] {
        let (project, _server) = reviewed_with(&whole[..whole.find(cut_before).unwrap()]);
        project.xc(&PREVIEW).exits(0).says("README.md cannot be applied: it is cut off");
        project.fails(&APPLY, "fixup", 1).says("cut off");
        assert_eq!(project.read("README.md"), "# Reports\n");
    }
}

#[test]
fn a_secret_beside_a_change_is_not_copied_into_the_preview() {
    let (project, _server) = reviewed_with(&diff("README.md", "# Reports", "# New"));
    project.write("README.md", format!("# Reports\n{}\n", github_token()));
    let shown = project.xc(&PREVIEW).exits(0).stdout + &project.document("fixup");
    assert_lacks(&shown, &github_token());
    project.xc(&APPLY).exits(0);
    assert_eq!(project.read("README.md"), format!("# New\n{}\n", github_token()));
}
