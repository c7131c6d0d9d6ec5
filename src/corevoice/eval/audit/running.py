"""From a user's request to the models, their evaluation and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from corevoice.errors import InputError
from corevoice.eval.audit.asr import ASREvaluation, Material
from corevoice.eval.audit.evaluation import Evaluation
from corevoice.eval.audit.measurement_cache import open_cache
from corevoice.eval.audit.results import Audit, Limits, Problem, Row
from corevoice.eval.audit.texts import read_texts
from corevoice.eval.audit.tts import TTSEvaluation
from corevoice.eval.machine import cpu_name
from corevoice.eval.worker import Subject
from corevoice.models import catalogue
from corevoice.models.base import BaseModel
from corevoice.models.memory_budget import need_of, shortfall, tuning_conditions
from corevoice.models.opening import find_source, open_model
from corevoice.reporting import Progress, log, no_progress
from corevoice.store.sources import Source
from corevoice.text.lexicon import load_lexicon

USUAL_JUDGE = "whisper-base"
AS_IT_IS = "onnx"  # in place of a precision, for a file that is run as it is
_NOT_FOR = {"tts": ["recordings", "noise", "phrase", "context", "synthesiser"], "asr": ["judge", "lexicon", "options"]}


@dataclass(frozen=True)
class Plan:
    """What a model is evaluated on. What is None or empty takes its usual value."""

    voices: Sequence[str] = ()
    texts: Path | None = None
    encoding: str | None = None  # of the texts, the lexicon and the transcripts
    language: str | None = None
    limits: Limits = field(default_factory=Limits)
    # For TTS:
    judge: str | None = None
    lexicon: Path | None = None
    options: Mapping[str, object] = field(default_factory=dict)  # of `speak`
    # For ASR:
    recordings: Path | None = None
    noise: Path | None = None
    phrase: str | None = None
    context: str | None = None
    synthesiser: str | None = None


def evaluation_for(model: BaseModel, exact: BaseModel | None, plan: Plan) -> Evaluation:
    threads, progress = model.runtime.engine.threads, model.runtime.progress
    for name in _NOT_FOR[model.task]:
        if getattr(plan, name):
            flag = "--option" if name == "options" else f"--{name}"
            raise InputError(f"{model.name} {model.purpose}. Leave out {flag}.")
    texts = read_texts(plan.texts, plan.encoding) if plan.texts else ()
    if model.task == "tts":
        judge = open_model(plan.judge or USUAL_JUDGE, "auto", threads, progress).as_asr()
        lexicon = load_lexicon(plan.lexicon, plan.encoding).entries() if plan.lexicon else None
        options = {"language": plan.language, "lexicon": lexicon, **plan.options}
        return TTSEvaluation(
            model.as_tts(), exact.as_tts() if exact else None, judge, plan.voices, texts, plan.limits, options
        )
    if plan.texts and plan.recordings:
        raise InputError("Both --texts and --recordings were given. Give one of them.")
    speaker = open_model(plan.synthesiser or catalogue.DEFAULT_TTS, "auto", threads, progress).as_tts()
    material = Material(plan.recordings, plan.noise, plan.phrase, plan.language, plan.context, plan.encoding)
    return ASREvaluation(
        model.as_asr(), exact.as_asr() if exact else None, speaker, plan.voices, texts, plan.limits, material
    )


def graph_source(model: str) -> Source | None:
    """None unless `model` is the path of an ONNX file that its family can run as it is."""
    if not (model.lower().endswith(".onnx") and Path(model).expanduser().is_file()):
        return None
    source = find_source(model)
    return source if hasattr(catalogue.FAMILIES[source.family].module, "open_graph") else None


def audit(
    subject: Subject, precisions: Sequence[str] = (), plan: Plan | None = None, progress: Progress = no_progress
) -> Audit:
    """With no `precisions`, auto beside fp32. An ONNX file is run as it is, beside any that are named."""
    file = graph_source(subject.model)
    ours = replace(subject, model=catalogue.FAMILIES[file.family].entries[0].name) if file else subject
    exact = replace(ours, precision="fp32").open(progress)
    lack = shortfall(need_of(exact))
    if not precisions and not file:
        precisions = ["auto"] if lack else ["fp32", "auto"]
    opened = (replace(ours, precision=precision).open(progress) for precision in precisions)
    by_name = {model.precision: exact if model.precision == exact.precision else model for model in opened}
    models = list(by_name.values())
    if file:
        graph = catalogue.FAMILIES[file.family].module.open_graph(file, exact.runtime, **subject.options)
        models.append(graph)
    evaluation = evaluation_for(models[-1], None if lack else exact, plan or Plan())
    notes = list(evaluation.notes)
    if lack:
        notes.append(f"Nothing is compared with fp32, which needs {lack}.")
    for model in models:
        model.prepare()

    # One spoilt layer of many may move the sound by less than int8 does, so a file's weights are looked at too.
    damage = [Problem("damaged weight", detail) for detail in graph.damaged_weights(ours.source())] if file else []

    engine = exact.runtime.engine
    machine = cpu_name(), engine.instruction_set, engine.threads
    weights = subject, tuning_conditions(exact, ours.source()), file and file.fingerprint()
    rows = []
    with open_cache(machine, weights, evaluation.conditions) as cache:
        # fp32 goes first, so that what it renders serves the others.
        for row in evaluation.rows(sorted(models, key=lambda model: model is not exact), cache, progress):
            rows.append(replace(row, problems=[*damage, *row.problems]) if row.precision == AS_IT_IS else row)
            log.info("%s in %s: %s", row.voice or exact.name, row.precision, _verdict(rows[-1]))
    if file:
        notes.append(f"The rows marked {AS_IT_IS} are of the file on ONNX Runtime; fp32 is the published model.")
    return Audit(models[-1].name, *machine, evaluation.workload, notes, rows)


def _verdict(row: Row) -> str:
    return f"FAILED ({', '.join(dict.fromkeys(each.kind for each in row.problems))})" if row.problems else "passed"
