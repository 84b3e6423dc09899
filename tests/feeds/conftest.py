import json

import pytest

from streamseg_connectors.intake.feeds import Feeds


@pytest.fixture(scope="session")
def heard():
    """The (text, speaker, start, end) of each utterance. `restarting` saves and restores at every message."""

    def heard(messages, *, restarting=False, flush=True):
        feeds, utterances = Feeds(pytest.fail), []
        for message in messages:
            utterances += feeds.decode(message)
            if restarting:
                saved, feeds = feeds.saved(), Feeds(pytest.fail)
                feeds.restore(json.loads(json.dumps(saved, allow_nan=False)))
                assert feeds.saved() == saved
        utterances += feeds.flush() if flush else []
        return [(each.text, each.speaker, each.start, each.end) for each in utterances]

    return heard
