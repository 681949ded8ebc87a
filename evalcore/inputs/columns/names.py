"""What the names of columns, files and systems say. Other languages are first put into English words."""

import math
import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

_TRANSLATIONS = {
    "id": "번호 아이디 编号 序号 番号",
    "question": "질문 문제 문항 질의 프롬프트 问题 問題 提问 提示词 提示 質問 プロンプト pergunta pregunta "
    "questao questions prompts frage",
    "instruction": "지시 지시문 지시사항 명령 指令 指示 instrucao instruccion instructions",
    "input": "입력 输入 入力 entrada inputs",
    "text": "문장 텍스트 文本 texto",
    "answer": "답변 답 답안 대답 回答 答案 解答 resposta respostas respuesta antwort answers ans",
    "response": "응답 回复 响应 応答 返答 responses resp reply replies",
    "output": "출력 결과 输出 结果 出力 結果 saida salida resultado outputs out result completions",
    "prediction": "예측 생성 预测 生成 予測 predicao previsao gerada predictions pred preds predict "
    "predicted generated generation generations gen hypothesis hyp candidate",
    "reference": "정답 모범 참조 참고 기대 参考 标准 正确 期望 正解 模範 参照 期待 referencia gabarito "
    "esperada esperado correta references ref refs gold golden expected ideal truth truths groundtruth gt",
    "label": "라벨 레이블 标签 ラベル rotulo labels targets",
    "context": "문맥 맥락 지문 上下文 文脈 contexto contexts passage passages",
    "solution": "풀이",
    "schema": "스키마",
    "table": "테이블 tables",
    "category": "카테고리 분류 유형 주제 类别 分类 类型 カテゴリ カテゴリー 分類 categoria tema tipo",
    "model": "모델 模型 モデル modelo",
    "system": "시스템 系统 システム sistema",
    "stage": "단계 구분 시점 阶段 段階 etapa fase",
    "epoch": "에폭 에포크 轮次 エポック epoca epochs ep",
    "step": "스텝 ステップ steps iteration iter",
    "checkpoint": "체크포인트 ckpt",
    "before": "전 이전 前 之前 antes vorher pre",
    "after": "후 이후 后 後 之后 depois apos despues nachher post",
    "without": "미 未 なし sem sin no non not wo",
    "base": "베이스 기본 기존 기준 基础 基座 基线 ベース baseline basemodel pretrained untuned untrained "
    "unfinetuned vanilla zeroshot old",
    "original": "원본 원래 原始 原 元 orig",
    "tuned": "파인튜닝 튜닝 미세조정 학습된 튜닝된 파인튜닝된 微调 微調整 ファインチューニング チューニング "
    "ajustado ajustada ajuste afinado treinado finetuned finetune finetuning tune tuning trained ft "
    "adapter adapted merged new ours",
    "train": "학습 훈련 训练 学習 訓練 treino treinamento training",
    "test": "테스트 평가 测试 テスト 評価 teste testing eval evaluation heldout holdout",
    "validation": "검증 验证 検証 validacao val valid dev",
    "split": "분할",
    "score": "점수 得分 分数 スコア 点数 nota pontuacao scores",
    "loss": "손실 损失 損失 perda",
    "accuracy": "정확도 准确率 正解率 acuracia acc",
    "time": "시간 时间 時間 tempo",
    "length": "길이 长度 長さ len",
    "note": "비고 메모 备注 備考 notes comment comments remarks observacao",
    "winner": "승자 선호 胜者 勝者 vencedor melhor preference preferred better",
    "tie": "무승부 동점 平局 引き分け empate draw equal same both neither",
    "": "의 的 の 済み do da de of the",
}
_ENGLISH = {word: english for english, listed in _TRANSLATIONS.items() for word in listed.split()}
_UNSPACED = re.compile("|".join(sorted((w for w in _ENGLISH if not w.isascii()), key=len, reverse=True)))
_PIECES = re.compile(r"f1|\d+(?:\.\d+)?|[a-z]+|[^\W\da-z_]+")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z])")


def vocabulary(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


ANSWER = vocabulary("answer response output prediction completion")
FILLER = ANSWER | vocabulary("model text fine")
CHECKPOINT = vocabulary("epoch step checkpoint")
_TUNED = vocabulary("tuned lora qlora peft sft dpo orpo kto ppo grpo rlhf")
MODELS = vocabulary(
    "gpt chatgpt llama tinyllama qwen gemma mistral mixtral phi claude gemini deepseek smollm exaone "
    "polyglot kogpt solar falcon bloom pythia flan bart sabia instruct rag shot prompted"
)
LOWER = vocabulary("loss nll perplexity ppl cer wer error noise harmfulness maliciousness")
HIGHER = vocabulary(
    "accuracy bleu rouge rougel chrf meteor bertscore f1 score rating grade correct match em precision "
    "recall similarity faithfulness relevancy relevance correctness groundedness utilization passed"
)
BOOKKEEPING = vocabulary(
    "time seconds sec secs ms latency duration elapsed speed tokens token length chars words count num cost "
    "timestamp date temperature seed note reason reasoning rationale explanation thinking hash path file "
    "status feedback price"
)


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`Resposta_Antes`, `responseBefore` and `학습 전 답변` as lower-case English words."""
    spaced = unicodedata.normalize("NFKD", _CAMEL.sub(" ", name[:200])).casefold()
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", spaced))
    found: list[str] = []
    for piece in _PIECES.findall(plain):
        # Only a run that is known throughout is taken apart: 전체 does not mean "before".
        parts = _UNSPACED.findall(piece)
        found += parts if "".join(parts) == piece else [piece]
    return tuple(filter(None, (_ENGLISH.get(word, word) for word in found)))


def plain(name: str) -> str:
    return "".join(words(name))


def stage(name: str) -> str:
    """Whether a name says "before" or "after" training; empty where it does not."""
    said = set(words(name))
    if "before" in said or ("without" in said and said & (_TUNED | {"train"})):
        return "before"
    if "after" in said or said & _TUNED:
        return "after"
    return "before" if said & {"base", "original"} or said >= {"zero", "shot"} else ""


def ordered(names: list[str]) -> list[str]:
    """Systems with the baseline first and checkpoints by number; otherwise as they were given."""

    def place(name: str) -> tuple[int, float]:
        said, when = words(name), stage(name)
        counted = [b for a, b in pairwise(said) if a in CHECKPOINT and b[0].isdecimal()]
        if when == "before":
            return 0, 0
        if counted:
            return 2, float(counted[0])
        return (2 if when or {"final", "best", "last"} & set(said) else 1), math.inf

    if not (result := sorted(names, key=place)):
        return []
    # A tuned model is often named after its base: Tiny-1B, Tiny-1B-recipes.
    stem = words(shortest := min(result, key=len))
    if all(words(name)[: len(stem)] == stem and place(name) >= place(shortest) for name in result):
        result.sort(key=lambda name: name != shortest)
    return result


def named(said: tuple[str, ...], systems: list[str]) -> str | None:
    """The one system that these words stand for: `before` for `prediction_before`, or for `base`."""
    wanted = set(said) - FILLER
    if not wanted:
        return None
    own = {system: set(words(system)) - FILLER for system in systems}
    when = stage(" ".join(said)) if all(stage(w) or w in ("train", "without") for w in wanted) else ""
    for matching in (
        [system for system in systems if own[system] == wanted],
        [system for system in systems if own[system] > wanted],
        [system for system in systems if when and stage(system) == when],
    ):
        if matching:
            return matching[0] if len(matching) == 1 else None
    return None
