"""What a report says of how a result was built and where it was measured."""

from collections.abc import Iterator, Mapping

from abreast.builds import toolchain
from abreast.reports.formatting import count, few, quantities
from abreast.results.comparison import ResultSummary


def remarks(result: ResultSummary) -> Iterator[str]:
    """What bears on reading the verdicts."""
    if result.stored_baseline:
        yield result.stored_baseline
    if same := [name for name, is_spared in result.identical.items() if not is_spared]:
        of = f" of {few(same)}" if any(same) else ""
        yield f"The executable and libraries{of} are byte-identical on both sides."
    for cause, pairs in result.set_aside.items():
        yield f"Set aside and repeated: {count(pairs, 'pair')}, for {cause} on the GPU."
    tuned = {toolchain.tuned_for(one) for one in result.toolchains.values()} - {None}
    if result.machine and tuned - {result.machine.cpu}:
        yield (
            f"It was built for the 'native' CPU of {', '.join(map(str, tuned))}, but measured on "
            f"{result.machine.cpu}. Name the CPU in the flags."
        )


def facts(result: ResultSummary) -> dict[str, str]:
    if not (machine := result.machine):
        return {}
    details = machine.details
    found = {
        "host": machine.host,
        "CPU": f"{machine.cpu}, {count(machine.cores, 'core')}",
        "governor": details.get("governor"),
        "memory": quantities((details.get("memory_bytes"),), "B")[0],
        "kernel": details.get("kernel"),
        "Slurm partition": details.get("slurm", {}).get("SLURM_JOB_PARTITION"),
        **{f"GPU {index}": _gpu(gpu) for index, gpu in enumerate(details.get("gpus", []))},
        **joined(result.toolchains),
        **joined(result.variables),
    }
    return {name: value for name, value in found.items() if value}


def _gpu(facts: Mapping[str, object]) -> str:
    """Without what changes from one moment to the next, or fills pages."""
    steady = (
        (name, value)
        for name, value in facts.items()
        if isinstance(value, str | float | int) and (name.startswith("max_") or "clock" not in name)
    )
    return ", ".join(f"{name} {value}" for name, value in steady)


def joined(sides: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """One value where the sides agree."""
    values_by_name = {}
    for name in dict.fromkeys(name for own in sides.values() for name in own):
        values = {side: own.get(name, "unset") for side, own in sides.items()}
        both = "; ".join(f"{side}: {value}" for side, value in values.items())
        values_by_name[name] = both if len({*values.values()}) > 1 else min(values.values())
    return values_by_name
