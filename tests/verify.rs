//! `xc verify` finds what has been edited, lost or tampered with.

use std::fs;

use crate::support::*;

fn receipt_of(project: &Project, phase: usize) -> String {
    format!(
        ".xchecker/specs/csv/receipts/{}.json",
        project.phases("receipt_id").split(' ').nth(phase).unwrap()
    )
}

/// Each finding's kind and file, after `damage` to a copy.
fn findings(project: &Project, damage: impl FnOnce(&Project)) -> Vec<String> {
    let copy = project.cloned();
    damage(&copy);
    let verified = copy.xc(&["verify", "--json", "--no-daemon"]).exits(1).json();
    let finding = |finding: &Value| {
        let file = finding["path"].as_str().unwrap().rsplit('/').next().unwrap();
        format!("{} {}", finding["kind"].as_str().unwrap(), file.split("-20").next().unwrap())
    };
    verified["specs"][0]["findings"].as_array().unwrap().iter().map(finding).collect()
}

#[test]
fn each_kind_of_damage_is_found_where_it_is() {
    let (project, _server) = Project::through("tasks");
    project.edit(Project::document_path("tasks"), "[ ] 1.1", "[x] 1.1");
    project.xc(&["verify", "csv"]).exits(0).prints("csv: 3 documents and 3 receipts agree");
    let (design, receipt) = (Project::document_path("design"), receipt_of(&project, 1));
    let remove = |copy: &Project, path: &str| fs::remove_file(copy.root.join(path)).unwrap();
    let hash = project.receipt("design")["outputs"][0]["blake3_canonicalized"].take();
    let given = project.receipt("design")["lineage"]["inputs"]["requirements"].take();
    let forge = |copy: &Project, field: &str, hash: &Value| {
        copy.edit(
            &receipt,
            &format!("\"{field}\":{hash}"),
            &format!("\"{field}\":\"{}\"", "0".repeat(64)),
        );
    };

    assert_eq!(
        findings(&project, |copy| copy.edit(&design, "Note 1\n", "Mine\n")),
        ["edited 10-design.md", "inconsistent 20-tasks.md"]
    );
    assert_eq!(
        findings(&project, |copy| remove(copy, &design)),
        ["missing 10-design.md", "inconsistent 20-tasks.md"]
    );
    assert_eq!(
        findings(&project, |copy| remove(copy, &receipt)),
        ["missing 10-design.md", "missing tasks"]
    );
    assert_eq!(
        findings(&project, |copy| copy.write(&receipt, "{")),
        ["missing 10-design.md", "missing tasks", "inconsistent design"]
    );
    assert_eq!(
        findings(&project, |copy| forge(copy, "blake3_canonicalized", &hash)),
        ["inconsistent design"]
    );
    assert_eq!(
        findings(&project, |copy| forge(copy, "requirements", &given)),
        ["inconsistent 10-design.md", "missing design"]
    );
    assert_eq!(
        findings(&project, |copy| copy.edit(&receipt, "\"csv\"", "\"other\"")),
        ["inconsistent design"]
    );
    let kept = project.receipt("design")["kept"][0].take();
    assert_eq!(
        findings(&project, |copy| remove(
            copy,
            &format!(".xchecker/specs/csv/{}", kept.as_str().unwrap())
        )),
        ["missing 10-design"]
    );
}

#[test]
fn fixups_hooks_and_failed_attempts_leave_a_chain_that_holds() {
    let (mut project, server) = Project::served();
    let format = "command = 'sed -i \"s/^- Note/* Note/\" .xchecker/specs/csv/artifacts/*; echo >>README.md More'";
    project.configure(
        &server,
        &format!("[hooks.post_phase.design]\n{format}\n[hooks.post_phase.fixup]\n{format}"),
    );
    project.set("PATH", "/usr/bin:/bin");
    project.xc(&["run", "csv", "--idea", IDEA]).exits(0);
    project.xc(&["resume", "csv", "--phase", "fixup", "--apply-fixups"]).exits(0);
    server.script([Reply::error(401, "", "no")]);
    project.xc(&["resume", "csv", "--phase", "design"]).exits(70);
    project.xc(&["verify"]).exits(0);
    assert_eq!(project.phases("freshness"), "fresh fresh fresh fresh fresh fresh");
}
