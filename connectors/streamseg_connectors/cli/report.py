"""`streamseg report`: a page or a picture of a recording, or of a model."""

import argparse
from collections.abc import Callable
from pathlib import Path
from zipfile import is_zipfile

from streamseg import SettingsError, StreamsegError
from streamseg_connectors.cli.run_command import running
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.readers.model_file import read_model
from streamseg_connectors.readers.other_files import advice_for
from streamseg_connectors.reports.recording import Scoring
from streamseg_connectors.web.dashboard import Dashboard
from streamseg_connectors.web.page import SIGNATURE, page
from streamseg_connectors.web.view import WHOLE, json_ready
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.replacing import obstacle_to_replacing
from streamseg_connectors.writers.terminal import tell

# How each kind of file says, near its start, that we made it.
_SIGNATURES = {"html": SIGNATURE.encode(), "svg": b"<dc:title>streamseg<", "png": b"Software\0streamseg"}
_Render = Callable[[str], bytes]


def report(options: argparse.Namespace, stop: Stop) -> bool:
    outputs = Outputs()
    path, kinds = Path(options.path), {target: _kind_of(target, outputs) for target in options.out}
    if path.is_dir() and not options.join:
        raise SettingsError("a report is of one file; `streamseg run FOLDER --out DIR` exports many")
    if path.is_file() and is_zipfile(path) and not advice_for(path.suffix):
        is_good, render = True, _of_model(path, outputs)
    else:
        is_good, render = _of_recording(path, options, stop, outputs)
    for target, kind in kinds.items():
        outputs.write(target, render(kind))
        tell(f"wrote {target}" + ", of what could be read" * (not is_good))
    return is_good


def _of_model(path: Path, outputs: Outputs) -> _Render:
    model = read_model(path)
    outputs.inputs.add({"model": model.to_bytes()})
    from streamseg_connectors.reports.model import model_page, model_picture

    return lambda kind: (
        model_page(path.name, model).encode() if kind == "html" else model_picture(model, kind)
    )


def _of_recording(
    path: Path, options: argparse.Namespace, stop: Stop, outputs: Outputs
) -> tuple[bool, _Render]:
    beside = path.parent / f"{path.stem}.ref.json"
    wants_scores = bool(options.reference or options.level)
    reference = options.reference or (beside if wants_scores or beside.is_file() else None)
    dashboard, scoring = Dashboard(WHOLE, max_ended=None), reference and Scoring(reference, options.level)
    with running(options, stop, outputs) as run:
        run.observers, run.is_quiet = [dashboard, scoring] if scoring else [dashboard], True
        is_good = run.read_all([options.path])
    if stop.requested and options.path != "-":
        raise KeyboardInterrupt
    if not (views := list(dashboard.views.values())):
        raise StreamsegError("there is nothing to report on")
    shown = [view.since({}) for view in views]
    try:
        scores = scoring.render(views, shown) if scoring and is_good else ""
    except StreamsegError as error:
        if wants_scores:
            raise
        scores = ""
        tell(f"{error}; the report has no scores")

    def render(kind: str) -> bytes:
        if kind == "html":
            return page(views[0].name, views=[*map(json_ready, shown)], after=scores).encode()
        from streamseg_connectors.reports.timeline import timeline

        if len(shown) > 1:
            tell(f"the picture is of the first of {len(shown)} recordings; a page shows them all")
        return timeline(shown[0], kind)

    return is_good, render


def _kind_of(target: Path, outputs: Outputs) -> str:
    """A file that is no report is refused, so that a slip in the order of arguments moves nothing."""
    if (kind := {"htm": "html"}.get(suffix := target.suffix.lower()[1:], suffix)) not in _SIGNATURES:
        raise SettingsError(f"give --out a name that ends in .html, .svg or .png, not {target}")
    if obstacle := obstacle_to_replacing(target):
        raise SettingsError(f"cannot write {target}: {obstacle}")

    def is_report(path: Path) -> bool:
        with path.open("rb") as file:
            return _SIGNATURES[kind] in file.read(2_000)

    if outputs.is_foreign(target, is_report):
        raise SettingsError(f"{target} exists and is no earlier report; give --out another name")
    return kind
