"""T5 and BART against transformers' own loss and generation, one example at a time."""

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from evalcore.core.errors import ModelError
from evalcore.engine.run import evaluate
from evalcore.models.system import Continuation
from tests.models import tiny
from tests.models.helpers import QUESTIONS, REQUESTS, likelihoods, replies, spec_for

pytestmark = pytest.mark.usefixtures("on_cpu")
FLAN = "google/flan-t5-small"


def load(base):
    return AutoModelForSeq2SeqLM.from_pretrained(base, dtype=torch.float32).eval()


@pytest.mark.parametrize("kind", ["t5", "bart", FLAN])
@torch.no_grad()
def test_loss_and_answers_equal_a_plain_loop(kind, tmp_path):
    from peft import PeftModel

    base = kind if kind == FLAN else tiny.save_encoder_decoder(tmp_path / "model", kind)
    adapter = tiny.save_adapter(tmp_path / "tuned", load(base), task_type="SEQ_2_SEQ_LM")
    spec, words = spec_for(base, adapter, max_new_tokens=6), AutoTokenizer.from_pretrained(base)
    models = [load(base), PeftModel.from_pretrained(load(base), adapter).eval()]
    scored = likelihoods(spec)
    for model, results, answers in zip(models, scored, replies(spec), strict=True):
        for request, result, answer in zip(REQUESTS, results, answers, strict=True):
            inputs = words(request.after.prompt, text_target=request.text, return_tensors="pt")
            labels, given = inputs.pop("labels"), int(kind == "bart")
            nats = torch.nn.functional.cross_entropy(
                model(**inputs, labels=labels).logits[0, given:], labels[0, given:], reduction="sum"
            )
            assert result.tokens == labels.shape[1] - given
            assert result.nats / result.tokens == pytest.approx(float(nats) / result.tokens, abs=1e-4)
            forced = {"forced_bos_token_id": 0} if given else {}
            ids = model.generate(**inputs, max_new_tokens=6 + given, **forced)[0, 1 + given :]
            text = words.decode(ids, clean_up_tokenization_spaces=False)
            assert answer.text == text.removesuffix(words.eos_token).strip()
    assert scored[0] != scored[1]


def test_what_the_tokenizer_cannot_write_is_unscored():
    ((result,),) = likelihoods(spec_for(FLAN), [Continuation(QUESTIONS[0], "서울입니다.")])
    assert "cannot write every character" in result.error


def test_a_whole_run_says_what_such_a_model_cannot_give(heldout, tmp_path):
    base = tiny.save_encoder_decoder(tmp_path / "model", "t5")
    adapter = tiny.save_adapter(tmp_path / "tuned", load(base), task_type="SEQ_2_SEQ_LM")
    asked = {"views": ["loss", "rules", "probes"], "probes": ["general", "drift"], "probe_limit": 2}
    run = evaluate(
        spec_for(base, adapter, data=str(heldout), quant="4bit", max_new_tokens=3, score_prompt=True, **asked)
    )
    unscored = {
        score.metric: score.reason
        for score in run.scores
        if score.value is None and score.metric in ("loss", "loss_with_prompt", "general", "drift")
    }
    assert unscored.keys() == {"loss_with_prompt", "drift"}
    assert all("encoder-decoder" in reason for reason in unscored.values())


def test_an_adapter_for_the_other_kind_of_model_is_refused(tiny_adapter, tmp_path):
    with pytest.raises(ModelError, match="does not fit"):
        likelihoods(spec_for(tiny.save_encoder_decoder(tmp_path, "t5"), tiny_adapter))
