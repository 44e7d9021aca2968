"""Asks cargo for a workspace's benches, and the features that they require."""

import json
import re
import subprocess
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abreast.adoption import signs
from abreast.adoption.proposal import Explained, NothingFoundError, Proposal, Site, Value
from abreast.builds.system import Folders
from abreast.harnesses import HARNESSES
from abreast.machines import environment, tools

MANIFEST = "Cargo.toml"
_UNSTABLE = re.compile(r"(?m)^\s*#!\[feature\(")
_NIGHTLY_FEATURE = re.compile(r"nightly|unstable|real_blackbox")
_OLD_CRITERION = re.compile(r"[=^~]?0\.[2-4](\..*)?")


@dataclass(frozen=True)
class _Bench:
    name: str
    package: str
    folder: str
    """The name of its package's folder."""
    harness: str | None
    features: list[str]
    needs_nightly: bool

    @property
    def obstacle(self) -> str | None:
        if self.harness is None:
            return "uses no harness that Abreast knows"
        if "cuda" in self.features:
            return "requires the feature cuda; see 'abreast gpu-bench-comparative --help'"
        return None


def propose(site: Site) -> Proposal:
    if site.options:
        raise NothingFoundError(
            "-D gives options to CMake, but this is a cargo project. Remove it."
        )
    metadata = _metadata(site)
    usual = metadata.get("workspace_default_members", metadata["workspace_members"])
    # The packages that `cargo bench` builds share a build; each other one gets its own.
    groups: dict[str | None, list[_Bench]] = {}
    for package in metadata["packages"]:
        own = None if package["id"] in usual else package["name"]
        groups.setdefault(own, []).extend(_benches(package))
    benches = [bench for group in groups.values() for bench in group]
    if not benches:
        raise NothingFoundError(
            f"cargo knows no bench target in {Path(site.folder, MANIFEST)}. Add one under benches/."
        )
    proposal = Proposal(notes=[f"The bench {b.name} {b.obstacle}." for b in benches if b.obstacle])
    if all(bench.obstacle for bench in benches):
        if not (unknown := [bench for bench in benches if not bench.harness]):
            raise NothingFoundError(" ".join(proposal.notes))
        proposal = Proposal(unread=[bench.name for bench in unknown])
    wanted = [b for b in benches if not (b.harness if proposal.unread else b.obstacle)]
    proposal.advice += _advice(metadata, wanted)
    namesakes = Counter(bench.name for bench in benches)
    for own, group in groups.items():
        if chosen := [bench for bench in group if bench in wanted]:
            build = own or "crate"
            is_shared = own is None and len(usual) > 1
            proposal.builds[build] = _build(site, own, chosen, len(chosen) < len(group), is_shared)
            for bench in chosen:
                key = bench.name if namesakes[bench.name] == 1 else f"{bench.package}/{bench.name}"
                has_twin = sum(other.name == bench.name for other in group) > 1
                made = f"{bench.folder}/{bench.name}" if has_twin else bench.name
                entry: dict[str, Value] = {"build": build, "harness": bench.harness or "regex"}
                entry |= {"bench": made} if made != key else {}
                proposal.benchmarks[key] = entry | ({} if bench.harness else {"args": ["--bench"]})
    return proposal


def _advice(metadata: dict[str, Any], benches: list[_Bench]) -> Iterator[str]:
    """On the harnesses whose launches cannot be shortened."""
    users = {bench.package for bench in benches if bench.harness == "criterion"}
    needs = (one for p in metadata["packages"] if p["name"] in users for one in p["dependencies"])
    remedy = "so choose cases with --filter or raise --budget."
    if any(one["name"] == "criterion" and _OLD_CRITERION.fullmatch(one["req"]) for one in needs):
        yield f"Criterion before 0.5 takes 2 s for each case in each launch, {remedy}"
    if any(bench.harness == "libtest" for bench in benches):
        yield f"#[bench] takes up to 5 s for each case in each launch, {remedy}"


def _build(
    site: Site, package: str | None, benches: list[_Bench], has_others: bool, is_shared: bool
) -> Value:
    cargo: dict[str, Value] = {} if site.folder == "." else {"folder": site.folder}
    cargo |= {"package": package} if package else {}
    features = {
        f"{bench.package}/{name}" if is_shared and "/" not in name else name
        for bench in benches
        for name in bench.features
    }
    if features:
        cargo["features"] = Explained(sorted(features), "the benches require them")
    if has_others:
        cargo["benches"] = sorted({bench.name for bench in benches})
    if not any(bench.needs_nightly for bench in benches):
        return {"cargo": cargo}
    reason = "lets a stable Rust build the benches' unstable features"
    return {"cargo": cargo, "env": {"RUSTC_BOOTSTRAP": Explained("1", reason)}}


def _metadata(site: Site) -> dict[str, Any]:
    env = environment.inherited()
    if not tools.find("cargo", env):
        raise tools.missing("cargo", "Install Rust")
    site.say(f"Asking cargo about {Path(site.folder, MANIFEST)}")
    source = Folders(site.root).source
    argv = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    done = subprocess.run(argv, cwd=source / site.folder, env=env, capture_output=True, text=True)
    if done.returncode:
        said = environment.redact(done.stderr, environment.secrets(env)).replace(f"{source}/", "")
        raise NothingFoundError(f"cargo cannot read the project:\n{said.strip()}")
    return dict(json.loads(done.stdout))


def _benches(package: dict[str, Any]) -> list[_Bench]:
    manifest = Path(package["manifest_path"])
    # Cargo's metadata does not tell which benches `cargo bench` leaves out.
    declared = tomllib.loads(manifest.read_text(encoding="utf-8-sig")).get("bench", [])
    unbuilt = {bench.get("name") for bench in declared if not bench.get("bench", True)}
    uses = {one.get("rename") or one["name"] for one in package["dependencies"]}
    benches = []
    for target in package["targets"]:
        if target["kind"] == ["bench"] and target["name"] not in unbuilt:
            text = _with_modules(Path(target["src_path"]))
            # A macro of the project's own can hide the harness, but seldom its name.
            named = (name for name in HARNESSES if name in uses and HARNESSES[name].rust_sign)
            harness = signs.harness_in(text, "rust")
            harness = harness or next((name for name in named if name in text.lower()), None)
            features = target.get("required-features", [])
            is_unstable = bool(_UNSTABLE.search(text)) or _need_nightly(features, package)
            folder = manifest.parent.name
            benches.append(
                _Bench(target["name"], package["name"], folder, harness, features, is_unstable)
            )
    return benches


def _need_nightly(features: list[str], package: dict[str, Any]) -> bool:
    """By their names, and those of what they turn on. Dependencies' sources are not at hand."""
    reached = list(features)
    for name in reached:
        reached += [one for one in package["features"].get(name, []) if one not in reached]
    return any(map(_NIGHTLY_FEATURE.search, reached))


def _with_modules(file: Path) -> str:
    text = signs.text_of([file])
    places = [file.parent / name for name in re.findall(r"\bmod (\w+);", text)]
    modules = (path for at in places for path in (at.with_suffix(".rs"), *at.glob("**/*.rs")))
    return f"{text}\n{signs.text_of(modules)}"
