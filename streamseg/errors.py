"""The errors that streamseg raises on purpose, split by whose mistake they report."""


class StreamsegError(ValueError):
    """Base of every error below."""


class RecordError(StreamsegError):
    """A record is malformed. The segmenter is unchanged and takes the next one."""


class SettingsError(StreamsegError):
    """A setting is unknown or out of range, or a model does not suit the settings or the stream."""


class MissingExtraError(SettingsError):
    """The input is sound, and needs a package that is not installed."""


class StateError(StreamsegError):
    """Saved state or a model is damaged, or comes from a newer release."""
