"""The ranking's use of a real git history."""

import json
import time

from sandbox import SandboxTest


class Git(SandboxTest):
    def commit(self, subject):
        self.execute("git", "add", ".").check_returncode()
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        self.execute("git", *identity, "commit", "-m", subject).check_returncode()

    def first_file(self, idea):
        return json.loads(self.xc("context", "--json", stdin=idea))["files"][0]

    def test_a_file_that_changed_for_a_like_reason_comes_first(self):
        for name, subject in [("a", "Begin"), ("b", "Round the invoices"), ("c", "Tidy up")]:
            self.write(f"{name}.py", "x = 1\n")
            self.commit(subject)
        first = self.first_file("Invoices are rounded twice")
        self.assertEqual([first["path"], first["reasons"]], ["b.py", ["history"]])

        self.write("a.py", "x = 2\n")
        self.commit("Translate the menus")
        self.assertEqual(self.first_file("Translate a menu")["path"], "a.py")

    def test_the_history_follows_a_branch_that_moves_while_no_file_does(self):
        self.write("a.py", "x = 1\n")
        self.commit("Begin")
        self.write("b.py", "x = 1\n")
        self.commit("Round the invoices")

        def first_after(*command):
            self.execute("git", *command).check_returncode()
            # Nothing is remembered of a file that has only just been written.
            time.sleep(0.1)
            return self.first_file("Invoices are rounded twice")["path"]

        self.assertEqual(first_after("branch", "rounded"), "b.py")
        self.assertEqual(first_after("branch", "begun", "HEAD~"), "b.py")
        self.assertEqual(first_after("update-ref", "HEAD", "begun"), "a.py")
        self.assertEqual(first_after("pack-refs", "--all"), "a.py")
        self.assertEqual(first_after("symbolic-ref", "HEAD", "refs/heads/rounded"), "b.py")

    def test_the_history_grows_when_a_shallow_clone_is_deepened(self):
        for name, subject in [("a", "Begin"), ("b", "Round the invoices"), ("c", "Tidy up")]:
            self.write(f"{name}.py", "x = 1\n")
            self.commit(subject)
        self.execute("git", "clone", "--depth=1", self.repo.as_uri(), "../clone").check_returncode()
        self.repo = self.root / "clone"
        self.assertEqual(self.first_file("Round the invoices")["path"], "a.py")
        self.execute("git", "fetch", "--unshallow").check_returncode()
        self.assertEqual(self.first_file("Round the invoices")["path"], "b.py")

    def test_a_worktree_leaves_out_what_its_repository_has_just_excluded(self):
        self.write("a.py", "x = 1\n")
        self.commit("Begin")
        self.execute("git", "worktree", "add", "../linked").check_returncode()
        main, self.repo = self.repo, self.root / "linked"
        self.write("invoices.py", "x = 1\n")
        time.sleep(0.1)
        self.assertEqual(self.first_file("Round the invoices")["path"], "invoices.py")
        self.write(main / ".git/info/exclude", "invoices.py\n")
        self.assertEqual(self.first_file("Round the invoices")["path"], "a.py")
