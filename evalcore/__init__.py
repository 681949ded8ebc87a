"""See what a fine-tune changed. The names in `__all__` are the whole public API; the modules are private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalcore.api.assertions import assert_case, assert_no_worse
    from evalcore.api.evaluation import evaluate
    from evalcore.api.metrics import metric
    from evalcore.api.run import Run
    from evalcore.api.stored import compare, load
    from evalcore.api.systems import System
    from evalcore.core.errors import EvalcoreError

__all__ = [
    "EvalcoreError",
    "Run",
    "System",
    "assert_case",
    "assert_no_worse",
    "compare",
    "evaluate",
    "load",
    "metric",
]

# Imported on first use: the command line and pytest's plugin both start here, and need none of them.
_MODULES = {
    "EvalcoreError": "core.errors",
    "Run": "api.run",
    "System": "api.systems",
    "assert_case": "api.assertions",
    "assert_no_worse": "api.assertions",
    "compare": "api.stored",
    "evaluate": "api.evaluation",
    "load": "api.stored",
    "metric": "api.metrics",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'evalcore' has no attribute {name!r}")
        return getattr(import_module(f"evalcore.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return list(__all__)
