//! Replies that pass strict validation. Each carries a mark by which a test can follow it.

pub const REQUIREMENTS_PATH: &str = ".xchecker/specs/csv/artifacts/00-requirements.md";
pub const OLD_CRITERION: &str = "2. IF there are no rows THEN the tool SHALL print nothing";
pub const NEW_CRITERION: &str = "2. IF there are no rows THEN the tool SHALL print the header";

pub fn for_phase(phase: &str) -> String {
    let notes = |count: usize| (1..=count).map(|n| format!("- Note {n}\n")).collect::<String>();
    match phase {
        "requirements" => format!(
            "# Requirements: CSV\n\nMARK_requirements\n\n## Functional Requirements\n\n### Requirement 1: Export\n\n\
             #### Acceptance Criteria\n\n1. WHEN asked THEN the tool SHALL print a|b\n{OLD_CRITERION}\n\n## Assumptions\n\n{}",
            notes(20)
        ),
        "design" => format!("# Design: CSV\n\n## Overview\n\nMARK_design\n\n{}", notes(50)),
        "tasks" => format!(
            "# Implementation Plan: CSV\n\nMARK_tasks\n\n- [ ] 1. Export\n  - [ ] 1.1 Write it\n    - _Requirements: 1.1_\n\n{}",
            notes(40)
        ),
        // By its short name, the diff fits a spec of any id.
        "review" => review_with(&diff("00-requirements.md", OLD_CRITERION, NEW_CRITERION)),
        "final" => "# CSV\n\n## Summary\n\nMARK_final\n".into(),
        other => panic!("no model writes {other}"),
    }
}

pub fn review_with(diffs: &str) -> String {
    format!("# Review: CSV\n\nMARK_review\n\nFIXUP PLAN:\n\n{diffs}")
}

pub fn diff(path: &str, old: &str, new: &str) -> String {
    format!("```diff\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n```\n")
}

/// The words by which a prompt asks for each phase.
pub const TASKS: [(&str, &str); 5] = [
    ("requirements", "Write the requirements:"),
    ("design", "Write the design:"),
    ("tasks", "Write the implementation plan:"),
    ("review", "Review the requirements, the design"),
    ("final", "Write the hand-over:"),
];

pub fn phase_of(prompt: &str) -> &'static str {
    TASKS.iter().find(|(_, task)| prompt.contains(task)).expect("the prompt names a task").0
}
