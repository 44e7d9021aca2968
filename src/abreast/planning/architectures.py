"""Replaces `arch: auto` by what the machines that will measure have."""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from abreast.config.loading import LoadedConfig
from abreast.config.model import Config
from abreast.errors import InputError
from abreast.files import digest, write_text
from abreast.machines import gpus
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.task import Subject
from abreast.planning.plan import Mode
from abreast.scheduling import slurm, trials
from abreast.scheduling.requests import Request, Site
from abreast.scheduling.trials import Findings, Questions
from abreast.store import Store

_EXAMPLES = {"cuda": "[90]", "rocm": "[gfx90a]"}
_UNKNOWN = "unknown"


def with_architectures(
    loaded: LoadedConfig, subjects: list[Subject], store: Store, mode: Mode
) -> list[Subject]:
    """Only the platforms that something is compiled for are asked."""
    parts = [part for subject in subjects for part in subject.parts]
    wanted = {
        part.platform.name: replace(part.platform, detected=[_UNKNOWN])
        for part in parts
        if _uses_it(loaded.config, part)
    }
    answers = (
        _ask_cluster(loaded, list(wanted.values()), store, mode, mode.site)
        if mode.site
        else {name: trials.look(Questions([one])) for name, one in wanted.items()}
    )
    found = {}
    for name, platform in wanted.items():
        with loaded.document.blaming("platforms", platform.key_in_config):
            found[name] = _informed(platform, answers[name], mode)

    def known(subject: Subject) -> Subject:
        platform = (
            subject.platform
            if subject.sides
            else found.get(subject.platform.name, subject.platform)
        )
        return replace(
            subject, platform=platform, sides={s: known(one) for s, one in subject.sides.items()}
        )

    return [known(subject) for subject in subjects]


def _uses_it(config: Config, subject: Subject) -> bool:
    platform, gpu = subject.platform, subject.platform.settings.gpu
    if gpu is None or gpu.api not in _EXAMPLES or platform.architectures:
        return False
    names = [subject.settings.build] if subject.settings.build else []
    for name in names:
        names += [needed for needed in config.builds[name].needs if needed not in names]
    builds = [config.builds[name] for name in names]
    if any(build.cmake or (build.cargo and gpu.api == "cuda") for build in builds):
        return True
    return "arch}" in str([builds, subject.layers, platform.settings])


def _informed(platform: ResolvedPlatform, answer: Findings, mode: Mode) -> ResolvedPlatform:
    if stop := answer.stop:
        return replace(platform, unavailable=f"{stop.reason}\n{stop.log}")
    if found := answer.architectures.get(platform.name):
        return replace(platform, detected=found)
    if platform.name not in answer.architectures:
        raise InputError(next(p for p in answer.problems if p.startswith(f"{platform.name}: ")))
    assert platform.settings.gpu
    api = platform.settings.gpu.api
    where = "its job on the cluster sees" if mode.site else "this machine has"
    raise InputError(
        f"{where} no visible {api} GPU to take the architecture from. Check the driver and "
        f"{gpus.DEVICE_LISTS[api]}, choose another --platform, or write arch: {_EXAMPLES[api]}."
    )


def _ask_cluster(
    loaded: LoadedConfig, platforms: list[ResolvedPlatform], store: Store, mode: Mode, site: Site
) -> dict[str, Findings]:
    answers, notes = {}, {}
    asked: dict[Request, Questions] = {}
    for platform in platforms:
        with loaded.document.blaming("platforms", platform.key_in_config):
            request, note = _request_and_note(platform, store, site)
        if note.exists() and not mode.rebuild:
            known = json.loads(note.read_bytes())
            answers[platform.name] = Findings(architectures={platform.name: known})
        elif mode.is_dry_run:
            print(f"A real run first asks Slurm for the GPU of {platform.name}.", file=sys.stderr)
            answers[platform.name] = Findings(architectures={platform.name: [_UNKNOWN]})
        else:
            asked.setdefault(request, Questions()).platforms.append(platform)
            notes[platform.name] = note
    for partition in dict.fromkeys(request.partition for request in asked):
        print(f"Asking a node of {partition} for its GPU; this is remembered.", file=sys.stderr)
    if asked:
        with tempfile.TemporaryDirectory(prefix=".trials-", dir=store.root) as logs:
            replies = trials.run(site, list(asked.items()), Path(logs))
        for questions, findings in zip(asked.values(), replies, strict=True):
            answers |= {platform.name: findings for platform in questions.platforms}
    for name, note in notes.items():
        if found := answers[name].architectures.get(name):
            write_text(note, json.dumps(found))
    return answers


def _request_and_note(platform: ResolvedPlatform, store: Store, site: Site) -> tuple[Request, Path]:
    """A partition whose GPUs change is asked anew."""
    gpu = platform.settings.gpu
    assert gpu
    request = site.for_platform(platform, gpu)
    models = sorted({one for node in slurm.nodes(request.partition) for one in node.gpu_models})
    if len(models) > 1 and not (request.gpu_model or request.constraint):
        raise InputError(
            f"the partition {request.partition} has several GPU models: {', '.join(models)}. "
            "Choose one with 'slurm.gpu_model', or list all their architectures in 'gpu.arch'."
        )
    key = digest(gpu.api, (request.partition, models), site.measuring_wishes(platform))
    return replace(request, gpus=1), store.gpu_note(key)
