//! The user's commands before and after a phase.

use crate::support::*;

const RUN: [&str; 6] = ["run", "csv", "--idea", IDEA, "--through", "design"];

fn hooked(hooks: &str) -> (Project, Server) {
    let (mut project, server) = Project::served();
    project.set("PATH", "/usr/bin:/bin");
    project.configure(&server, hooks);
    (project, server)
}

#[test]
fn hooks_run_around_their_phase_where_the_command_was_typed_with_variables_and_payload() {
    let command = r#"command = '(echo $XCHECKER_SPEC_ID $XCHECKER_PHASE $XCHECKER_HOOK_TYPE $MINE; cat; ls ../.xchecker/specs/csv/artifacts) >>seen; echo said'"#;
    let (mut project, _server) = hooked(&format!(
        "[hooks.pre_phase.design]\n{command}\n[hooks.post_phase.design]\n{command}"
    ));
    project.set("MINE", "inherited");
    project.xc_in("src", &[&RUN[..], &["--dry-run"]].concat()).exits(0);
    project.xc_in("src", &[&RUN[..], &["--verbose"]].concat()).exits(0).says("design: hook: said");
    project.xc_in("src", &RUN).exits(0);
    let payload = |kind| json!({"spec_id": "csv", "phase": "design", "hook_type": kind});
    assert_eq!(
        project.read("src/seen"),
        format!(
            "csv design pre_phase inherited\n{}\n00-requirements.md\ncsv design post_phase inherited\n{}\n00-requirements.md\n10-design.md\n",
            payload("pre_phase"),
            payload("post_phase")
        )
    );
}

#[test]
fn a_failing_hook_warns_by_default_and_what_it_prints_is_redacted() {
    let (mut project, _server) =
        hooked("[hooks.pre_phase.design]\ncommand = 'echo no luck with $TOKEN >&2; exit 3'");
    project.set("TOKEN", &github_token());
    let ran = project
        .xc(&RUN)
        .exits(0)
        .says("the pre_phase hook failed (exit status: 3): no luck with [REDACTED");
    assert_has(&project.receipt("design")["warnings"].to_string(), "pre_phase hook failed");
    assert_lacks(
        &(ran.stderr + &project.all_files(".").into_values().collect::<String>()),
        &github_token(),
    );
}

#[test]
fn a_binding_hook_before_a_phase_stops_it_before_any_call() {
    let (project, server) = hooked("[hooks.pre_phase.design]\ncommand = 'false'\non_fail = 'fail'");
    project.fails(&RUN, "design", 1).says("--> .xchecker/config.toml:6");
    assert_eq!(server.take_phases(), "requirements");
}

#[test]
fn a_binding_hook_after_a_phase_holds_the_run_until_it_passes_and_the_reply_is_not_paid_for_twice()
{
    let (project, server) =
        hooked("[hooks.post_phase.requirements]\ncommand = 'test -e approved'\non_fail = 'fail'");
    for _ in 0..2 {
        project.fails(&RUN, "requirements", 1).says("with no model call");
        assert_has(&project.phases("status"), "failed not_started");
    }
    project.write("approved", "");
    project.xc(&RUN).exits(0);
    assert_has(&project.phases("status"), "success success");
    assert_eq!(server.take_phases(), "requirements design");
}

#[test]
fn a_crash_during_a_binding_hook_does_not_get_the_document_past_it() {
    let (project, server) = hooked(
        "[hooks.post_phase.requirements]\ncommand = 'test -e crashed || { touch crashed; kill -9 $PPID; }; false'\non_fail = 'fail'",
    );
    project.xc(&RUN).exits(1).says("went away");
    project.fails(&RUN, "requirements", 1).says("post_phase hook failed");
    assert_eq!(server.take_phases(), "requirements");
}

