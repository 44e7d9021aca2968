"""Makes results whose two sides differ in variant or platform."""

from dataclasses import replace

from abreast.config.loading import LoadedConfig
from abreast.errors import did_you_mean
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.task import Subject
from abreast.verdicts.table import BASELINE, CANDIDATE, SIDES


def contrasted(loaded: LoadedConfig, subjects: list[Subject]) -> list[Subject]:
    """Pairs up the results that differ only as the sides ask; axes left unnamed stay crossed."""
    if not loaded.config.is_contrast:
        return subjects
    for key in ("variant", "platform"):
        named = [side for side in SIDES if getattr(getattr(loaded.config, side), key)]
        if len(named) == 1:
            [other] = {*SIDES} - {*named}
            raise loaded.document.error(
                (named[0], key), f"the {other} has no {key} to compare this with. Name one."
            )
    baselines, candidates = (_of_side(loaded, side, subjects) for side in SIDES)
    joined = [_joined(one, candidates[key]) for key, one in baselines.items() if key in candidates]
    if not joined:
        raise loaded.document.error(
            (CANDIDATE,),
            "no benchmark has both what the baseline names and this. "
            "Name values of the same axes, and platforms that share a benchmark.",
        )
    return joined


def check_one_job_suits(loaded: LoadedConfig, subject: Subject) -> None:
    """On a cluster, both sides run in the allocation of the result's own platform."""
    host = subject.platform.settings
    for side in subject.sides.values():
        own = side.platform.settings
        is_granted = own.slurm.measuring_wishes.items() <= host.slurm.model_dump().items()
        if not is_granted or side.gpu_count not in (0, subject.gpu_count):
            raise loaded.document.error(
                (CANDIDATE, "platform"),
                "both sides run in one job, but these platforms ask Slurm for different things. "
                "Give them the same 'slurm' settings and 'gpu.count'.",
            )


def _of_side(loaded: LoadedConfig, side: str, subjects: list[Subject]) -> dict[object, Subject]:
    """The results that a side could be, by what they must share with the other side's."""
    settings = getattr(loaded.config, side)
    platforms = dict.fromkeys(subject.platform.name for subject in subjects)
    if settings.platform and settings.platform not in platforms:
        advice = did_you_mean(settings.platform, platforms)
        message = f"no benchmark runs on a platform '{settings.platform}'. {advice}"
        raise loaded.document.error((side, "platform"), message)
    with_variant = [
        (subject, named)
        for subject in subjects
        if (named := _named_axes(loaded, side, subject, settings.variant)) is not None
    ]
    if not with_variant:
        values = dict.fromkeys(value for subject in subjects for value in subject.axes.values())
        advice = did_you_mean(settings.variant, values) if values else "Give one 'variants'."
        message = f"no benchmark has a variant '{settings.variant}'. {advice}"
        raise loaded.document.error((side, "variant"), message)
    return {
        (
            settings.platform is None and subject.platform.name,
            subject.benchmark,
            *((axis, value) for axis, value in subject.axes.items() if axis not in named),
        ): subject
        for subject, named in with_variant
        if settings.platform in (None, subject.platform.name)
    }


def _named_axes(
    loaded: LoadedConfig, side: str, subject: Subject, variant: str | None
) -> set[str] | None:
    """The axes that `variant` fixes, if the subject has those values."""
    if variant is None or variant == subject.variant:
        return set(subject.axes if variant else ())
    axes = loaded.config.benchmarks[subject.benchmark].variants
    named = set()
    for word in map(str.strip, variant.split(",")):
        found = [(a, v) for a in axes for v in axes[a] if word in (v, f"{a}={v}")]
        if len(found) > 1:
            message = f"several axes have a value '{word}'. Write it like {found[0][0]}={word}."
            raise loaded.document.error((side, "variant"), message)
        if not found or found[0] not in subject.axes.items():
            return None
        named.add(found[0][0])
    return named


def _joined(baseline: Subject, candidate: Subject) -> Subject:
    axes = _both(baseline.axes, candidate.axes)
    return replace(
        candidate,
        platform=_host(baseline.platform, candidate.platform),
        variant=",".join(axes.values()) or candidate.variant,
        axes=axes,
        sides={BASELINE: baseline, CANDIDATE: candidate},
    )


def _host(baseline: ResolvedPlatform, candidate: ResolvedPlatform) -> ResolvedPlatform:
    """Where both sides are measured: a GPU machine can run CPU code, but not the reverse."""
    host = baseline if baseline.settings.gpu and not candidate.settings.gpu else candidate
    name = _versus(baseline.name, candidate.name)
    return replace(host, name=name, matrix=_both(baseline.matrix, candidate.matrix))


def _both(baseline: dict[str, str], candidate: dict[str, str]) -> dict[str, str]:
    return {
        axis: _versus(baseline.get(axis, value), value)
        for axis, value in (baseline | candidate).items()
    }


def _versus(baseline: str, candidate: str) -> str:
    return baseline if baseline == candidate else f"{baseline}-vs-{candidate}"
