use super::*;
use crate::patch::diff::Op;

const DIFF: &str = "--- a/f.txt\n+++ b/f.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n";
const READ: &str = "Modify f.txt: one|-two|+2";

/// Each patch on a line: its kind and path, then its hunks or why it cannot be read.
fn read(reply: &str) -> String {
    let describe = |patch: &FilePatch| match &patch.edit {
        Err(reason) => format!("{reason:?} {}", patch.path),
        Ok(edit) => {
            let hunks = edit.parts.iter().flatten().map(|hunk| {
                let lines = hunk.lines.iter().map(|line| match line.op {
                    Op::Keep => line.text.clone(),
                    Op::Remove => format!("-{}", line.text),
                    Op::Add => format!("+{}", line.text),
                });
                lines.collect::<Vec<_>>().join("|")
            });
            format!("{:?} {}: {}", edit.kind, patch.path, hunks.collect::<Vec<_>>().join(" @ "))
        }
    };
    parse(reply).iter().map(describe).collect::<Vec<_>>().join("\n")
}

fn prefixed(margin: &str, text: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}\n")).collect()
}

#[test]
fn a_diff_reads_the_same_however_it_is_wrapped() {
    let fenced = format!("```diff\n{DIFF}```\n");
    for reply in [
        DIFF.to_owned(),
        DIFF.trim_end().to_owned(),
        format!("diff --git a/f.txt b/f.txt\nindex 12ab..34cd 100644\n{DIFF}-- \n2.43.0\n"),
        format!("Here:\n\n{fenced}\n- It is small.\n"),
        format!("Here:\n{DIFF}That is all.\n"),
        format!("{DIFF}\n- It is small.\n- So is this,\n  in two lines.\n"),
        format!("{DIFF}- It is small.\n"),
        format!("1. Do this:\n\n{}2. Test it.\n", prefixed("   ", &fenced)),
        prefixed("> ", &fenced),
        format!("````markdown\n# Title\n\n{fenced}````\n"),
        format!("\u{feff}{}", fenced.replace('\n', "\r\n")),
    ] {
        assert_eq!(read(&reply), READ, "{reply}");
    }
}

#[test]
fn the_lines_say_where_a_hunk_ends_whatever_its_header_says() {
    for header in ["@@\n", "@@ ... @@\n", "@@ -7 +9 @@ fn f()\n", "@@ -1,40 +1,1 @@\n", ""] {
        assert_eq!(read(&DIFF.replace("@@ -1,2 +1,2 @@\n", header)), READ, "{header}");
    }
}

#[test]
fn context_may_lack_its_space() {
    let reply = "--- a/f\n+++ b/f\n@@\n a\n\nfn b() {\n-c\n+d\n\nDone.\n";
    assert_eq!(read(reply), "Modify f: a||fn b() {|-c|+d");
}

#[test]
fn a_diff_of_markdown_may_hold_fences_bullets_and_rules() {
    let hunk = "@@ -1,4 +1,4 @@\n ```\n-- old\n+- new\n ```\n--- was\n+++ is\n@@\n----\n+```sh\n";
    assert_eq!(
        read(&format!("```diff\n--- a/f.md\n+++ b/f.md\n{hunk}```\n")),
        "Modify f.md: ```|-- old|+- new|```|--- was|+++ is @ ----|+```sh"
    );
}

#[test]
fn hunks_in_fences_of_their_own_go_to_the_last_file_named() {
    let hunk = "```diff\n@@\n-x\n+y\n```\n";
    assert_eq!(
        read(&format!("```diff\n{DIFF}```\nFurther down:\n{hunk}And in `src/g.rs`:\n{hunk}")),
        format!("{READ} @ -x|+y\nModify src/g.rs: -x|+y")
    );
}

