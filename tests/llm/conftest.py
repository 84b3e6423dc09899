import pytest

from streamseg import Segment


@pytest.fixture
def segment():
    def segment(number=0, text="Ann: roof leaks over the stage", **fields):
        span = {"start": 10 * number, "end": 10 * number + 10, "start_time": None, "end_time": None}
        about = {"keywords": ("roof",), "topics": (), "speakers": (), "title": f"Built-in {number}"}
        return Segment(**{"stream": "club", "seq": number, "seen": 0, "text": text} | span | about | fields)

    return segment
