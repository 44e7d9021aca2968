"""Finds the harnesses, formats or build systems of a package, so that each takes only its file."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def classes_in(package: str, base: Callable[..., T]) -> list[type[T]]:
    """The concrete subclasses that its modules define, by the modules' names."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    modules = (importlib.import_module(module.name) for module in found if not module.ispkg)
    classes: list[Any] = [
        one
        for module in modules
        for one in vars(module).values()
        if isinstance(one, type) and one.__module__ == module.__name__
    ]
    return [one for one in classes if base in one.__mro__ and not inspect.isabstract(one)]
