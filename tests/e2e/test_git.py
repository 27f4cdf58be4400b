"""The ranking's use of a real git history."""

import json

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
