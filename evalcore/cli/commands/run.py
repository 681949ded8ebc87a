"""`evalcore run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from evalcore.cli import options
from evalcore.cli.options import Flag, Text, Texts, option


def run(
    context: Context,
    spec: Annotated[
        Path | None, Argument(metavar="SPEC.yaml", help="Settings in a file; options override them.")
    ] = None,
    data: Annotated[Text, option("FILE", "Held-out examples: a file or a hub data set.")] = None,
    split: Annotated[Text, option("NAME", "The hub data set's split. Default: test.")] = None,
    map: options.Map = None,
    encoding: options.Encoding = None,
    limit: options.Limit = None,
    base: Annotated[Text, option("MODEL", "Hub id, folder or endpoint. Default: the adapter's base.")] = None,
    adapters: Annotated[
        Texts, option("PATH", "A PEFT adapter, folder or hub id. Repeatable.", "--adapter")
    ] = None,
    tuned: Annotated[
        Texts, option("MODEL", "A whole tuned or merged model, or a GGUF file. Repeatable.")
    ] = None,
    quant: Annotated[
        Texts,
        option("4bit|8bit|none", "How the weights are loaded. Default: 4bit. Repeat it to compare them."),
    ] = None,
    template: Annotated[
        Text, option("TEXT", "auto (the default), alpaca, none, or text with {prompt}.")
    ] = None,
    system_prompt: Annotated[Text, option("TEXT", "For examples that have none of their own.")] = None,
    max_length: Annotated[int | None, option("N", "Most tokens in a prompt and answer together.")] = None,
    max_new_tokens: Annotated[int | None, option("N", "Most tokens in an answer. Default: 1024.")] = None,
    temperature: Annotated[float | None, option("T", "Default: 0, which is greedy decoding.")] = None,
    top_p: Annotated[float | None, option("P", "Nucleus sampling, above temperature 0. Default: 1.")] = None,
    seed: Annotated[int | None, option("N", "For sampling. Default: 0.")] = None,
    documents: Annotated[
        Texts, option("PATH", "A file or folder to search for each question's passages. Repeatable.")
    ] = None,
    passages: Annotated[int | None, option("N", "How many passages a question gets. Default: 3.")] = None,
    views: Annotated[Text, option("LIST", "Some of loss,rules,judge,probes. Default: all.")] = None,
    score_prompt: Annotated[
        Flag, Option("--score-prompt", help="Also show the loss with the prompt's tokens scored.")
    ] = None,
    train: options.Train = None,
    trainer_states: options.TrainerStates = None,
    clean: options.Clean = None,
    rules: options.Rules = None,
    judge: options.Judge = None,
    second_judge: options.SecondJudge = None,
    judge_budget: options.JudgeBudget = None,
    estimate: options.Estimate = False,
    criteria: options.Criteria = None,
    probes: options.Probes = None,
    probe_limit: options.ProbeLimit = None,
    probe_margin: options.ProbeMargin = None,
    judge_refusals: options.JudgeRefusals = None,
    mmlu_data: options.MmluData = None,
    mmlu_shots: options.MmluShots = None,
    mmlu_chat: Annotated[Flag, Option("--mmlu-chat", help="Put MMLU's prompt in the chat template.")] = None,
    tool_protocol: Annotated[
        Text, option("auto|text", "For the tools probe. auto is native calls where every system has them.")
    ] = None,
    tool_steps: Annotated[int | None, option("N", "Most replies to a tools question. Default: 4.")] = None,
    name: options.Name = None,
    report: options.Report = None,
    report_language: options.ReportLanguage = "",
    fail_on: options.FailOn = None,
    as_json: options.Json = False,
) -> None:
    """Compare a base model with its adapters or fine-tunes."""
    from evalcore.cli.outcome import check_report, deliver, make_run
    from evalcore.core.errors import InputError
    from evalcore.core.spec import Spec
    from evalcore.models.local.gguf.files import is_gguf

    typed = options.typed(context)
    if quant:
        typed["quant"] = quant[0]
    if views is not None:
        typed["views"] = views.replace(",", " ").split()
    saved = Spec.load(spec).model_dump() if spec else {}
    wanted = Spec.of(saved | typed, "The command")
    if quant and len(set(quant)) > 1:
        if is_gguf(next(iter(wanted.tuned), wanted.base)):
            raise InputError("A GGUF file has its own quantisation; give a file of each kind as --tuned.")
        wanted = wanted.across(quant)
    check_report(report, report_language)
    deliver(make_run(wanted, estimate_only=estimate), as_json, report, fail_on is not None, report_language)
