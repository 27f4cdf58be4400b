//! `xc patch` and `xc undo`, in a project with no config and no provider.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rustix::process::Signal;

use crate::support::documents::{NEW_CRITERION, OLD_CRITERION, REQUIREMENTS_PATH, diff};
use crate::support::*;

const APPLY: [&str; 2] = ["patch", "--apply"];
const CREATE: &str = "--- /dev/null\n+++ b/docs/new page.md\n@@ -0,0 +1 @@\n+# New\n";

fn retitle() -> String {
    diff("README.md", "# Reports", "# Exports")
}

fn mode(project: &Project, path: &str) -> u32 {
    fs::metadata(project.root.join(path)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_preview_shows_the_diff_as_placed_and_changes_nothing() {
    let mut project = Project::new();
    project.write("a.py", "def f():\n    one()\n    two()\n");
    let (before, reply) =
        (project.files(""), "So:\n\n--- a/a.py\n+++ b/a.py\n@@ -90 +90 @@\n-two()\n+three()\n");
    let placed = "@@ -1,3 +1,3 @@\n def f():\n     one()\n-    two()\n+    three()\n";
    project.pipe(reply, &["patch"]).exits(0).prints(placed).prints("a.py  +1 -1").prints("--apply");

    let report = project.pipe(reply, &["patch", "--json"]).exits(0).json();
    assert_eq!(
        (&report["applied"], column(&report["files"], "effect")),
        (&json!(false), "modify".into())
    );
    project.set("CLICOLOR_FORCE", "1");
    project.pipe(reply, &["patch"]).prints("\x1b[32m+    three()");
    assert_eq!(project.files(""), before);
}

#[test]
fn one_patch_changes_creates_renames_and_deletes_and_one_undo_takes_it_all_back() {
    let project = Project::new();
    project.write("run.sh", "\u{feff}one\r\ntwo");
    fs::set_permissions(project.root.join("run.sh"), fs::Permissions::from_mode(0o750)).unwrap();
    let before = project.files("");
    let rename = "diff --git a/run.sh b/bin/run\nrename from run.sh\nrename to bin/run\n\
                  --- a/run.sh\n+++ b/bin/run\n@@\n-one\n+1\n";
    let delete = "--- a/README.md\n+++ /dev/null\n@@\n-# Reports\n";
    let block = "src/report.rs\n<<<<<<< SEARCH\npub fn render_report() {} // MARK_code\n=======\nfn csv() {}\n>>>>>>> REPLACE\n";
    project.write(project.outside("reply.md"), format!("{CREATE}{rename}{delete}\n{block}"));
    let reply = project.outside("reply.md");
    project
        .xc_in("src", &["patch", "--apply", reply.to_str().unwrap()])
        .exits(0)
        .prints("(was run.sh)");

    let texts = ["bin/run", "docs/new page.md", "src/report.rs"].map(|path| project.read(path));
    assert_eq!(texts, ["\u{feff}1\r\ntwo", "# New\n", "fn csv() {}\n"]);
    assert_eq!(mode(&project, "bin/run"), 0o750);
    assert!(!project.has("run.sh") && !project.has("README.md"));
    assert_eq!(mode(&project, ".xchecker/undo/1.json"), 0o600);
    assert_eq!(project.read(".xchecker/undo/.gitignore"), "*\n");
    assert_has(&project.read(".xchecker/undo/1.json"), r#""schema_version":"1""#);

    project.xc(&["undo", "--dry-run"]).exits(0).prints("+# Reports").prints("Would revert 5 files");
    assert!(!project.has("README.md"));
    project.xc(&["undo"]).exits(0);
    fs::remove_dir_all(project.root.join(".xchecker/undo")).unwrap();
    assert_eq!((project.files(""), mode(&project, "run.sh")), (before, 0o750));
    assert!(!project.has("docs") && !project.has("bin"));
}

#[test]
fn a_reply_saved_on_windows_is_read() {
    let project = Project::new();
    let reply = format!("\u{feff}{}", retitle().replace('\n', "\r\n"));
    project
        .pipe(reply.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &APPLY)
        .exits(0);
    assert_eq!(project.read("README.md"), "# Exports\n");
}

#[test]
fn one_refusal_exits_1_and_changes_nothing() {
    let project = Project::new();
    project.write("logo.png", b"\x89PNG\n");
    let before = project.files("");
    for (bad, reason) in [
        (diff("src/report.rs", "pub fn other() {}", "x"), "line 1 differs: expected `pub fn other"),
        (diff("gone.rs", "a", "b"), "no such file"),
        (diff("logo.png", "a", "b"), "not a file of UTF-8 text"),
        (CREATE.replace("docs/new page.md", "src/report.rs"), "it exists"),
        ("```diff\n--- a/src/report.rs\n+++ b/src/rep".into(), "cut off"),
    ] {
        for args in [&APPLY[..], &["patch"]] {
            project.pipe(retitle() + &bad, args).exits(1).says("no file was changed").says(reason);
        }
        let report =
            project.pipe(retitle() + &bad, &["patch", "--apply", "--json"]).exits(1).json();
        assert_has(report["files"][1]["refused"].as_str().unwrap(), reason);
    }
    project.pipe("Looks good to me.\n", &APPLY).exits(1).says("there is no diff");
    assert_eq!(project.files(""), before);
}

#[test]
fn nothing_outside_the_project_or_of_git_or_xchecker_is_written() {
    let project = Project::new();
    project.write("own.toml", "");
    symlink(project.outside("home"), project.root.join("out")).unwrap();
    let absolute = project.outside("new");
    let (before, args) =
        (project.files(""), ["patch", "--apply", "--allow-links", "--config", "own.toml"]);
    for path in [
        "../new",
        absolute.to_str().unwrap(),
        "out/new",
        ".git/hooks/pre-commit",
        "src/.GIT/config",
        ".xchecker/config.toml",
        ".xchecker/specs/csv/receipts/x.json",
        ".env",
        "own.toml",
    ] {
        project
            .pipe(CREATE.replace("docs/new page.md", path), &args)
            .exits(1)
            .says("cannot be applied");
    }
    assert_eq!(project.files(""), before);
    assert!(!absolute.exists() && !project.outside("home/new").exists());
}

#[test]
fn links_need_allow_links_and_are_never_deleted_through() {
    let project = Project::new();
    symlink("README.md", project.root.join("link.md")).unwrap();
    let (reply, allowed) =
        (diff("link.md", "# Reports", "# Linked"), ["patch", "--apply", "--allow-links"]);
    project.pipe(&reply, &APPLY).exits(1).says("--allow-links");
    project
        .pipe("--- a/link.md\n+++ /dev/null\n@@\n-# Reports\n", &allowed)
        .exits(1)
        .says("never deleted");
    project.pipe(&reply, &allowed).exits(0).prints("README.md");
    assert_eq!(project.read("link.md"), "# Linked\n");
}

#[test]
fn a_specs_document_is_patched_only_while_no_one_holds_the_spec() {
    let (project, _server) = Project::through("design");
    let reply = diff(REQUIREMENTS_PATH, OLD_CRITERION, NEW_CRITERION);
    let mut rpc = Rpc::connect(&project);
    let lease = rpc.call("lock.acquire", json!({"spec_id": "csv", "holder": "an editor"}));
    project.pipe(&reply, &APPLY).exits(9).says("an editor");
    rpc.call("lock.release", json!({"lease_id": lease["lease_id"]}));

    project.pipe(&reply, &APPLY).exits(0);
    assert_has(&project.history(), OLD_CRITERION);
    assert!(project.phases("freshness").starts_with("fresh stale"));
    project.xc(&["undo"]).exits(0);
    assert!(project.phases("freshness").starts_with("fresh fresh"));
}

#[test]
fn undo_goes_back_twenty_patches_and_never_over_a_later_edit() {
    let project = Project::new();
    project.write("count", "0\n");
    for n in 0..22 {
        project.pipe(diff("count", &n.to_string(), &(n + 1).to_string()), &APPLY).exits(0);
    }
    project.write("count", "mine\n");
    project.xc(&["undo"]).exits(1).says("count has been edited since");
    assert_eq!(project.read("count"), "mine\n");

    project.write("count", "22\n");
    for _ in 0..20 {
        assert_eq!(project.xc(&["undo", "--json"]).exits(0).json()["applied"], true);
    }
    project.xc(&["undo"]).exits(1).says("no patch to undo");
    assert_eq!(project.read("count"), "2\n");
}

/// Files that all say `old`, and a reply in a file that makes them say `new`.
fn many_files(project: &Project, new: &str) -> String {
    let names = (0..60).map(|n| format!("many/{n:02}"));
    let reply: String = names
        .inspect(|name| project.write(name, "old\n"))
        .map(|name| diff(&name, "old", new))
        .collect();
    project.write(project.outside(new), reply);
    project.outside(new).to_str().unwrap().to_owned()
}

fn distinct_texts(project: &Project) -> Vec<String> {
    let mut texts: Vec<String> = project.files("many").into_values().collect();
    texts.dedup();
    texts
}

#[test]
fn of_two_processes_that_patch_the_same_files_one_wins_wholly() {
    let project = Project::new();
    let replies = ["first", "second"].map(|new| many_files(&project, new));
    let started = replies.map(|reply| project.start(&["patch", "--apply", "--no-daemon", &reply]));
    let [first, second] = started.map(|started| started.wait().code.unwrap());
    assert_eq!(first + second, 1);
    assert_eq!(distinct_texts(&project), [if first == 0 { "first\n" } else { "second\n" }]);
}

#[test]
fn kill_9_in_the_middle_of_a_patch_is_rolled_back_by_the_next_daemon() {
    let is_caught_halfway = |next: &[&str]| {
        let project = Project::new();
        let reply = many_files(&project, "new");
        let (daemon, client) = (project.daemon_pid(), project.start(&["patch", "--apply", &reply]));
        eventually("the first file is written", || project.read("many/00") == "new\n");
        signal(daemon, Signal::KILL);
        client.wait();
        eventually("the daemon dies", || !is_alive(daemon));
        let is_unfinished = project.has(".xchecker/undo/intent.json");
        project.xc(next).exits(0);
        assert_eq!(distinct_texts(&project), [if is_unfinished { "old\n" } else { "new\n" }]);
        assert_eq!(project.files("many").len(), 60);
        is_unfinished
    };
    // On a fast disk the patch may be over before the signal comes.
    for next in [&["daemon", "start"], &["status", "--no-daemon"]] {
        let was_caught = (0..5).any(|_| is_caught_halfway(next));
        println!("{next:?} had a patch to roll back: {was_caught}");
    }
}

#[test]
fn a_reply_that_would_lose_or_misplace_code_is_refused_and_thinking_is_not_applied() {
    let project = Project::new();
    let text = "def a():\n    x = 1\n    return 0\n\ndef b():\n    y = 2\n    return 0\n";
    ["a.py", "b.py"].into_iter().for_each(|path| project.write(path, text));
    let block = |old, new| format!("<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n");
    let (first, second) = (block("    x = 1", "    x = 5"), block("    y = 2", "    y = 5"));
    let diff = |hunk| format!("--- a/a.py\n+++ b/a.py\n{hunk}");
    for (reply, reason) in [
        (
            format!(
                "a.py\n{}",
                block("def a():\n    x = 1", "def a(n):\n    # ... existing code ...")
            ),
            "the remark",
        ),
        (diff("@@\n def a():\n-    x = 1\n+    // rest of the function unchanged\n"), "the remark"),
        (format!("a.py\n{first}\nb.py\n\nThis one needs it too.\n{second}"), "names no file"),
        (format!("a.py\n{first}\nNow create `n.py`:\n```python\nz = 1\n```\n"), "plain code"),
        (diff("@@ ... @@\n def a():\n-    x = 1\n+    x = comp"), "cut off"),
        (diff("@@ -3,1 +3,1 @@ def b():\n-    return 0\n+    return 2\n"), "fits at lines 3 and 7"),
    ] {
        project.pipe(reply, &["patch", "--apply"]).exits(1).says(reason);
        assert_eq!(project.read("a.py"), text);
    }
    let reply = format!("<think>\na.py\n{first}No.</think>\na.py\n{second}");
    project.pipe(reply, &["patch", "--apply"]).exits(0);
    assert_eq!(project.read("a.py"), text.replace("y = 2", "y = 5"));
}