#[test]
fn headers_say_what_becomes_of_a_file() {
    let rename = "diff --git a/a b b/c d\nsimilarity index 100%\nrename from a b\nrename to c d\n";
    for (reply, expected) in [
        ("--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n", "Create n: +x"),
        ("--- a/n\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n", "Delete n: -x"),
        ("diff --git a/e f b/e f\nnew file mode 100644\nindex 0000000..e69de29\n", "Create e f: "),
        (rename, "Rename { from: \"a b\" } c d: "),
        ("--- a/o\n+++ b/n\n@@\n-x\n", "Rename { from: \"o\" } n: -x"),
        ("--- n.c.orig\t2026-01-01\n+++ n.c\t2026-01-02\n@@\n-x\n", "Modify n.c: -x"),
        ("--- \"a/caf\\303\\251 1\"\n+++ \"b/caf\\303\\251 1\"\n@@\n-x\n", "Modify café 1: -x"),
        ("diff --git a/i b/i\nindex 1..2\nBinary files a/i and b/i differ\n", "Unsupported i"),
        ("diff --git a/l b/l\nnew file mode 120000\n", "Unsupported l"),
    ] {
        assert_eq!(read(reply), expected);
    }
}

#[test]
fn a_block_takes_its_file_from_the_line_or_fence_above_it() {
    let block = "<<<<<<< SEARCH\none\ntwo\n=======\none\n2\n>>>>>>> REPLACE\n";
    for reply in [
        format!("f.txt\n{block}"),
        format!("**f.txt**\n```text\n{block}```\n"),
        format!("```text\nf.txt\n{block}```\n"),
        format!("Change it:\n```text f.txt\n{block}```\n"),
        format!("### File: `f.txt`\n\n{}", prefixed("  ", block)),
    ] {
        assert_eq!(read(&reply), READ, "{reply}");
        assert_eq!(read(&parse(&reply)[0].text), READ);
    }
    assert_eq!(read(&format!("Change it:\n{block}")), "NoFile ");
    assert_eq!(read("n.rs\n<<<<<<< SEARCH\n=======\nx\n>>>>>>> REPLACE\n"), "Create n.rs: +x");
}

#[test]
fn a_fenced_diff_that_is_cut_anywhere_is_reported() {
    let reply = format!("```diff\n{DIFF}```\n\n```diff\ndiff --git a/g b/g\n{DIFF}```");
    let second = reply.rfind("```diff").unwrap() + "```diff".len();
    for end in second..reply.len() {
        let patches = parse(&reply[..end]);
        assert!(patches.iter().any(|patch| patch.edit.is_err()), "{}", &reply[..end]);
    }
}

#[test]
fn what_looks_like_a_diff_and_cannot_be_read_is_reported() {
    for (reply, expected) in [
        ("--- a/f.txt\n+++ b/f.t", "CutOff f.txt"),
        ("--- a/f.txt\n", "CutOff f.txt"),
        ("--- a/f\n+++ b/f\n@@", "CutOff f"),
        ("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n one\n-two\n", "CutOff f"),
        ("diff --git a/f b/g\nsimilarity index 90%\nrename from f\nrename to g\n", "CutOff f"),
        ("f.txt\n<<<<<<< SEARCH\none\n=======\n", "CutOff f.txt"),
        ("f.txt\n<<<<<<< SEARCH\none\n>>>>>>> REPLACE\n", "Markers f.txt"),
        ("```diff\n-one\n+two\n```\n", "NoHeader "),
        ("@@\n-one\n+two\n", "NoFile "),
        ("```diff\n--- a/f\n+++ b/f\n@@\n one\n```\n", "NoChange f"),
        (&format!("```{INCOMPLETE}\n{DIFF}```\n"), "MarkedIncomplete f.txt"),
    ] {
        assert_eq!(read(reply), expected, "{reply}");
    }
}

#[test]
fn prose_and_code_are_not_diffs() {
    assert_eq!(
        read("# Title\n\n- one\n+ two\n\n---\n\n```ruby\n@@count = 1\n```\n--- End ---\n"),
        ""
    );
}
