//! Specs of other tools come in whole, and count as fresh.

use crate::support::*;

const KIRO: [(&str, &str); 4] = [
    (
        ".kiro/specs/dark mode/requirements.md",
        "# Requirements\r\n\r\n## Introduction\r\n\r\nNights are dark.\r\n\r\n### Requirement 1\r\n\r\n1. WHEN it is night THEN the app SHALL dim\r\n",
    ),
    (
        ".kiro/specs/dark mode/design.md",
        "# Design\n\n### Property 1\n\n**Validates: Requirements 1.1**\n",
    ),
    (
        ".kiro/specs/dark mode/tasks.md",
        "- [x] 1. Dim\n- [x] 1.1 Write it\n  - _Requirements: 1.1_\n- [ ]* 1.2 Test it\n  - _Requirements: 1.1_\n",
    ),
    (".kiro/specs/dark mode/spec.json", "{}"),
];
const SPEC_KIT: [(&str, &str); 4] = [
    (
        "specs/001-albums/spec.md",
        "# Albums\n\n**Input**: Sort my photos\n\n### User Story 1 - Sort (Priority: P1)\n\n1. **Given** photos, **Then** albums\n\n## Requirements\n\n- **FR-001**: It MUST group by date\n",
    ),
    ("specs/001-albums/plan.md", "# Plan\n\nSee `contracts/api.yaml`.\n"),
    (
        "specs/001-albums/tasks.md",
        "- [ ] T001 [US1] Show them (depends on T002)\n- [ ] T002 [P] Group them (FR-001)\n- [X] T003 [US1] Set up\n",
    ),
    ("specs/001-albums/contracts/api.yaml", "openapi: 3.1.0\n"),
];
const OPENSPEC: [(&str, &str); 6] = [
    (
        "openspec/specs/auth/spec.md",
        "# auth\n\n## Purpose\nLog in.\n\n## Requirements\n### Requirement: Passwords\nIt SHALL ask.\n\n#### Scenario: Right one\n- **WHEN** it is right\n",
    ),
    ("openspec/changes/auth/proposal.md", "## Why\nPasswords leak.\n"),
    ("openspec/changes/auth/tasks.md", "## 1. Codes\n- [x] 1.1 Send one\n- [ ] 1.2 Check it\n"),
    (
        "openspec/changes/auth/specs/auth/spec.md",
        "## ADDED Requirements\n### Requirement: Codes\n#### Scenario: Sent\n- **THEN** it comes\n\n## REMOVED Requirements\n### Requirement: Hints\n**Reason**: weak\n",
    ),
    (
        "openspec/changes/auth/specs/mail/spec.md",
        "## MODIFIED Requirements\n### Requirement: Sender\n#### Scenario: Named\n- **THEN** it is us\n",
    ),
    ("openspec/changes/archive/2027-01-01-start/proposal.md", "## Why\nTo begin.\n"),
];

fn holding(files: &[(&str, &str)]) -> (Project, Server) {
    let (project, server) = Project::served();
    files.iter().for_each(|(path, text)| project.write(path, text));
    (project, server)
}

