import pytest


@pytest.fixture(autouse=True)
def as_on_a_t4(monkeypatch):
    monkeypatch.setattr("evalcore.models.local.hardware.half_precision", lambda: "float16")
