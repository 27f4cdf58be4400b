use super::*;

const REQUIREMENTS: &str = "\
# Requirements

### Requirement 1: Export

1. It SHALL print `fast` for the TODO list, in \"etc.\" mode
2. It SHALL quote commas, fail-fast, and fail fast

### Requirement 2: Échecs

1. It SHALL exit with 1
2. ~~It SHALL exit quickly~~ (withdrawn)

**NFR1 [Speed]:** In a second.

## Open Questions

None.
";

const DESIGN: &str = "\
# Design

## Writer (`src/report.rs`)

Needs: Python 3.10. See https://example.com/a.html, `docs/*.md` and Node/Next.js.

_Requirements: 1.1-1.2, NFR1_

```
TODO: this is code
```
";

const TASKS: &str = "\
# Plan

- [ ] 1. Export
  - [x] 1.1 Écrire
    - Files: `src/report.rs`, `src/csv.rs` (new)
    - _Requirements: 1.1, NFR1_
  - [ ] 1.2 Quote in src/csv.rs
    - _Depends on: 1.1_
    - _Requirements: 1.2_
- [ ] 2. Fail well
  - _Depends on: 1_
  - _Requirements: 2_

- [P] marks those that can be done at once, as in [] or

```text
- [ ] 9. An example
```
";

/// Each finding as its code, document, line, and the text that it covers.
fn found(texts: [&str; 3]) -> Vec<String> {
    let describe = |Finding { place, rule, .. }| {
        let Place { phase, line, column, end_column } = place;
        let text = texts[phase as usize].lines().nth(line - 1).unwrap().chars();
        format!(
            "{rule} {phase}:{line} {}",
            text.take(end_column - 1).skip(column - 1).collect::<String>()
        )
    };
    lint(texts.map(Some)).findings.into_iter().map(describe).collect()
}

fn after(old: &str, new: &str) -> Vec<String> {
    let texts = [REQUIREMENTS, DESIGN, TASKS];
    assert_eq!(texts.concat().matches(old).count(), 1, "{old}");
    let [clean, crlf] = ["\n", "\r\n"].map(|ending| {
        found(
            texts
                .map(|text| text.replace(old, new).replace('\n', ending))
                .each_ref()
                .map(String::as_str),
        )
    });
    assert_eq!(clean, crlf);
    clean
}

/// The documents hold a near miss of each rule.
#[test]
fn a_sound_spec_has_no_findings() {
    assert_eq!(found([REQUIREMENTS, DESIGN, TASKS]), [""; 0]);
    assert!(lint([Some(REQUIREMENTS), None, None]).findings.is_empty());
}

#[test]
fn each_rule_fires_at_the_words_at_fault() {
    let conflict =
        ["<<<<<<< HEAD", "- [ ] 1. A", "=======", "- [ ] 1. B", ">>>>>>> other\n"].join("\n");
    for (old, new, expected) in [
        ("# Plan\n", &*conflict, &["merge-conflict tasks:1 <<<<<<< HEAD"][..]),
        ("2. ~~It", "1. It SHALL say why\n2. ~~It", &["duplicate-id requirements:11 1"]),
        (
            "**NFR1",
            "### Requirement 2\n\n1. It SHALL too\n\n**NFR1",
            &["duplicate-id requirements:13 2"],
        ),
        ("] 1.2 Quote", "] 1.1 Quote", &["duplicate-id tasks:7 1.1"]),
        ("Requirements: 1.2_", "Requirements: 1.2, 1.7_", &["unknown-reference tasks:9 1.7"]),
        ("1.1-1.2, NFR1", "1.1-1.2, NFR2", &["unknown-reference design:7 NFR2"]),
        ("Depends on: 1_", "Depends on: 3_", &["unknown-reference tasks:11 3"]),
        ("Depends on: 1.1_", "Depends on: 2_", &["dependency-cycle tasks:11 1"]),
        ("1. It SHALL exit with 1\n", "", &["no-criteria requirements:8 2"]),
        ("- [P] marks", "- [ x] 3. Marks", &["hidden-task tasks:14 [ x]"]),
        ("```text", "```", &["hidden-task tasks:16 ```"]),
        (TASKS, "# Plan\n\n1. Export\n", &["no-structure tasks:1 # Plan"]),
        ("Requirements: 2_", "Requirements: 2.1, 2.2_", &["withdrawn-reference tasks:12 2.2"]),
        ("1.1, NFR1_", "1.1_", &["uncovered-criterion requirements:13 NFR1"]),
        ("- [ ] 2. Fail", "- [ ] 3. Tidy\n- [ ] 2. Fail", &["untraced-task tasks:10 3"]),
        ("(new)\n", "(new)\n    - **Recheck:** 1.1 changed\n", &["recheck-task tasks:4 1.1"]),
        ("exit with 1", "échouer Gracefully", &["vague-wording requirements:10 Gracefully"]),
        (
            "None.",
            "- Which delimiter?\n  - Tabs, maybe",
            &["open-question requirements:17 Which delimiter?"],
        ),
        (
            "In a second.",
            "[NEEDS CLARIFICATION: how long?]",
            &["open-question requirements:13 [NEEDS CLARIFICATION"],
        ),
        ("Needs: Python", "TBD. Needs: Python", &["placeholder design:5 TBD"]),
    ] {
        let mut findings = after(old, new);
        findings.retain(|finding| old != TASKS || !finding.starts_with("uncovered"));
        assert_eq!(findings, expected, "{new}");
    }
}