#[test]
fn a_project_of_three_formats_loses_no_line_and_is_left_alone() {
    let sources = [&KIRO[..], &SPEC_KIT, &OPENSPEC].concat();
    let (project, server) =
        holding(&[&sources[..], &[("docs/design.md", "# Not a spec")]].concat());
    let before = project.files("");
    project.xc(&["import", ".", "--dry-run"]).exits(0).prints("Would import 5 specs");
    assert_eq!(project.files(""), before);

    let specs = project.xc(&["import", ".", "--json"]).exits(0).json()["specs"].take();
    assert_eq!(
        column(&specs, "spec_id"),
        "dark-mode 001-albums auth 2027-01-01-start auth-openspec-change"
    );
    assert_eq!([column(&specs, "criteria"), column(&specs, "ticked")], ["1 2 1 0 2", "2 1 0 0 1"]);
    assert!(before.iter().all(|(path, text)| project.read(path) == *text));
    let mut stored = project.files(".xchecker/specs");
    stored.retain(|path, _| !path.iter().any(|part| part == "history"));
    let stored: String = stored.into_values().collect();
    sources.iter().flat_map(|(_, text)| text.lines()).for_each(|line| assert_has(&stored, line));
    assert_has(&stored, "#### Scenario: Named [2.1]\n");

    let findings = project.xc(&["check", "--json"]).exits(0).json()["diagnostics"].take();
    assert!(
        findings.as_array().unwrap().iter().all(|found| found["spec_id"] == "auth-openspec-change"),
        "{findings}"
    );
    project.xc(&["verify"]).exits(0);
    project.xc(&["gate", "dark-mode", "001-albums", "--min-coverage", "100"]).exits(0);
    assert_eq!(project.xc(&["task", "next", "001-albums", "--json"]).json()["task"]["id"], "T002");
    project.xc(&["run", "dark-mode", "001-albums", "--through", "tasks"]).exits(0);
    assert_eq!(server.calls(), 0);
    let change = project.xc(&["status", "auth-openspec-change", "--json"]).json();
    assert_eq!(column(&change["phase_statuses"], "freshness"), "fresh null fresh null null null");
}

#[test]
fn importing_again_undoes_no_work_and_never_replaces_a_spec() {
    let (project, _server) = holding(&SPEC_KIT);
    project.xc(&["import", "specs/001-albums/spec.md", "--id", "csv"]).exits(0);
    assert_has(&project.read(IDEA_PATH), "Sort my photos");
    project.xc(&["task", "done", "csv", "t002"]).exits(0);
    let before = project.files(".xchecker/specs");
    project.xc(&["import", "specs", "--id", "csv"]).exits(0).prints("imported before");
    project.edit("specs/001-albums/plan.md", "See", "Read");
    project.xc(&["import", "specs", "--id", "csv"]).exits(1).says("this text differs");
    project.xc(&["import", "src"]).exits(2).says("no spec to import");

    std::os::unix::fs::symlink(
        project.root.join("README.md"),
        project.root.join("specs/001-albums/link.md"),
    )
    .unwrap();
    project.xc(&["import", "specs"]).exits(1).says("link.md is a symbolic link");
    assert_eq!(project.files(".xchecker/specs"), before);
}

#[test]
fn a_spec_of_the_xchecker_cli_is_taken_from_elsewhere_or_where_it_is() {
    let (old, server) = Project::served();
    old.write(
        ".xchecker/specs/csv/source/00-problem-statement.md",
        format!("# Problem Statement\n\n{IDEA}\n"),
    );
    old.write(".xchecker/specs/csv/artifacts/00-requirements.core.yaml", "phase: requirements\n");
    for phase in &PHASES[..4] {
        old.write(Project::document_path(phase), documents::for_phase(phase).trim_end());
    }
    old.write(Project::document_path("fixup"), "# Fixup Report\n\nMode: Apply\n");
    let before = old.files("");

    old.xc(&["run", "csv"]).exits(2).says("xc import .");
    old.xc(&["status", "csv"]).exits(0).prints("xc import .");
    old.xc(&["gate", "csv"]).exits(1).prints("xc import .");
    let new = Project::new();
    new.configure(&server, "");
    for (project, path) in [(&new, old.root.to_str().unwrap()), (&old, ".")] {
        project.xc(&["import", path]).exits(0).prints("xchecker");
        assert!(before.iter().all(|(path, text)| old.read(path) == *text));
        assert_eq!(
            (project.read(IDEA_PATH).trim(), &*project.phases("freshness")),
            (IDEA, "fresh fresh fresh fresh fresh null")
        );
        project.xc(&["import", path]).exits(0).prints("imported before");
        // That program says that it has applied them, and has not.
        project.xc(&["resume", "csv", "--phase", "fixup", "--apply-fixups"]).exits(0);
        assert_has(&project.document("requirements"), documents::NEW_CRITERION);
    }
    assert_eq!(server.calls(), 0);
}
