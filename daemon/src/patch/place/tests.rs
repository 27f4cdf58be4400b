use super::*;
use crate::patch::parse;

const CODE: &str = "fn a() {\n    let one = first();\n    let two = second();\n    let three = third();\n    done(one);\n}\n";
const TWINS: &str = "top\nopen\nx\nclose\nmiddle\nopen\nx\nclose\nend\n";

fn replied(text: &str, reply: &str) -> Result<String, Unplaced> {
    apply(text, &parse(reply)[0].edit.as_ref().unwrap().parts)
}

fn patched(text: &str, hunks: &str) -> Result<String, Unplaced> {
    replied(text, &format!("```diff\n--- a/f\n+++ b/f\n{hunks}```\n"))
}

#[test]
fn a_file_keeps_the_way_it_was_saved() {
    let hunk = "@@\n a\n-b\n+B\n c\n+d\n";
    assert_eq!(patched("\u{feff}a\r\nb\r\nc", hunk).unwrap(), "\u{feff}a\r\nB\r\nc\r\nd");
    assert_eq!(patched("a\nb\r\nc\n", hunk).unwrap(), "a\nB\r\nc\nd\n");
}

#[test]
fn only_a_marker_changes_the_final_newline() {
    let marker = "\\ No newline at end of file\n";
    assert_eq!(patched("a", &format!("@@\n-a\n{marker}+b\n")).unwrap(), "b\n");
    assert_eq!(patched("a\n", &format!("@@\n-a\n+b\n{marker}")).unwrap(), "b");
}

#[test]
fn numbers_and_order_do_not_matter_where_one_place_fits() {
    let hunks = "@@ -1 +1 @@\n-c\n+C\n@@ -90,7 +90,2 @@\n-a \n+A\n";
    assert_eq!(patched("a\nb\nc\n", hunks).unwrap(), "A\nb\nC\n");
}

#[test]
fn context_may_be_skipped_misquoted_or_invented() {
    for context in [
        " fn a() {\n     let two = second();\n",
        "     let one = frist();\n     let two = second();\n",
        "     let one = first();\n\n     let two = second();\n",
        "     let one = first();\n     // and then\n     let two = second();\n",
    ] {
        let hunk = format!("@@ -2 +2 @@\n{context}-    let three = third();\n     done(one);\n");
        assert_eq!(patched(CODE, &hunk).unwrap(), CODE.replace("    let three = third();\n", ""));
    }
}

#[test]
fn indentation_tells_which_closing_brace_was_skipped() {
    let text = "a {\n  b {\n    c\n  }\n}\n";
    assert_eq!(patched(text, "@@\n     c\n }\n+d\n").unwrap(), format!("{text}d\n"));
}

#[test]
fn added_lines_are_indented_as_the_file_is() {
    let (spaces, tabs) = ("a\n    b\n        c\n", "a\n\tb\n\t\tc\n");
    for (text, hunk, added) in [
        (spaces, "@@\n b\n     c\n+    d\n+\n+e\n", "        d\n\n    e\n"),
        (spaces, "@@\n       b\n           c\n+      d\n", "    d\n"),
        (spaces, "@@\n   b\n     c\n+      d\n", "            d\n"),
        (spaces, "@@\n \tb\n \t\tc\n+\td\n", "    d\n"),
        (spaces, "@@\n    b\n        c\n+    d\n", "    d\n"),
        (tabs, "@@\n     b\n         c\n+            d\n", "\t\t\td\n"),
    ] {
        assert_eq!(patched(text, hunk).unwrap(), format!("{text}{added}"), "{hunk}");
    }
    assert_eq!(patched(spaces, "@@\n a\n b\n-c\n+d\n"), Err(Unplaced::Indentation { line: 2 }));
}

#[test]
fn a_removed_line_that_differs_at_all_is_named() {
    let hunk = "@@\n     let one = first();\n-    let two = second(2);\n+    x\n";
    assert_eq!(
        patched(CODE, hunk).unwrap_err().to_string(),
        "line 3 differs: expected `let two = second(2);`, found `let two = second();`"
    );
}

#[test]
fn only_numbers_that_can_be_trusted_choose_between_twins() {
    let hunk = |header: &str| format!("{header}\n open\n-x\n+y\n close\n");
    let second = "top\nopen\nx\nclose\nmiddle\nopen\ny\nclose\nend\n";
    assert_eq!(patched(TWINS, &hunk("@@ -6,3 +6,3 @@")).unwrap(), second);
    let drifted = hunk("@@ -16,3 +16,3 @@") + "@@ -11 +11 @@\n-top\n+TOP\n";
    assert_eq!(patched(TWINS, &drifted).unwrap(), second.replace("top", "TOP"));

    let disputed = hunk("@@ -6,3 +6,3 @@") + "@@ -40 +40 @@\n-top\n+TOP\n";
    for hunks in [hunk("@@"), hunk("@@ -5,3 +5,3 @@"), hunk("@@ -6,9 +6,9 @@"), disputed] {
        assert_eq!(patched(TWINS, &hunks), Err(Unplaced::Ambiguous { lines: vec![2, 6] }));
    }
}

