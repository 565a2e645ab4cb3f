"""Wrapping a function so that each call of it is checked first."""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

from netguard.errors import EgressDenied
from netguard.model import Decision

F = TypeVar("F", bound=Callable[..., Any])


def parameter_names(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


def guarded(function: F, check: Callable[[dict[str, object]], Decision]) -> F:
    """`check` gets the call's arguments by name. If it blocks, EgressDenied is raised before the body runs."""
    signature = inspect.signature(function)

    def admit(args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        decision = check({**bound.arguments, **kwargs})
        for warning in decision.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=3)
        if decision.blocked:
            raise EgressDenied(decision)

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        admit(args, kwargs)
        return function(*args, **kwargs)

    @functools.wraps(function)
    async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
        admit(args, kwargs)
        return await function(*args, **kwargs)

    return cast(F, async_wrapper if inspect.iscoroutinefunction(function) else wrapper)
