//! Properties of the whole engine, and transactions with each step of each write failing in turn.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use tempfile::TempDir;
use xchecker_protocol::Failure;

use super::*;
use crate::store::faults;

const LINES: [&str; 16] = [
    "",
    " ",
    "}",
    "    }",
    "\tcall();",
    "call();",
    "let x = 1;  ",
    "- item",
    "-- a",
    "++ b",
    "```",
    "@@ -1 +1 @@",
    "\\ slash",
    "=======",
    "é → 認",
    "diff --git a/f b/f",
];

fn random_text(random: &mut Rng, from: &str) -> String {
    let line = |random: &mut Rng| {
        let ending = if random.u8(..8) == 0 { "\r\n" } else { "\n" };
        format!("{}{ending}", LINES[random.usize(..LINES.len())])
    };
    let mut lines: Vec<String> = from.split_inclusive('\n').map(str::to_owned).collect();
    for _ in 0..random.usize(..if from.is_empty() { 20 } else { 5 }) {
        let start = random.usize(..=lines.len());
        let end = lines.len().min(start + random.usize(..3));
        let added: Vec<String> = (0..random.usize(..6)).map(|_| line(random)).collect();
        lines.splice(start..end, added);
    }
    let text = lines.concat();
    if random.u8(..4) == 0 { text.trim_end_matches(['\r', '\n']).to_owned() } else { text }
}

fn content(text: &str) -> Option<Content> {
    Some(Content { text: text.into(), mode: None })
}

fn change(name: &str, before: Option<Content>, after: Option<Content>) -> Change {
    Change { name: name.into(), before, after }
}

/// Two texts and their diff.
fn random_change(random: &mut Rng) -> (String, String, String) {
    let old = random_text(random, "");
    let from = if random.bool() { old.as_str() } else { "" };
    let new = random_text(random, from);
    let diff = change("f", content(&old), content(&new)).diff().diff;
    (old, new, diff)
}

#[test]
fn a_diff_of_any_two_texts_applies_exactly() {
    for seed in 0..3000 {
        let (old, new, diff) = random_change(&mut Rng::with_seed(seed));
        for reply in [format!("So:\n\n```diff\n{diff}```\n"), diff].iter().filter(|_| old != new) {
            let [FilePatch { edit: Ok(edit), .. }] = &parse(reply)[..] else {
                panic!("seed {seed}: {reply}");
            };
            assert_eq!(place::apply(&old, &edit.parts).as_ref(), Ok(&new), "seed {seed}: {reply}");
        }
    }
}

#[test]
fn garbled_input_never_panics_nor_invents_a_line() {
    const DEBRIS: [&str; 12] = [
        "\n",
        "\r",
        " ",
        "-",
        "+",
        "é",
        "\n```\n",
        "\n@@ -4294967295,0 +0,9 @@\n",
        "\n--- \"a/\\3",
        "\n<<<<<<< SEARCH\n",
        "\n=======\n",
        "\n>>>>>>> REPLACE\n",
    ];
    let mut applied = 0;
    for seed in 0..5000 {
        let random = &mut Rng::with_seed(seed);
        let (old, _, mut reply) = random_change(random);
        for _ in 0..random.usize(1..6) {
            let start = reply.floor_char_boundary(random.usize(..=reply.len()));
            let end = reply.floor_char_boundary(start + random.usize(..12));
            reply.replace_range(start..end, DEBRIS[random.usize(..DEBRIS.len())]);
        }
        for edit in parse(&reply).iter().flat_map(|patch| &patch.edit) {
            let Ok(new) = place::apply(&old, &edit.parts) else { continue };
            let is_known = |line: &str| old.contains(line.trim()) || reply.contains(line.trim());
            assert!(new.lines().all(is_known), "seed {seed}");
            applied += 1;
        }
    }
    assert!(applied > 100, "only {applied} replies got as far as being applied");
}

struct Scratch {
    dir: TempDir,
    tree: Tree,
}

