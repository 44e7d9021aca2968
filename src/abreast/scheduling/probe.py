"""Asks a cluster which GPU a platform gets, by one short job. As a script, it is that job."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from pydantic import TypeAdapter

from abreast.errors import InputError
from abreast.files import digest, write_text
from abreast.machines import gpus
from abreast.machines.platform import ResolvedPlatform
from abreast.scheduling import slurm
from abreast.store import Store

_MARK = "architectures: "


def remembered(platform: ResolvedPlatform, store: Store) -> list[str] | None:
    note = _note(platform, store)
    return list(json.loads(note.read_bytes())) if note.exists() else None


def ask(platform: ResolvedPlatform, store: Store, account: str | None) -> list[str]:
    wishes = platform.settings.slurm
    partition, models = slurm.gpu_offer(platform)
    if len(models) > 1 and not (wishes.gpu_model or wishes.constraint):
        raise InputError(
            f"the partition {partition} has several GPU models: {', '.join(models)}. "
            "Choose one with 'slurm.gpu_model', or list all their architectures in 'gpu.arch'."
        )
    options = {
        "partition": partition,
        "gpus": f"{wishes.gpu_model}:1" if wishes.gpu_model else "1",
        "constraint": wishes.constraint,
        # Unlike sbatch, srun does not read these.
        "account": account or os.environ.get("SBATCH_ACCOUNT"),
        **{name: os.environ.get(f"SBATCH_{name.upper()}") for name in ("qos", "reservation")},
    }
    argv = ["srun", "--job-name=abreast-gpu", "--ntasks=1", "--time=2", "--mem=1G"]
    argv += [f"--{name}={value}" for name, value in options.items() if value]
    print(f"Asking a node of {partition} for its GPU; this is remembered.", file=sys.stderr)
    done = subprocess.run(
        [*argv, *shlex.split(wishes.extra or ""), sys.executable, "-m", __name__],
        input=TypeAdapter(ResolvedPlatform).dump_json(platform, exclude_defaults=True).decode(),
        # Inside an allocation, srun would start a step of that instead.
        env={
            k: v for k, v in os.environ.items() if not k.startswith("SLURM_") or k == "SLURM_CONF"
        },
        capture_output=True,
        text=True,
        errors="replace",
    )
    if _MARK not in done.stdout:
        raise InputError(
            "the job that asks for the GPU's architecture failed. Correct the 'slurm' settings, "
            f"or give 'gpu.arch'.\n{done.stderr.strip()[-1000:]}"
        )
    if found := done.stdout.rpartition(_MARK)[2].partition("\n")[0].split():
        write_text(_note(platform, store), json.dumps(found))
    return found


def _note(platform: ResolvedPlatform, store: Store) -> Path:
    """A partition whose GPUs change is asked anew."""
    gpu, wishes = platform.settings.gpu, platform.settings.slurm
    return store.gpu_note(
        digest(gpu and gpu.api, slurm.gpu_offer(platform), wishes.measuring_wishes)
    )


if __name__ == "__main__":
    asked = TypeAdapter(ResolvedPlatform).validate_json(sys.stdin.read())
    assert asked.settings.gpu
    try:
        print(_MARK, *gpus.architectures(asked.settings.gpu.api, asked.scope().environment))
    except InputError as error:
        sys.exit(str(error))
