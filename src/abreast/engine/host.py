"""The workflow that holds Abreast's rules: its own, or a project's that includes or uses them."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import yaml

from abreast.config.loading import is_setting
from abreast.errors import InputError
from abreast.files import write_text
from abreast.results.layout import LATEST

_PRIVATE = Path(".snakemake")


class Host:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.usual_names: dict[str, str] = {}
        """Of Abreast's rules, by the names that they have here."""
        self._modules: dict[str, Any] = {}
        self._moves_paths = False

    def note_rules(self, names: Iterable[str]) -> None:
        """While they are parsed, which each `use rule` does anew."""
        modifier = self._workflow.modifier
        self.usual_names |= {
            modifier.modify_rulename(name): name for name in names if modifier.avail_rulename(name)
        }
        module = "" if modifier.is_main_snakefile() else modifier.namespace
        self._modules[module] = modifier.globals["config"] if modifier.skip_configfile else None
        self._moves_paths |= modifier.modify_path(f"{LATEST}/file", "output") != f"{LATEST}/file"

    def name_of(self, usual: str) -> str:
        return next((name for name, one in self.usual_names.items() if one == usual), usual)

    @property
    def other_rules(self) -> list[Any]:
        return [rule for rule in self._workflow.rules if rule.name not in self.usual_names]

    def is_others(self, target: str) -> bool:
        return any(target == rule.name or rule.is_producer(target) for rule in self.other_rules)

    def prepare(self) -> None:
        if len(self._modules) > 1:
            raise InputError("Abreast's rules are in this workflow twice. Keep one module.")
        if self._moves_paths:
            raise InputError("Abreast writes to results/. Remove the module's prefix.")
        write_text(_PRIVATE / ".gitignore", "*\n")

    def config(self) -> tuple[list[Path], list[str]]:
        """The files, and the settings with the spelling that Snakemake's `config` has lost."""
        given = self._workflow.config_settings
        typed = list(given.config_args or [])
        [(module, mapping)] = self._modules.items()
        if mapping is None:
            return [Path(path) for path in given.configfiles], typed
        # The rest of the command line is the outer workflow's.
        typed = [setting for setting in typed if is_setting(setting.partition("=")[0])]
        own = {k: v for k, v in mapping.items() if k not in given.config or given.config[k] != v}
        files = [Path(own.pop("configfile"))] if "configfile" in own else []
        if own:  # As a file, it reaches the commands that repeat a comparison.
            files.append(_PRIVATE / f"module-{module}.yaml")
            plain = json.loads(json.dumps(own, default=str))
            write_text(files[-1], yaml.safe_dump(plain, sort_keys=False))
        return files, typed

    def resolve_latest(self, folder: Path) -> None:
        """In the other rules' inputs, so that they follow the comparison and not the link."""
        for inputs in (rule.input for rule in self.other_rules):
            for index, item in enumerate(inputs):
                if not callable(item) and item.startswith(f"{LATEST}/"):
                    inputs[index] = item.new_from(item.replace(str(LATEST), str(folder), 1))

    def refuse_others_on_cluster(self) -> None:
        for job in self._workflow.dag.needrun_jobs():
            if job.rule.name not in self.usual_names and not job.is_local:
                raise InputError(
                    f"Rule {job.rule.name} cannot go to Slurm in a run with Abreast's jobs. "
                    "Give it 'localrule: True', or run it apart."
                )

    def add_hooks(
        self,
        on_start: Callable[[], None],
        on_success: Callable[[], None],
        on_error: Callable[[], None],
    ) -> None:
        """Snakemake ignores a module's hooks, and keeps only the last of any others."""
        workflow = self._workflow
        is_wanted = not workflow.execution_settings.no_hooks
        workflow.execution_settings.no_hooks = False
        hooks = {"_onstart": on_start, "_onsuccess": on_success, "_onerror": on_error}
        for name, own in hooks.items():
            other = getattr(workflow, name)

            def both(log: Any, own: Any = own, other: Any = other) -> None:
                own()
                if is_wanted:
                    other(log)

            setattr(workflow, name, both)
