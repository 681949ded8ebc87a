import pytest

from evalcore.core.errors import InputError
from evalcore.core.spec import Spec


def test_a_spec_survives_yaml():
    spec = Spec(name="말투", data="a.csv", quant="none", rules=["regex:^Gist: .+\\n#"], system_prompt="a\nb")
    assert Spec.from_yaml(spec.to_yaml().encode(), "a.yaml") == spec


def test_files_are_found_beside_the_spec_and_exported_by_name(tmp_path):
    for folder in ("general", "builtin", "correctness"):
        (tmp_path / folder).mkdir()
    typed = Spec(base="owner/model", adapters=["general"], probes=["general"], criteria=["correctness"])
    (tmp_path / "a.yaml").write_text(typed.to_yaml(), "utf-8")
    spec = Spec.load(tmp_path / "a.yaml")
    assert spec == typed.model_copy(update={"adapters": [str(tmp_path / "general")]})
    assert spec.portable() == typed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("adapter: x", "unknown setting 'adapter'; use one of: .*adapters"),
        ("quant: 3bit", "cannot use '3bit' for quant: .*'4bit'"),
        ("limit: 0", "cannot use 0 for limit"),
        ("temperature: .nan", "for temperature"),
        ("name: a\ndata: b: c", "a.yaml, line 2, is not valid YAML"),
        ("", "must hold settings"),
    ],
)
def test_a_bad_spec_says_what_to_change(text, message):
    with pytest.raises(InputError, match=message):
        Spec.from_yaml(text.encode(), "a.yaml")
