import json
import os
from pathlib import Path

import pytest

from evalcore.core.spec import Spec
from tests.inputs.reading import read_twice


@pytest.fixture
def spec(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if not isinstance(content, str):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path.write_text(content, "utf-8")
        return str(path)

    def spec(files, data=None, **settings):
        if not isinstance(files, dict):
            files = {"a.csv" if isinstance(files, str) else "a.jsonl": files}
        if data:
            settings["data"] = write("questions.csv", data)
        return Spec(answers=[write(*file) for file in files.items()], **settings)

    return spec


@pytest.fixture
def read(spec):
    return lambda *files, **settings: read_twice(spec(*files, **settings))


@pytest.fixture
def public():
    if not (folder := os.environ.get("EVALCORE_TEST_DATA")):
        pytest.skip("EVALCORE_TEST_DATA does not name the folder of public data")
    return lambda name: str(Path(folder) / name)
