"""Replaces `arch: auto` by what the machines that will measure have."""

import sys
from dataclasses import replace

from abreast.config.loading import LoadedConfig
from abreast.config.model import Config
from abreast.errors import InputError
from abreast.machines import gpus
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.task import Subject
from abreast.planning.plan import Mode
from abreast.scheduling import probe
from abreast.store import Store

_EXAMPLES = {"cuda": "[90]", "rocm": "[gfx90a]"}
_UNKNOWN = "unknown"


def with_architectures(
    loaded: LoadedConfig, subjects: list[Subject], store: Store, mode: Mode
) -> list[Subject]:
    """Only the platforms that something is compiled for are asked."""
    parts = [part for subject in subjects for part in subject.parts]
    wanted = {part.platform.name: part.platform for part in parts if _uses_it(loaded.config, part)}
    found = {}
    for name, platform in wanted.items():
        with loaded.document.blaming("platforms", platform.key_in_config):
            found[name] = replace(platform, detected=_detect(platform, store, mode))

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
    is_named = "arch}" in str([builds, subject.layers, platform.settings])
    return is_named or any(build.cmake or (build.cargo and gpu.api == "cuda") for build in builds)


def _detect(platform: ResolvedPlatform, store: Store, mode: Mode) -> list[str]:
    assert platform.settings.gpu
    api = platform.settings.gpu.api
    found: list[str] | None
    if not mode.on_cluster:
        found = gpus.architectures(api, replace(platform, detected=[_UNKNOWN]).scope().environment)
    elif (found := None if mode.rebuild else probe.remembered(platform, store)) is None:
        if mode.is_dry_run:
            print(f"A real run first asks Slurm for the GPU of {platform.name}.", file=sys.stderr)
            return [_UNKNOWN]
        found = probe.ask(replace(platform, detected=[_UNKNOWN]), store, mode.account)
    if not found:
        where = "its job on the cluster sees" if mode.on_cluster else "this machine has"
        raise InputError(
            f"{where} no visible {api} GPU to take the architecture from. Check the driver and "
            f"{gpus.DEVICE_LISTS[api]}, choose another --platform, or write arch: {_EXAMPLES[api]}."
        )
    return found
