"""Finds the harnesses and formats of a package, so that adding one takes only its file."""

import importlib
import inspect
import pkgutil
from typing import Any

from abreast.harnesses.format import Format


def formats_in(package: str) -> list[Format]:
    """One of each concrete class that its modules define, in the order of recognition."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    modules = (importlib.import_module(module.name) for module in found if not module.ispkg)
    classes: list[Any] = [
        one
        for module in modules
        for one in vars(module).values()
        if isinstance(one, type) and one.__module__ == module.__name__
        if issubclass(one, Format) and not inspect.isabstract(one)
    ]
    return sorted((one() for one in classes), key=lambda one: (one.rank, one.name))
