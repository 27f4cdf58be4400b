use super::*;
use crate::spec::outline::{Mark, Outline};

const REQUIREMENTS: &str = "\
# Requirements

### Requirement 1: Export

1. It SHALL print CSV
2. It SHALL quote commas
3. It SHALL end lines in CRLF

### Requirement 2: Failures

1. It SHALL exit with 1

## Constraints

**NFR1 [Speed]:** In a second.
";

const TASKS: &str = "\
# Plan

- [ ] 1. Export
  - [x] 1.1 Write it
    - Files: `a.rs`
    - _Requirements: 1.1, 1.2_
  - [-] 1.2 Test it
    - _Requirements: 1.2_
- [x] 2. Fail well
  - _Requirements: 2_
";

fn block(search: &str, replace: &str) -> String {
    format!("<<<<<<< SEARCH\n{search}\n=======\n{replace}\n>>>>>>> REPLACE")
}

fn requirements_after(reply: &str) -> Result<String, String> {
    let revised = revise(Phase::Requirements, REQUIREMENTS, reply);
    revised.map(|revised| revised.text).map_err(|unusable| unusable.reason)
}

#[test]
fn a_patch_is_taken_in_any_dress() {
    let (old, new) = ("1. It SHALL print CSV", "1. It SHALL print TSV");
    let (block, hunk) = (block(old, new), format!("@@ -5 +5 @@\n-{old}\n+{new}"));
    for reply in [
        block.clone(),
        block.replace('\n', "\r\n"),
        format!("```markdown\n{block}\n```"),
        format!("Here is the change to `src/report.rs`:\n\n{block}\n\nAnything else?"),
        format!("<think>NO CHANGE</think>\n## Changes\n\n00-requirements.md\n{block}"),
        format!("```diff\n{hunk}\n```"),
        format!(
            "# Revision\n\n```diff\n--- a/x/00-requirements.md\n+++ b/x/00-requirements.md\n{hunk}\n```"
        ),
        self::block("print CSV", "print TSV"),
        REQUIREMENTS.replace(old, new),
        format!("Here it is:\n\n{}\nLet me know if you want more!", REQUIREMENTS.replace(old, new)),
    ] {
        assert_eq!(requirements_after(&reply), Ok(REQUIREMENTS.replace(old, new)), "{reply}");
    }
}

#[test]
fn no_change_is_taken_in_any_dress() {
    for reply in [
        "NO CHANGE",
        "**No changes.**",
        "```\nNO_CHANGE\n```",
        "It holds.\n\nNO CHANGE",
        "NO CHANGE: it holds.",
    ] {
        assert_eq!(requirements_after(reply).as_deref(), Ok(REQUIREMENTS), "{reply}");
    }
    assert!(requirements_after("No change is too small for me.").is_err());
}

#[test]
fn the_diffs_of_a_whole_review_are_not_a_patch_to_it() {
    let review = |diff: &str| {
        format!(
            "# Review\n\nFIXUP PLAN:\n\n```diff\n--- a/10-design.md\n+++ b/10-design.md\n@@ -1 +1 @@\n{diff}\n```\n"
        )
    };
    let (old, new) = (review("-a\n+b"), review("-a\n+c"));
    assert_eq!(revise(Phase::Review, &old, &new).unwrap().text, new);
    assert_eq!(revise(Phase::Review, &old, &block("+b\n```", "+c\n```")).unwrap().text, new);
}

#[test]
fn a_reply_that_moves_or_repeats_an_id_is_refused() {
    let refusal =
        |old: &str, new: &str| requirements_after(&REQUIREMENTS.replace(old, new)).unwrap_err();
    assert_eq!(refusal("2. It SHALL quote commas\n3.", "2."), "renumbers criterion 1.3 as 1.2");
    assert_eq!(
        refusal("2. It SHALL quote commas\n3. It SHALL end", "2. It SHALL end all"),
        "renumbers criterion 1.3 as 1.2"
    );
    assert_eq!(refusal("Requirement 2", "Requirement 3"), "renumbers requirement 2 as 3");
    assert_eq!(refusal("CRLF\n", "CRLF\n3. It SHALL sort\n"), "has criterion 1.3 twice");

    let withdrawn =
        requirements_after(&REQUIREMENTS.replace("3. It SHALL end lines in CRLF\n", "")).unwrap();
    let reused =
        revise(Phase::Requirements, &withdrawn, &REQUIREMENTS.replace("end lines in CRLF", "sort"));
    assert!(reused.unwrap_err().reason.contains("withdrawn criterion 1.3"));
    assert_eq!(revise(Phase::Requirements, &withdrawn, REQUIREMENTS).unwrap().text, REQUIREMENTS);
}

