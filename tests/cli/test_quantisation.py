import json

import pytest

from evalcore.core.records import Run
from evalcore.report.blocks.kinds import Table
from evalcore.report.sections import quantisation
from evalcore.report.sections.document import report
from evalcore.report.sections.overview import overview
from tests.store.sample import sample_run


def test_one_adapter_at_three_quantisations(evalcore, tiny_base, tiny_adapter, heldout, on_cpu):
    from safetensors.torch import load_file

    command = ["run", "--data", heldout, "--adapter", tiny_adapter, "--views", "loss,rules", "--limit", 3]
    command += ["--rule", "max_words:2", "--max-new-tokens", 5]
    command += ["--quant", "none", "--quant", "8bit", "--quant", "4bit"]
    run = Run.model_validate(json.loads(evalcore(*command, "--json").out))
    assert run.systems == ["unquantised", "8-bit", "4-bit"]
    assert "mismatch" not in {finding.code for finding in run.findings}

    weights = load_file(tiny_base / "model.safetensors")
    linear = sum(weight.numel() for name, weight in weights.items() if "_proj" in name)
    rest = 4 * (sum(weight.numel() for weight in weights.values()) - linear)
    sizes = [system["weight_bytes"] for system in quantisation.compared(run).values()]
    assert sizes == pytest.approx([rest + linear * width for width in (4, 1, 0.5)], rel=0.03)

    [table] = [block for block in quantisation.side_by_side(run) if isinstance(block, Table)]
    texts = {name: [a.text for a in run.answers if a.system == name] for name in run.systems}
    for row, name, size in zip(table.rows, run.systems, sizes, strict=True):
        differ = sum(a != b for a, b in zip(texts[name], texts[run.baseline], strict=True))
        changed = "–" if name == run.baseline else f"{differ} of 3"
        loss = f"{run.rows(name, 'loss')[0].mean:.3f}"
        assert [cell.text for cell in row] == [name, f"{size / 1e6:.2f} MB", loss, changed]
    assert len({row[2].text for row in table.rows}) == 3 and differ > 0
    assert table in overview(run, "4-bit")
    assert any(table in section.blocks for section in report(run))
    assert "Weight memory" in evalcore(*command).out


def test_other_runs_have_no_such_table():
    assert quantisation.side_by_side(sample_run()) == []


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--quant", "8bit", "--adapter", "b"], "one model at a time"),
        (["--quant", "3bit"], "'3bit' for quant"),
    ],
)
def test_what_cannot_be_compared_is_refused(evalcore, more, message):
    code, _, err = evalcore("run", "--data", "x.csv", "--adapter", "a", "--quant", "none", *more)
    assert code == 2 and message in err


def test_a_gguf_file_is_not_run_at_other_quantisations(evalcore, heldout):
    done = evalcore("run", "--data", heldout, "--tuned", "model.gguf", "--quant", "none", "--quant", "4bit")
    assert "A GGUF file has its own quantisation" in done.err
