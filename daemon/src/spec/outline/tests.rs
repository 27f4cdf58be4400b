use super::*;

const CLEAN: &str = "\
# Requirements

### Requirement 1: Export

#### Acceptance Criteria

1. WHEN asked THEN it SHALL print
   - a header
   - 30 rows
2. IF there are none THEN it SHALL say so

```
9. code
```

### Requirement 2: Quoting

- 2.3 IF b

## Assumptions

1. not a criterion

**NFR1 [Speed]:** In a second.

<!--
- [ ] 9. not a task
-->

## Tasks

- [ ] 1. Core
  - [x]* 1.1 Write it
    - _Requirements: 1.2, NFR1_
  - [-] 1.2 Test it
  - _Requirements: 2_
- [x](https://example.com) is a link
";

fn summary(text: &str) -> Vec<String> {
    let line = |item: &Item| {
        format!(
            "{} {:?} {:?} {}",
            item.name(),
            item.mark(),
            item.serves.iter().map(|cited| &cited.id).collect::<Vec<_>>(),
            item.text
        )
    };
    Outline::of(text).items.iter().map(line).collect()
}

#[test]
fn items_have_their_ids_words_and_citations() {
    assert_eq!(
        summary(CLEAN),
        [
            "requirement 1 None [] Export",
            "criterion 1.1 None [] WHEN asked THEN it SHALL print a header 30 rows",
            "criterion 1.2 None [] IF there are none THEN it SHALL say so",
            "requirement 2 None [] Quoting",
            "criterion 2.3 None [] IF b",
            "NFR1 None [] In a second.",
            r#"task 1 Some(Open) ["2"] Core"#,
            r#"task 1.1 Some(Ticked) ["1.2", "NFR1"] Write it"#,
            "task 1.2 Some(Started) [] Test it",
        ]
    );
}

#[test]
fn the_way_that_people_save_or_type_a_document_changes_nothing() {
    let translated = |singular: &str, plural: &str| {
        CLEAN.replace("Requirement ", singular).replace("Requirements:", plural)
    };
    for variant in [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "  \n"),
        format!("\u{feff}{}", CLEAN.replace("# Requirements\n\n", "")),
        CLEAN.replace("## ", "# "),
        CLEAN.replace("# ", "#\u{a0}").replace("Requirement ", "Requirement\u{a0}"),
        CLEAN.replace("- ", "* "),
        CLEAN.replace("- ", "+ "),
        CLEAN.replace("\n  ", "\n\t"),
        CLEAN.replace("[x]*", "[X]\\*"),
        CLEAN.replace("\n2. IF", "\n1. IF"),
        CLEAN.replace("1. WHEN", "1) WHEN").replace("2. IF", "2) IF"),
        CLEAN.replace("1.1 Write", "**1.1** Write").replace("] 1.2", "] Task 1.2:"),
        CLEAN.replace("Requirement 1: Export", "**Requirement 1: Export**"),
        CLEAN.replace("Requirement 2:", "Requirement 2 –"),
        CLEAN.replace("THEN it", "THEN\n   it"),
        translated("REQUIREMENT ", "requirements:"),
        translated("Anforderung ", "Anforderungen:"),
        translated("Requisito ", "Requisiti:"),
        translated("Требование ", "Требования:"),
        translated("需求", "需求："),
    ] {
        assert_eq!(summary(&variant), summary(CLEAN), "{variant}");
    }
}

#[test]
fn spans_are_whole_lines_of_the_text_as_it_was_saved() {
    let text = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n").replace("Core", "Cœur"));
    let items = Outline::of(&text).items;
    let lines = |span: &Span| text[span.clone()].replace("\r\n", "|");
    assert_eq!(lines(&items[0].own), "### Requirement 1: Export||#### Acceptance Criteria|");
    assert_eq!(lines(&items[3].span), "### Requirement 2: Quoting||- 2.3 IF b|");
    assert_eq!(lines(&items[6].own), "- [ ] 1. Cœur|");
    assert_eq!(lines(&items[7].span), "  - [x]* 1.1 Write it|    - _Requirements: 1.2, NFR1_|");
    assert!(text[items[7].text_at..].starts_with("Write it"));
    assert_eq!((items[7].parent, items[8].parent), (Some(6), Some(6)));
}

#[test]
fn any_text_has_an_outline_whose_spans_lie_in_it() {
    let pieces: Vec<&str> =
        CLEAN.split_inclusive([' ', '\n']).chain(["é", "\r", "\t", "> "]).collect();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..3000 {
        let mut chosen = pieces.clone();
        for _ in 0..random.usize(1..30) {
            let at = random.usize(..chosen.len());
            chosen[at] = pieces[random.usize(..pieces.len())];
        }
        let text = chosen.concat();
        for item in Outline::of(&text).items {
            assert!(
                text.get(item.span.clone()).is_some() && item.own.end <= item.span.end,
                "{text:?}"
            );
            assert!((item.own.start..=item.own.end).contains(&item.text_at), "{text:?}");
        }
    }
}

#[test]
fn spec_kit_and_openspec_keep_their_own_ids() {
    let text = "\
### User Story 1 - Export (Priority: P1)

1. **Given** rows, **Then** CSV

## Requirements

- **FR-001**: It MUST quote
- FR-001 and FR-002: both matter

### Requirement: Sorting [7]

1. not a scenario

#### Scenario: By name
- **WHEN** asked

## REMOVED Requirements

### Requirement: Paging

## Tasks

- [X] T001 [P] [US1] Write it (FR-001)
- [ ] **T002**: Test it (depends on T001)
- [ ] 100% of the tests pass
";
    assert_eq!(
        summary(text),
        [
            "requirement US1 None [] Export (Priority: P1)",
            "criterion US1.1 None [] **Given** rows, **Then** CSV",
            "FR-001 None [] It MUST quote",
            "requirement 7 None [] Sorting",
            "criterion 7.1 None [] By name: **WHEN** asked",
            r#"task T001 Some(Ticked) ["US1", "FR-001"] [P] [US1] Write it (FR-001)"#,
            "task T002 Some(Open) [] Test it (depends on T001)",
            r#"the task "100% of the tests pass" Some(Open) [] 100% of the tests pass"#,
        ]
    );
    assert_eq!(Outline::of(text).items[6].depends_on[0].id, "T001");
}
