//! `xc prompt` and `xc submit`: a spec with no provider at all.

use crate::support::documents::{diff, for_phase, review_with};
use crate::support::*;

#[test]
fn every_phase_runs_through_a_chat_window() {
    let project = Project::new();
    for phase in PHASES {
        project
            .pipe(IDEA, &["prompt", "csv", "--phase", phase])
            .exits(0)
            .prints(IDEA)
            .prints("MARK_code")
            .says("xc submit csv");
        let reply = if phase == "fixup" {
            review_with(&diff("README.md", "# Reports", "# CSV"))
        } else {
            for_phase(phase)
        };
        let as_copied = format!("\u{feff}````markdown\n{reply}````\n").replace('\n', "\r\n");
        project.pipe(as_copied, &["submit", "csv", "--phase", phase]).exits(0);
        assert_eq!(project.receipt(phase)["exit_code"], 0);
    }
    assert_eq!(project.document("design"), for_phase("design"));
    assert_eq!(project.phases("freshness"), ["fresh"; 6].join(" "));
    assert_eq!(project.receipt("design")["llm"]["provider"], "manual");
    let pending = project.document("fixup");
    project.pipe("Sorry.", &["submit", "csv", "--phase", "fixup"]).exits(70).says("holds no diff");
    assert_eq!(project.document("fixup"), pending);
    project.xc(&["resume", "csv", "--phase", "fixup", "--apply-fixups"]).exits(0);
    assert_eq!(project.read("README.md"), "# CSV\n");
}

#[test]
fn a_reply_to_a_prompt_whose_inputs_have_changed_since_is_stale() {
    let (project, _server) = Project::through("requirements");
    project.xc(&["prompt", "csv", "--phase", "design"]).exits(0);
    project.write(documents::REQUIREMENTS_PATH, project.document("requirements") + "One more.\n");
    project.pipe(for_phase("design"), &["submit", "csv", "--phase", "design"]).exits(0);
    assert_eq!(project.phases("freshness"), "fresh stale null null null null");
}

#[test]
fn a_submitted_reply_is_validated_and_redacted_like_any_other() {
    let (project, _server) = Project::through("requirements");
    let submit = ["submit", "csv", "--phase", "design", "--file", "reply.md"];
    project.write("reply.md", format!("# Design\n\n{}\n", github_token()));
    project.fails(&[&submit[..], &["--strict-validation"]].concat(), "design", 1);
    project.xc(&submit).exits(0).says("held a secret");
    assert_lacks(&(project.document("design") + &project.history()), &github_token());
    project.pipe("", &submit[..4]).exits(2).says("the reply is empty");
}