#[test]
fn a_twin_is_not_changed_in_place_of_a_block_that_has_changed() {
    let text = TWINS.replacen('x', "newer", 1);
    let stale = patched(&text, "@@ -2,3 +2,3 @@\n open\n-x\n+y\n close\n");
    assert!(matches!(stale, Err(Unplaced::NoMatch { line: 3, .. })), "{stale:?}");
    assert!(patched(&text, "@@\n top\n open\n-x\n+y\n close\n").is_err());
}

#[test]
fn a_sibling_is_not_taken_for_a_misquotation_of_a_block_that_is_gone() {
    let text = "start();\nwrite_plain(value, 10);\nflush();\nstop();\n";
    for gone in ["write_plainer_(value, 10);", "write_plain(value, 11);"] {
        assert!(patched(text, &format!("@@\n start();\n {gone}\n-flush();\n stop();\n")).is_err());
    }
}

#[test]
fn lines_are_not_added_where_a_skipped_line_leaves_two_places() {
    let around_gap =
        "@@\n fn a() {\n     let one = first();\n+    new\n     let three = third();\n";
    assert!(matches!(patched(CODE, around_gap), Err(Unplaced::NoMatch { line: 3, .. })));
    assert_eq!(patched(CODE, "@@\n     done(one);\n+new\n"), Err(Unplaced::WhichSide { line: 6 }));
}

#[test]
fn a_hunk_with_no_context_needs_numbers_that_add_up() {
    assert_eq!(patched("a\nb\n", "@@ -1,0 +2 @@\n+x\n").unwrap(), "a\nx\nb\n");
    for header in ["@@", "@@ -1,0 +1 @@", "@@ -9,0 +10 @@"] {
        assert_eq!(patched("a\nb\n", &format!("{header}\n+x\n")), Err(Unplaced::NoContext));
    }
}

#[test]
fn an_insertion_is_never_made_twice() {
    for hunk in [
        "@@\n a\n+x\n b\n",
        "@@\n b\n+x\n+y\n",
        "@@\n+x\n+y\n a\n",
        "@@ -2 +2,2 @@\n b\n+b\n",
        "@@ -1,0 +2 @@\n+x\n",
        "@@ -1,2 +1,4 @@\n a\n+b\n+x\n b\n",
    ] {
        let again = patched(&patched("a\nb\n", hunk).unwrap(), hunk);
        assert!(matches!(again, Err(Unplaced::AlreadyApplied { .. })), "{hunk}: {again:?}");
    }
}

#[test]
fn hunks_may_share_context_but_not_changes() {
    assert_eq!(patched("a\nb\nc\n", "@@\n-a\n b\n@@\n b\n-c\n").unwrap(), "b\n");
    assert_eq!(patched("a\nb\n", "@@\n-a\n-b\n@@\n-b\n+c\n"), Err(Unplaced::Overlap { line: 2 }));
}

#[test]
fn a_block_may_build_on_the_one_before_it() {
    let block = |old, new| format!("<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n");
    assert_eq!(
        replied("a\n", &format!("f.txt\n{}{}", block("a", "b"), block("b", "c"))).unwrap(),
        "c\n"
    );
}

#[test]
fn the_file_says_whether_a_bullet_after_a_bare_diff_is_prose() {
    let reply = "--- a/f\n+++ b/f\n@@\n-a\n+b\n\n- Note\n";
    assert_eq!(replied("a\nz\n", reply).unwrap(), "b\nz\n");
    assert_eq!(replied("a\n\n Note\n", reply).unwrap(), "b\n\n");
}

#[test]
fn a_bare_diff_that_stops_short_of_its_counts_is_cut_off() {
    assert_eq!(
        replied(TWINS, "--- a/f\n+++ b/f\n@@ -1,6 +1,7 @@\n top\n-open\n"),
        Err(Unplaced::CutOff)
    );
}

#[test]
fn a_search_through_lines_that_are_all_alike_is_given_up() {
    let hunk = format!("@@\n{}-x\n", " x\n".repeat(500));
    assert_eq!(patched(&"x\n".repeat(20_000), &hunk), Err(Unplaced::TooRepetitive));
}

#[test]
fn indentation_is_not_inferred_from_a_brace_or_from_context_that_is_off_by_one() {
    let nested = "mod a {\n    fn b() {\n        if c {\n        }\n    }\n};\n\nfn next() {\n";
    let skips_a_brace = "@@\n         }\n };\n+fn new() {\n+    body();\n+}\n \n fn next() {\n";
    assert!(patched(nested, skips_a_brace).unwrap().contains("\n    body();\n"));
    let result = patched("    one line\n    another\n", "@@\n    one line\n    another\n+flush\n");
    assert_eq!(result, Err(Unplaced::Indentation { line: 1 }));
}