#[test]
fn what_hooks_write_reaches_the_model_and_is_no_hand_edit() {
    let (project, server) = hooked(&format!(
        "[hooks.pre_phase.requirements]\ncommand = 'echo MARK_generated > .xchecker/principles.md'\n\
         [hooks.post_phase.requirements]\ncommand = 'echo MARK_formatted >> {}'",
        documents::REQUIREMENTS_PATH
    ));
    project.xc(&RUN).exits(0);
    let calls = server.take_calls();
    assert_has(&calls[0].prompt(), "MARK_generated");
    assert_has(&calls[1].prompt(), "MARK_formatted");
    assert_has(&project.phases("freshness"), "fresh fresh");
    assert_lacks(&project.phases("edited"), "true");
}

#[test]
fn a_hook_that_overruns_is_cancelled_or_floods_ends_with_all_its_processes() {
    let (project, server) = hooked("");
    let configure = |more: &str| {
        project.configure(
            &server,
            &format!("[hooks.pre_phase.requirements]\non_fail = 'fail'\n{more}"),
        )
    };
    let hang = "command = 'sleep 600 & echo $! >pid.tmp; mv pid.tmp pid; wait'";
    let assert_ended = || {
        let pid = project.read("pid").trim().parse().unwrap();
        eventually("the hook's child ends", || !is_alive(pid));
        std::fs::remove_file(project.root.join("pid")).unwrap();
    };
    configure(&format!("{hang}\ntimeout = 1"));
    project.fails(&RUN, "requirements", 1).says("did not finish within 1 s");
    assert_ended();

    configure(hang);
    let client = project.start(&RUN);
    eventually("the hook runs", || project.has("pid"));
    project.xc(&["cancel", "csv"]).exits(0);
    client.wait().exits(130);
    assert_ended();

    configure("command = 'yes'");
    project.fails(&RUN, "requirements", 1).says("stdout_cap_bytes");
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_formatter_over_all_the_documents_leaves_them_fresh() {
    let (project, server) = hooked(
        r#"[hooks.post_phase.design]
command = 'cd $XCHECKER_PROJECT_ROOT; for file in .xchecker/specs/csv/artifacts/*; do sed -i "s/^- Note/* Note/" $file; done'"#,
    );
    project.xc_in("src", &["run", "csv", "--idea", IDEA]).exits(0);
    assert_has(&project.document("requirements"), "* Note");
    assert_eq!(
        (&*project.phases("freshness"), server.calls()),
        ("fresh fresh fresh fresh fresh fresh", 5)
    );
    assert_lacks(&project.phases("edited"), "true");
}

#[test]
fn new_words_in_an_earlier_document_count_even_if_they_come_while_a_hook_runs() {
    let (project, _server) = hooked(&format!(
        "[hooks.post_phase.design]\ncommand = 'echo More | tee -a $XCHECKER_DOCUMENT README.md {}'",
        documents::REQUIREMENTS_PATH
    ));
    project.xc(&["run", "csv", "--idea", IDEA, "--through", "tasks"]).exits(0);
    assert_eq!(project.phases("freshness"), "fresh stale fresh null null null");
    assert_eq!(project.phases("edited"), "true false false false false false");
}

#[test]
fn a_hook_that_empties_the_document_loses_nothing_and_nothing_is_built_on_it() {
    let (project, server) =
        hooked("[hooks.post_phase.requirements]\ncommand = ': >$XCHECKER_DOCUMENT'");
    project.fails(&RUN, "requirements", 1).says("emptied");
    assert_has(&project.document("requirements"), "MARK_requirements");
    project.xc(&["resume", "csv", "--phase", "design"]).exits(2).says("has not got past");
    assert_eq!(server.take_phases(), "requirements");
}

#[test]
fn a_hook_that_fails_after_fixups_are_applied_leaves_them_applied_and_its_receipt() {
    let (project, _server) =
        hooked("[hooks.post_phase.fixup]\ncommand = 'test -e approved'\non_fail = 'fail'");
    let run = ["run", "csv", "--idea", IDEA, "--apply-fixups"];
    project.fails(&run, "fixup", 1);
    project.fails(&run, "fixup", 1);
    project.write("approved", "");
    project.xc(&run).exits(0);
    assert_has(&project.document("requirements"), documents::NEW_CRITERION);
    assert_eq!(project.phases("freshness"), "fresh fresh fresh fresh fresh fresh");
}
