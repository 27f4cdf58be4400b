#!/usr/bin/env python3
"""Packs xc and xcheckerd, built for this machine, as an archive and if asked as a .deb."""

import argparse
import gzip
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections import defaultdict
from email.utils import formatdate
from pathlib import Path
from string import Template

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
WINDOWS = platform.system() == "Windows"
EXE = ".exe" if WINDOWS else ""
PROGRAMS = (f"xc{EXE}", f"xcheckerd{EXE}")
DOCS = "share/doc/xchecker"
LICENCE = re.compile("licen[cs]e|copying|notice", re.IGNORECASE)
COMPLETIONS = {
    "bash": "share/bash-completion/completions/xc",
    "zsh": "share/zsh/site-functions/_xc",
    "fish": "share/fish/vendor_completions.d/xc.fish",
    "elvish": "share/elvish/lib/xc.elv",
    "powershell": "share/powershell/xc.ps1",
}


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return done.stdout


def write(path: Path, text: str) -> None:
    """With Unix line ends on every system, and compressed if the name says so."""
    path.parent.mkdir(parents=True, exist_ok=True)
    data = text.encode()
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def version_of(binaries: Path) -> str:
    for name in PROGRAMS:
        if not (binaries / name).is_file():
            sys.exit(f"error: {binaries} holds no {name}; run cargo build --release")
    client, daemon = (run(binaries / name, "--version").split()[-1] for name in PROGRAMS)
    if client != daemon:
        sys.exit(f"error: xc is {client} but xcheckerd is {daemon}; build both again")
    return client


def notices() -> str:
    """The licences of the crates that are linked in. Those with the same text share it."""
    metadata = run(
        "cargo",
        "metadata",
        "--locked",
        "--format-version=1",
        "--filter-platform=host-tuple",
        cwd=CHECKOUT,
    )
    users: defaultdict[str, list[str]] = defaultdict(list)
    for crate in json.loads(metadata)["packages"]:
        if crate["source"]:
            folder = Path(crate["manifest_path"]).parent
            found = [
                it for it in sorted(folder.iterdir()) if it.is_file() and LICENCE.match(it.name)
            ]
            texts = [it.read_text(encoding="utf-8", errors="replace").strip() for it in found]
            for text in texts or [f"Licensed under {crate['license']}."]:
                users[text].append(f"{crate['name']} {crate['version']}")
    return "".join(f"{'=' * 80}\n{', '.join(names)}\n\n{text}\n\n" for text, names in users.items())


def stage(binaries: Path, prefix: Path) -> None:
    """Lays out all that is shipped as it would lie under /usr/local."""
    (prefix / "bin").mkdir(parents=True)
    for name in PROGRAMS:
        shutil.copyfile(binaries / name, prefix / "bin" / name)
        (prefix / "bin" / name).chmod(0o755)
    xc = prefix / "bin" / PROGRAMS[0]
    for shell, path in COMPLETIONS.items():
        write(prefix / path, run(xc, "completions", shell))
    pages = prefix / "share/man/man1"
    run(xc, "man", pages)
    # The daemon has no page of its own, since it is run through `xc daemon`.
    write(pages / "xcheckerd.1", ".so man1/xc-daemon.1\n")
    for name in ("LICENSE-APACHE", "LICENSE-MIT"):
        write(prefix / DOCS / name, (CHECKOUT / name).read_text(encoding="utf-8"))
    write(prefix / DOCS / "THIRD-PARTY", notices())


def pack_zip(prefix: Path, out: Path, level: int) -> Path:
    archive = out / f"{prefix.name}.zip"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as packed:
        for path in files(prefix):
            packed.write(path, path.relative_to(prefix.parent))
    return archive


def pack_tar(prefix: Path, out: Path, level: int) -> Path:
    def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = "root"
        return entry

    archive = out / f"{prefix.name}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=level) as packed:
        # With no entries for folders, unpacking over ~/.local leaves its modes alone.
        for path in files(prefix):
            packed.add(path, path.relative_to(prefix.parent), filter=owned_by_root)
    return archive


def pack_deb(prefix: Path, out: Path, level: int, version: str, maintainer: str) -> Path:
    # dpkg-shlibdeps works only in what looks like a source package.
    source = prefix.parent
    write(source / "debian/control", "")
    root = source / "debian/xchecker"
    (root / "DEBIAN").mkdir(parents=True)
    usr = shutil.copytree(prefix, root / "usr")
    shlibs = run("dpkg-shlibdeps", "-O", *files(usr / "bin"), cwd=source)
    fields = {
        # For dpkg it is a tilde that sorts a pre-release before its release.
        "version": version.replace("-", "~"),
        "architecture": run("dpkg", "--print-architecture").strip(),
        "maintainer": maintainer,
        "depends": shlibs.strip().removeprefix("shlibs:Depends="),
        "size": str(sum(path.stat().st_size // 1024 + 1 for path in files(usr))),
        "date": formatdate(time.time(), localtime=True),
        "mit": (usr / DOCS / "LICENSE-MIT").read_text(encoding="utf-8").strip(),
    }

    def filled(name: str) -> str:
        return Template((HERE / "debian" / name).read_text(encoding="utf-8")).substitute(fields)

    (usr / "share/zsh/site-functions").rename(usr / "share/zsh/vendor-completions")
    for page in files(usr / "share/man"):
        write(page.with_name(f"{page.name}.gz"), page.read_text(encoding="utf-8"))
        page.unlink()
    write(usr / DOCS / "changelog.gz", filled("changelog"))
    write(usr / DOCS / "copyright", filled("copyright"))
    write(root / "DEBIAN/control", filled("control"))
    sums = (f"{digest(path, 'md5')}  {path.relative_to(root)}\n" for path in files(usr))
    write(root / "DEBIAN/md5sums", "".join(sums))

    deb = out / f"xchecker_{version}_{fields['architecture']}.deb"
    compression = ["-Zxz", f"-z{level}"] if level else ["-Znone"]
    run("dpkg-deb", "--root-owner-group", *compression, "--build", root, deb)
    return deb


def digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def mailbox(text: str) -> str:
    if not re.fullmatch(r"[^<>\n]+ <[^<>\s]+@[^<>\s]+>", text):
        raise argparse.ArgumentTypeError('write it as "Name <address>"')
    return text


def target() -> str:
    system, machine = platform.system().lower(), platform.machine().lower()
    aliases = {"darwin": "macos", "amd64": "x86_64", "arm64": "aarch64"}
    return f"{aliases.get(system, system)}-{aliases.get(machine, machine)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="the folder that holds xc and xcheckerd")
    parser.add_argument("out", type=Path, help="the folder for the packages and their checksums")
    parser.add_argument(
        "--deb", metavar="MAINTAINER", type=mailbox, help='also make a .deb, by "Name <address>"'
    )
    parser.add_argument("--zip", action="store_true", default=WINDOWS, help="as on Windows")
    parser.add_argument("--level", type=int, choices=range(10), default=9, help="of compression")
    options = parser.parse_args()

    os.umask(0o022)
    binaries, out = options.binaries.resolve(), options.out
    version = version_of(binaries)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="xchecker-pack-") as scratch:
        prefix = Path(scratch) / f"xchecker-{version}-{target()}"
        stage(binaries, prefix)
        packages = [(pack_zip if options.zip else pack_tar)(prefix, out, options.level)]
        if options.deb:
            packages.append(pack_deb(prefix, out, options.level, version, options.deb))
    for package in packages:
        write(out / f"{package.name}.sha256", f"{digest(package, 'sha256')}  {package.name}\n")
        print(package)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