#[test]
fn what_a_reply_leaves_out_stays_struck_out() {
    let reply = "# Requirements\n\n### Requirement 1: Export\n\n2. It SHALL quote commas\n4. It SHALL sort\n\n## Constraints\n";
    let expected = "\
# Requirements

### Requirement 1: Export

1. ~~It SHALL print CSV~~ (withdrawn)
2. It SHALL quote commas
3. ~~It SHALL end lines in CRLF~~ (withdrawn)
4. It SHALL sort

### Requirement 2: ~~Failures~~ (withdrawn)

1. ~~It SHALL exit with 1~~ (withdrawn)

## Constraints

**NFR1 [Speed]:** ~~In a second.~~ (withdrawn)
";
    assert_eq!(requirements_after(reply).unwrap(), expected);
    let again = revise(Phase::Requirements, expected, reply).unwrap();
    assert_eq!((&*again.text, again.overruled), (expected, Vec::new()));
}

#[test]
fn ticks_are_the_users_alone_and_a_ticked_task_keeps_its_words() {
    let reply = "# Plan\n\n- [x] 1. Export\n  - [ ] 1.1 Write it as TSV\n  - [ ] 1.2 Test it well\n  - [x] 1.3 Sort\n";
    let revised = revise(Phase::Tasks, TASKS, reply).unwrap();
    let old = "Test it\n    - _Requirements: 1.2_\n";
    assert_eq!(revised.text, TASKS.replace(old, "Test it well\n  - [ ] 1.3 Sort\n"));
    assert_eq!(
        revised.overruled,
        ["task 1.1 is ticked, so it was not rewritten", "task 2 is ticked, so it was not removed"]
    );
}

#[test]
fn a_ticked_task_is_flagged_once_when_a_criterion_of_its_own_changes() {
    let changed =
        REQUIREMENTS.replace("commas", "tabs").replace("with 1\n", "with 1\n2. It SHALL say why\n");
    let (tasks, _) = with_flags(TASKS, REQUIREMENTS, &changed);
    assert!(
        tasks.contains("1.1, 1.2_\n    - **Recheck:** 1.2 changed in the requirements after this task was written.\n")
    );
    assert_eq!(flagged(&tasks), ["1.1", "2"]);
    assert_eq!(with_flags(&tasks, REQUIREMENTS, &changed), (tasks.clone(), Vec::new()));

    let rewrapped = REQUIREMENTS.replace("SHALL quote", "SHALL\n   quote");
    assert_eq!(with_flags(TASKS, REQUIREMENTS, &rewrapped).0, TASKS);
}

#[test]
fn starting_over_keeps_a_tick_unless_the_words_change() {
    let ticked = with_ticks_of("- [x] 1. Same\n- [x] 2. Old\n", "- [ ] 2. New\n- [ ] 3. Same\n");
    assert_eq!(ticked, "- [ ] 2. New\n- [x] 3. Same\n");
}

#[test]
fn whatever_a_reply_does_to_the_lines_every_id_and_tick_outlives_it() {
    let mut random = fastrand::Rng::with_seed(11);
    let mut accepted = 0;
    for round in 0..2000 {
        let (phase, old) = [(Phase::Requirements, REQUIREMENTS), (Phase::Tasks, TASKS)][round % 2];
        let mut lines: Vec<String> = old.lines().map(str::to_owned).collect();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(1..lines.len()), random.usize(1..lines.len()));
            match random.u8(..4) {
                0 => drop(lines.remove(at)),
                1 => lines.swap(at, other),
                2 => lines[at] = lines[at].replace("[x]", "[ ]") + " too",
                _ => lines[at] = lines[at].replacen('1', "4", 1),
            }
        }
        let Ok(Revised { text, .. }) = revise(phase, old, &lines.join("\n")) else { continue };
        accepted += 1;
        let new = Outline::of(&text);
        for item in Outline::of(old).items {
            let kept = new.items.iter().find(|kept| kept.name() == item.name()).expect(&text);
            assert_eq!(kept.mark(), item.mark(), "{text}");
            if item.mark() == Some(Mark::Ticked) {
                assert!(text.contains(&old[item.own]), "{text}");
            }
        }
    }
    assert!(accepted > 1000, "only {accepted} replies were accepted");
}

#[test]
fn a_whole_document_may_rename_a_section_but_not_drop_one_or_put_a_remark_in_its_place() {
    let old =
        "# Design\n\n## Overview\n\nA.\n\n## Risks\n\nB.\n\n## Tests\n\nC.\n\n## My notes\n\nD.\n";
    let after = |reply: &str| revise(Phase::Design, old, reply).map(|revised| revised.text);
    let renamed = old.replace("Risks", "Dangers");
    assert_eq!(after(&renamed).unwrap(), renamed);
    assert_eq!(
        after(&old.replace("## Risks\n\nB.\n\n", "").replace("\n## My notes\n\nD.\n", "")).unwrap(),
        old
    );
    assert_eq!(
        after(&block("## My notes\n\nD.", "")).unwrap(),
        old.replace("\n## My notes\n\nD.\n", "")
    );
    for remark in ["(unchanged)", "*[Rest of the section omitted]*", "<!-- same as before -->"] {
        assert!(after(&old.replace("B.", remark)).unwrap_err().reason.contains(remark));
    }
}
