"""Where evalcore keeps things, and what only the operator of this machine may switch on."""

import os
from functools import lru_cache
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]
BUNDLE = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
"""The folder with app.py, pages/ and data/: inside the package in a wheel, beside it in a checkout."""
DATA = BUNDLE / "data"


def home() -> Path:
    """The folder that holds everything stored."""
    return _resolved(
        os.environ.get("EVALCORE_HOME") or platformdirs.user_data_dir("evalcore", appauthor=False)
    )


@lru_cache(maxsize=8)
def _resolved(folder: str) -> Path:
    return Path(folder).expanduser().resolve()


def trust_remote_code() -> bool:
    """Whether a model's own Python files may run. No spec, upload or page can turn this on."""
    return os.environ.get("EVALCORE_TRUST_REMOTE_CODE") == "1"