#[test]
fn each_document_that_cites_requirements_that_are_gone_is_one_finding() {
    let findings = lint([None, Some(DESIGN), Some(TASKS)]).findings;
    let places: Vec<_> = findings.iter().map(|found| (found.rule, found.place.line)).collect();
    assert_eq!(places, [(Rule::UnknownReference, 7), (Rule::UnknownReference, 6)]);
}

#[test]
fn a_plan_that_cites_nothing_is_one_finding() {
    let tasks = "- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 1.3 C\n- [ ] 2.1 D\n";
    assert_eq!(found([REQUIREMENTS, DESIGN, tasks]), ["untraced-task tasks:1 1.1"]);
}

#[test]
fn files_are_cited_unless_they_are_new_and_planned_while_their_task_is_open() {
    let Linted { cited, planned, .. } = lint([REQUIREMENTS, DESIGN, TASKS].map(Some));
    let paths = |placed: Placed| {
        placed.into_iter().map(|(path, place)| format!("{path}:{}", place.line)).collect::<Vec<_>>()
    };
    assert_eq!(
        (paths(cited), paths(planned)),
        (vec!["src/report.rs:3".to_owned()], vec!["src/csv.rs:7".to_owned()])
    );
}

/// Each id in turn is removed, repeated and mistyped, in specs of random shapes.
#[test]
fn seeded_defects_are_found_on_their_lines() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..300 {
        let (mut requirements, mut tasks, mut criteria) = (Vec::new(), Vec::new(), Vec::new());
        for r in 1..random.usize(2..6) {
            requirements.extend([format!("### Requirement {r}"), String::new()]);
            for c in 1..random.usize(3..6) {
                requirements.push(format!("{c}. It SHALL do {r}{c}"));
                tasks.extend([
                    format!("- [ ] {r}.{c} Build it"),
                    format!("  - _Requirements: {r}.{c}_"),
                ]);
                criteria.push((requirements.len(), tasks.len(), format!("{r}.{c}")));
            }
            requirements.push(String::new());
        }
        let (defined, cited, id) = random.choice(criteria).unwrap();
        let expected = match random.u8(..4) {
            0 => {
                requirements.remove(defined - 1);
                format!("unknown-reference tasks:{cited} {id}")
            }
            1 => {
                requirements.insert(defined, requirements[defined - 1].clone());
                format!("duplicate-id requirements:{} {}", defined + 1, &id[2..])
            }
            2 => {
                tasks.insert(cited, tasks[cited - 2].clone());
                format!("duplicate-id tasks:{} {id}", cited + 1)
            }
            _ => {
                tasks[cited - 1] = format!("  - _Requirements: {id}9_");
                format!("unknown-reference tasks:{cited} {id}9")
            }
        };
        let mut findings = found([&requirements.join("\n"), "# Design", &tasks.join("\n")]);
        findings.retain(|finding| !finding.starts_with("unc") && !finding.starts_with("unt"));
        assert_eq!(findings, [expected]);
    }
}
