"""What the page and the release archives are both built with."""

import json
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|unlicense)", re.IGNORECASE)


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def metadata(target: str) -> dict:
    return json.loads(output_of("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={target}"))


def own_package(known: dict) -> dict:
    return next(package for package in known["packages"] if package["id"] == known["resolve"]["root"])


def environment(known: dict, *flags: str) -> dict[str, str]:
    """A panic's message names its source file. With this, no such name holds a folder of the machine that built it."""
    registries = {Path(package["manifest_path"]).parent.parent for package in known["packages"] if package["source"]}
    folders = {Path.home(): "~", ROOT: "agg", Path(known["target_directory"]): "target"}
    folders |= {registry: "crates" for registry in sorted(registries)}
    remaps = [f"--remap-path-prefix={folder}={name}" for folder, name in folders.items()]
    for_c = " ".join(f"-ffile-prefix-map={folder}={name}" for folder, name in folders.items())
    variables = {"CARGO_ENCODED_RUSTFLAGS": "\x1f".join([*remaps, *flags]), "CARGO_INCREMENTAL": "0"}
    return os.environ | variables | ({} if os.name == "nt" else {"CFLAGS": for_c})


def refuse_local_folders(binary: bytes) -> None:
    for folder in (Path.home() / ".cargo", ROOT):
        if f"{folder}{os.sep}".encode() in binary:
            raise SystemExit(f"The binary names the folder {folder}.")


def licence_files(package: dict) -> list[Path]:
    """Its own and those of the code that it bundles. Where it offers a choice with MIT in it, that is taken."""
    folder = Path(package["manifest_path"]).parent
    files = sorted(file for file in folder.rglob("*") if LICENCE_FILE.match(file.name) and file.is_file())
    files = [file for file in files if file.suffix not in (".rs", ".toml", ".py")]
    offers_mit = " AND " not in (package["license"] or "") and any("MIT" in file.name.upper() for file in files)
    return [file for file in files if not offers_mit or file.parent != folder or "MIT" in file.name.upper()]


def notices(known: dict, target: str, *features: str) -> str:
    """The licences of the crates that are linked in, each text once."""
    tree = ["cargo", "tree", "--locked", f"--target={target}", "--edges=normal,no-proc-macro", "--prefix=none"]
    linked = {tuple(line.split()[:2]) for line in output_of(*tree, *features).splitlines()}
    users: dict[str, list[str]] = {}
    for package in sorted(known["packages"], key=lambda package: package["name"]):
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            texts = [file.read_text(encoding="utf-8", errors="replace").strip() for file in licence_files(package)]
            for text in dict.fromkeys(texts or [f"Under the licence {package['license']}."]):
                users.setdefault(text, []).append(package["name"])
    parts = [f"======== {', '.join(dict.fromkeys(names))}\n\n{text}\n" for text, names in users.items()]
    return "\n".join(["agg holds Rust's standard library (MIT) and these crates, under their licences.\n", *parts])


def corpus_credits() -> str:
    page = (ROOT / "corpus/README.md").read_text(encoding="utf-8")
    return "The built-in results\n\n" + page.split("## Credit and licences")[1].split("\n## ")[0].strip() + "\n"
