"""The client, against a mock that behaves as real servers do."""

import itertools
import time

import pytest

from chat_server import by_first_word, chat_server, completion, prompt_of
from streamseg import SettingsError
from streamseg_connectors.llm import AnswerError, ChatClient, ServerError
from streamseg_connectors.llm.prompt import excerpt

GOOD = '{"title": "Roof", "summary": "It leaks."}'


@pytest.mark.parametrize(
    ("given", "base"),
    [("", "/v1"), ("/v1/", "/v1"), ("/llm", "/llm/v1"), ("/api/chat/completions", "/api")],
)
def test_addresses_and_the_only_model(segment, given, base):
    with chat_server() as server:
        client = ChatClient(server.url + given)
        assert client(segment(), ["Minutes"]) == client(segment()) == ("On roof", "It begins with roof.")
    assert server.paths == [f"{base}/models", *[f"{base}/chat/completions"] * 2]
    assert server.requests[0]["model"] == "small"
    assert "Minutes" in prompt_of(server.requests[0])


def test_one_of_several_models_must_be_named(segment):
    with chat_server() as server:
        server.models = ["one", "two\x1b[2J"]
        with pytest.raises(ServerError, match=r"--llm-model, such as one, two$"):
            ChatClient(server.url)(segment())
        ChatClient(server.url, "two")(segment())
    assert [each["model"] for each in server.requests] == ["two"]


@pytest.mark.parametrize("url", ["", "127.0.0.1:80", "file:///tmp/x", "http://", "http://a:secret@127.0.0.1"])
def test_bad_addresses(url):
    with pytest.raises(SettingsError, match="address") as caught:
        ChatClient(url)
    assert "secret" not in str(caught.value)


def test_the_key_is_sent_and_never_shown(segment, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for another server")
    with chat_server(completion(GOOD), (401, {"error": "secret is wrong"})) as server:
        ChatClient(server.url)(segment())
        monkeypatch.setenv("STREAMSEG_LLM_KEY", "secret\n")
        with pytest.raises(ServerError, match="set STREAMSEG_LLM_KEY") as refused:
            ChatClient(server.url)(segment())
        with pytest.raises(SettingsError) as unfit:
            ChatClient(server.url, key="secret\nX: y")
    assert server.keys == [None, "Bearer secret"]
    assert "secret" not in f"{refused.value}{unfit.value}{ChatClient(server.url + '?key=secret')}"


def test_no_proxy_and_no_redirect_sees_the_speech(segment, monkeypatch):
    with (
        chat_server() as other,
        chat_server((307, {}, [("Location", f"{other.url}/v1/chat/completions")])) as server,
    ):
        for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(ServerError, match="redirect is never followed"):
            ChatClient(server.url)(segment())
    assert (len(server.requests), other.paths) == (1, [])


@pytest.mark.parametrize(
    "content",
    [
        f'<think>Perhaps {{"title": "No"}}</think>\n{GOOD}',
        f"The template opened the tag {{.</think>{GOOD}",
        f"Here it is:\n```json\n{GOOD}\n```\nAnything {{else}}?",
        GOOD.replace("title", "Title"),
    ],
)
def test_the_answer_is_found_among_reasoning_and_remarks(segment, content):
    with chat_server(completion(content)) as server:
        assert ChatClient(server.url)(segment()) == ("Roof", "It leaks.")


@pytest.mark.parametrize(
    ("reply", "error", "cause"),
    [
        (completion(GOOD[:-5]), AnswerError, "not the JSON"),
        (completion('{"title":' * 10_000), AnswerError, "not the JSON"),
        (completion(None, "length"), AnswerError, "out of tokens"),
        (completion(f"<think>{GOOD}", "length"), AnswerError, "out of tokens"),
        ((200, itertools.repeat(b" " * 65_536)), AnswerError, "over the limit"),
        ((200, [b"<html>"]), ServerError, "no chat completion"),
        ((200, {"choices": []}), ServerError, "no chat completion"),
        ((200, [b"{"], [("Content-Length", "9")]), ServerError, "connection broke"),
        ((404, {}), ServerError, "model's name"),
        ((500, {}), ServerError, "status 500"),
        ((429, {}, [("Retry-After", "9" * 400)]), ServerError, "stayed busy"),
    ],
)
def test_failures_name_their_cause(segment, reply, error, cause):
    with chat_server(reply) as server, pytest.raises(error, match=cause):
        ChatClient(server.url)(segment())


def test_a_silent_or_trickling_server_times_out(segment):
    trickle = 200, (time.sleep(0.005) or b" " for _ in itertools.count())
    for mock in (chat_server(is_held=True), chat_server(trickle)):
        with mock as server, pytest.raises(ServerError, match=r"within 0\.05 s"):
            ChatClient(server.url, "small", timeout=0.05)(segment())


def test_a_loading_server_is_waited_for(segment):
    with chat_server((503, {"error": {"message": "Loading model"}}), (429, {})) as server:
        assert ChatClient(server.url)(segment()).title == "On roof"


def test_a_server_that_takes_less_is_asked_less_from_then_on(segment):
    def strict(request):
        if "response_format" in request:
            return 400, {"error": {"message": "unknown field"}}
        if len(prompt_of(request)) > 2_500:
            return 400, {"error": {"message": "This model's maximum context length is 512 tokens."}}
        return by_first_word(request)

    with chat_server(reply=strict) as server:
        client, long = ChatClient(server.url), segment(text="roof leaks\n" * 5_000)
        assert client(long) == client(long) == ("On roof", "It begins with roof.")
    assert len(server.requests) == 3 + 2 + 1


@pytest.mark.parametrize("line", ["Ann: line {} of it\n", "word{} ", "第{}句话\ud800"])
def test_a_long_chapter_is_sampled_from_end_to_end(line):
    cut = excerpt("".join(map(line.format, range(10_000))), 2_000)
    assert 1_600 < len(cut.encode()) <= 2_000
    assert all(line.format(number).strip("\n \ud800") in cut for number in (0, 30, 9_999))
    assert cut.count("[...]") == 3