impl Scratch {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        for name in ["changed", "deleted", "last"] {
            fs::write(dir.path().join(name), "old").unwrap();
        }
        Self { tree: Tree::new(dir.path(), &dir.path().join(".xchecker")), dir }
    }

    fn patch(&self) -> Result<(), Failure> {
        let changes = vec![
            change("changed", content("old"), content("new")),
            change("deleted", content("old"), None),
            change("new/folder/created", None, content("new")),
            change("last", content("old"), content("new")),
        ];
        Journal::open(&self.tree)?.commit(changes, None)
    }

    fn undo(&self) -> Result<(), Failure> {
        Journal::open(&self.tree)?.revert(Undo::latest(&self.tree)?, None)
    }

    /// Every file of the project, with its text.
    fn files(&self) -> BTreeMap<String, String> {
        fn under(dir: &Path) -> BTreeMap<String, String> {
            let entries = fs::read_dir(dir).unwrap().flatten();
            let files = entries.flat_map(|entry| match entry.file_name().into_string().unwrap() {
                name if name == ".xchecker" => BTreeMap::new(),
                _ if entry.path().is_dir() => under(&entry.path()),
                name => [(name, fs::read_to_string(entry.path()).unwrap())].into(),
            });
            files.collect()
        }
        under(self.dir.path())
    }
}

/// A disk that stays full stops the rollback too, and so leaves what a crash would.
#[test]
fn a_patch_or_an_undo_that_fails_at_any_write_is_whole_or_absent_after_recovery() {
    let scratch = Scratch::new();
    let old = scratch.files();
    let steps = faults::with_disk_full_at(0..0, || scratch.patch().unwrap()).1;
    let new = scratch.files();
    let mut left_unfinished = 0;
    for (step, is_undo) in (0..steps).flat_map(|step| [(step, false), (step, true)]) {
        let scratch = Scratch::new();
        if is_undo {
            scratch.patch().unwrap();
        }
        let work = || if is_undo { scratch.undo() } else { scratch.patch() };
        let _ = faults::with_disk_full_at(step..usize::MAX, work);
        left_unfinished += usize::from(![&old, &new].contains(&&scratch.files()));

        Journal::recover(&scratch.tree).unwrap();
        assert_eq!(scratch.files() == new, scratch.undo().is_ok(), "step {step}");
        assert_eq!(scratch.files(), old, "step {step}");
    }
    assert!(left_unfinished > 8, "only {left_unfinished} failures left anything to recover");
}

#[test]
fn a_rollback_spares_a_file_that_was_edited_after_the_crash() {
    let crashed = (0..).map(|step| {
        let scratch = Scratch::new();
        faults::with_disk_full_at(step..usize::MAX, || scratch.patch()).0.unwrap_err();
        scratch
    });
    let scratch =
        crashed.into_iter().find(|scratch| !scratch.files().contains_key("deleted")).unwrap();
    fs::write(scratch.dir.path().join("changed"), "mine").unwrap();
    Journal::recover(&scratch.tree).unwrap();
    assert_eq!(scratch.files().into_values().collect::<Vec<_>>(), ["mine", "old", "old"]);
    assert!(!scratch.dir.path().join("new").exists());
}

#[test]
fn a_file_that_changed_since_it_was_read_stops_the_whole_patch() {
    let scratch = Scratch::new();
    fs::write(scratch.dir.path().join("last"), "mine").unwrap();
    let before = scratch.files();
    let failure = scratch.patch().unwrap_err();
    assert_eq!(failure.message, "no file was changed: last was changed meanwhile");
    assert_eq!(scratch.files(), before);
}

#[test]
fn a_record_that_came_with_the_repository_cannot_write_where_a_diff_could_not() {
    let scratch = Scratch::new();
    let hook = change(".git/hooks/pre-commit", content("planted"), None);
    let intent = scratch.dir.path().join(".xchecker/undo/intent.json");
    record::Record::new(&scratch.tree, vec![hook], None).write(&intent).unwrap();
    Journal::recover(&scratch.tree).unwrap();
    assert!(!scratch.dir.path().join(".git").exists() && !intent.exists());
}
