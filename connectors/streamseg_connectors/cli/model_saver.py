"""`run --save-model`: keeps what the last recording has learned, and writes it when the stream ends."""

from contextlib import suppress
from pathlib import Path

from streamseg import Model, Segmenter, StateError
from streamseg_connectors.writers.model_file import write_model
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.terminal import tell


class ModelSaver:
    def __init__(self, path: Path, outputs: Outputs) -> None:
        self._path, self._outputs = path, outputs
        self._model: Model | None = None
        self._started_from: Model | None = None
        self._recordings = self._kept = 0

    def keep(self, segmenter: Segmenter) -> None:
        """Call this just before each end. A recording too short for a model leaves the earlier one."""
        self._recordings += 1
        with suppress(StateError):
            self._model, self._kept = segmenter.to_model(), self._recordings
            self._started_from = segmenter.model

    def save(self, is_whole: bool) -> None:
        """A stream that was refused part of the way must not replace a good model."""
        if not is_whole:
            raise StateError(f"wrote no model to {self._path}, as the stream could not be read to its end")
        if self._model is None:
            raise StateError(f"wrote no model to {self._path}, as the stream was too short to learn from")
        write_model(self._path, self._model, self._outputs, self._started_from)
        which = (
            f", from recording {self._kept} of {self._recordings} alone; `streamseg fit` learns from several"
        )
        tell(f"wrote a model of {self._model.kind} to {self._path}{which if self._recordings > 1 else ''}")
