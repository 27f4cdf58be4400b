"""The release packages, unpacked and used; the service files; the gate jobs for users' CI."""

import json
import os
import plistlib
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import demo
import paths
from mock_anthropic import MockAnthropic
from sandbox import SandboxTest

PACK = paths.CHECKOUT / "packaging/release/pack.py"
MAINTAINER = "Test <test@example.com>"


class Package:
    """What must hold for each kind. `unpack` returns the prefix."""

    flags = ()
    page = "share/man/man1/xc-gate.1"
    zsh = "share/zsh/site-functions/_xc"

    @classmethod
    def setUpClass(cls):
        cls.out = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="xc-e2e-")))
        subprocess.run(
            [sys.executable, PACK, paths.xc().parent, cls.out, "--level", "0", *cls.flags],
            cwd=cls.out,
            # The packer's own must not reach the packages.
            umask=0o077,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        [cls.package] = cls.out.glob(cls.pattern)
        (cls.out / "unpacked").mkdir()
        cls.prefix = cls.unpack(cls.out / "unpacked")

    def packed_xc(self, *arguments):
        done = self.execute(self.prefix / "bin/xc", *arguments)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_it_holds_completions_pages_and_licences(self):
        for name in [
            self.page,
            self.zsh,
            "share/bash-completion/completions/xc",
            "share/fish/vendor_completions.d/xc.fish",
            "share/doc/xchecker/LICENSE-APACHE",
            "share/doc/xchecker/LICENSE-MIT",
            "share/doc/xchecker/THIRD-PARTY",
        ]:
            self.assertGreater((self.prefix / name).stat().st_size, 100, name)

    def test_its_checksum_is_right(self):
        check = ["sha256sum", "--check", "--quiet", f"{self.package.name}.sha256"]
        subprocess.run(check, cwd=self.out, check=True)

    def test_the_demo_runs(self):
        self.assertIn("Wrote 6 documents", self.packed_xc("demo"))

    def test_a_spec_is_written_through_a_provider(self):
        api = self.enterContext(MockAnthropic())
        self.copy_demo_project()
        self.env["ANTHROPIC_API_KEY"] = "dummy"
        config = (
            f'[llm]\nprovider = "anthropic"\n[llm.anthropic]\nbase_url = "{api.url}/v1/messages"\n'
        )
        self.write(".xchecker/config.toml", config)
        self.packed_xc("run", demo.SPEC, "--idea", demo.IDEA)
        self.assertEqual(self.receipt("final")["exit_code"], 0)
        self.assertEqual({request.key for request in api.requests}, {"dummy"})

    def test_xc_finds_its_daemon_through_a_link(self):
        (self.bin / "xc").symlink_to(self.prefix / "bin/xc")
        self.execute("xc", "daemon", "start").check_returncode()
        pid = json.loads(self.packed_xc("daemon", "status", "--json"))["pid"]
        self.assertTrue(Path(f"/proc/{pid}/exe").samefile(self.prefix / "bin/xcheckerd"))


class Archive(Package, SandboxTest):
    pattern = "xchecker-*-linux-*.tar.gz"

    @classmethod
    def unpack(cls, folder):
        subprocess.run(
            ["tar", "-xf", cls.package, "--strip-components=1", "-C", folder], check=True
        )
        return folder

    def test_it_sets_the_mode_of_no_folder_and_names_no_user(self):
        with tarfile.open(self.package) as archive:
            assert_plain(self, archive)
            self.assertFalse(any(entry.isdir() for entry in archive))


class Zip(Package, SandboxTest):
    flags = ("--zip",)
    pattern = "xchecker-*-linux-*.zip"

    @classmethod
    def unpack(cls, folder):
        shutil.unpack_archive(cls.package, folder)
        [prefix] = folder.iterdir()
        # Python's unzipping drops modes, which Windows does not need.
        for program in (prefix / "bin").iterdir():
            program.chmod(0o755)
        return prefix


class Deb(Package, SandboxTest):
    flags = ("--deb", MAINTAINER)
    pattern = "xchecker_*.deb"
    page = "share/man/man1/xc-gate.1.gz"
    zsh = "share/zsh/vendor-completions/_xc"

    @classmethod
    def unpack(cls, folder):
        subprocess.run(["dpkg-deb", "-x", cls.package, folder], check=True)
        return folder / "usr"

    def field(self, name):
        return self.execute("dpkg-deb", "--field", self.package, name).stdout.strip()

    def test_it_names_its_version_maintainer_and_libraries(self):
        version = self.xc("--version").split()[-1]
        self.assertEqual(self.field("Version"), version.replace("-", "~"))
        self.assertEqual(self.field("Maintainer"), MAINTAINER)
        self.assertRegex(self.field("Depends"), r"^libc6 \(>= 2\.\d+\)")

    def test_root_owns_it_and_all_may_read_it(self):
        listing = ["dpkg-deb", "--fsys-tarfile", self.package]
        with (
            subprocess.Popen(listing, stdout=subprocess.PIPE) as dpkg,
            tarfile.open(fileobj=dpkg.stdout, mode="r|") as archive,
        ):
            assert_plain(self, archive)


def assert_plain(test, archive):
    for entry in archive:
        mode = 0o755 if entry.isdir() or "/bin/" in entry.name else 0o644
        test.assertEqual((entry.uid, entry.gid, entry.uname), (0, 0, "root"), entry.name)
        test.assertEqual(entry.mode, mode, entry.name)


class Service(SandboxTest):
    def setUp(self):
        super().setUp()
        self.repo = self.repo.rename(self.root / 'a "b" 100% & <c>')

    def install(self, manager):
        return Path(
            json.loads(self.xc("daemon", "install", "--manager", manager, "--json"))["path"]
        )

    def test_systemd_accepts_the_unit(self):
        self.env["XDG_RUNTIME_DIR"] = self.env["TMPDIR"]
        unit = self.install("systemd")
        done = self.execute("systemd-analyze", "--user", "verify", unit)
        self.assertEqual(done.returncode, 0, done.stderr)
        # A key or a value that it ignores is only a warning.
        self.assertNotIn(unit.name, done.stderr)

    def test_the_launchd_agent_is_a_property_list(self):
        path = self.install("launchd")
        agent = plistlib.loads(path.read_bytes())
        self.assertEqual(agent["Label"], path.stem)
        program, *arguments = agent["ProgramArguments"]
        self.assertTrue(os.path.samefile(program, paths.xc().with_name("xcheckerd")))
        self.assertIn(str(self.repo), arguments)


class GateJobs(SandboxTest):
    """Each job's own command lines, in a fresh clone of the demo project."""

    def setUp(self):
        super().setUp()
        (self.bin / "xc").symlink_to(paths.xc())
        origin = self.root / "origin"
        self.xc("demo", str(origin))
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for command in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
            self.execute("git", "-C", origin, *identity, *command).check_returncode()
        self.execute("git", "pull", origin).check_returncode()

    def run_job(self, name):
        text = (paths.CHECKOUT / "packaging/ci" / name).read_text()
        lines = re.findall(r"^ *(?:- |run: )?(xc .*)$", text, re.MULTILINE)
        self.assertTrue(lines[-1].startswith("xc gate "), lines)
        return [self.execute("sh", "-c", line) for line in lines]

    def test_they_pass_specs_that_agree(self):
        for name in ("github.yml", "gitlab.yml"):
            for done in self.run_job(name):
                self.assertEqual(done.returncode, 0, f"{done.args}\n{done.stdout}{done.stderr}")

    def test_they_fail_a_stale_spec(self):
        requirements = self.document("requirements")
        requirements.write_text(requirements.read_text().replace("CSV", "TSV"))
        for name in ("github.yml", "gitlab.yml"):
            gate = self.run_job(name)[-1]
            self.assertEqual(gate.returncode, 1, name)
            self.assertIn("stale", gate.stdout)

    def test_they_obey_the_projects_policy(self):
        self.write(".xchecker/policy.toml", "require_tasks_done = true\n")
        for name in ("github.yml", "gitlab.yml"):
            self.assertEqual(self.run_job(name)[-1].returncode, 1, name)
