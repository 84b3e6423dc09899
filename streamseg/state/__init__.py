"""The saved forms of a segmenter, a model and a fit."""

from streamseg.state.files import FORMAT, Fields, Form, collect, pack, restore, unpacked

__all__ = ["FORMAT", "Fields", "Form", "collect", "pack", "restore", "unpacked"]
