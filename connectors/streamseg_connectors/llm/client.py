"""A client for servers with OpenAI's chat completions, such as llama.cpp, Ollama and vLLM.

Speech goes to the given address alone: urllib3 reads no proxy from the environment, and redirects are off.
No error quotes the server, whose messages may hold the speech or the key.
"""

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import urllib3
from urllib3 import exceptions

from streamseg import Segment, SettingsError
from streamseg_connectors.llm.answers import (
    MAX_SUMMARY,
    MAX_TITLE,
    Answer,
    AnswerError,
    ServerError,
    one_line,
)
from streamseg_connectors.llm.prompt import prompt_for

KEY_VARIABLE = "STREAMSEG_LLM_KEY"
# Seconds: for one segment in all, for a connection, and between requests to a busy server.
TIMEOUT, _CONNECT_TIMEOUT, _FIRST_PAUSE, _MAX_PAUSE = 120.0, 5.0, 0.1, 5.0
# Bytes of talk in a prompt. The first is about 1,500 tokens; Ollama silently cuts what overflows its context.
EXCERPT, _MIN_EXCERPT = 6_000, 300
MAX_RESPONSE = 1 << 20
# It leaves room for models whose reasoning cannot be turned off.
_MAX_TOKENS = 1_024

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "title": {"type": "string", "maxLength": MAX_TITLE},
        "summary": {"type": "string", "maxLength": MAX_SUMMARY},
    },
    "required": ["title", "summary"],
    "additionalProperties": False,
}
_FORMAT = {"response_format": {"type": "json_schema", "json_schema": {"name": "chapter", "schema": SCHEMA}}}
# The first is for llama.cpp and vLLM, and the second for Ollama.
_NO_REASONING = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
# A server that refuses a request is asked with less.
_EXTRAS: tuple[dict[str, Any], ...] = (_FORMAT | _NO_REASONING, _FORMAT, {})
_OVERFLOW = re.compile(rb"context[ _](length|size|window)|maximum model length|too (long|many tokens)", re.I)
_ADVICE = {
    401: f"set {KEY_VARIABLE} to its API key",
    403: f"set {KEY_VARIABLE} to its API key",
    404: "check the address and the model's name",
    429: "it stayed busy",
    503: "it stayed busy, or is still loading",
}
_CAUSES = (
    (exceptions.NameResolutionError, "its host's name is not known"),
    (exceptions.NewConnectionError, "nothing accepts a connection there"),
    (exceptions.ConnectTimeoutError, "nothing accepts a connection there"),
    (exceptions.SSLError, "TLS failed; check https:// and that its certificate is trusted"),
)


class ChatClient:
    """A `Summariser`. With no `model` it takes the server's only one, and with no `key` STREAMSEG_LLM_KEY.

    `timeout` is in seconds for a segment, and `excerpt` the most bytes of its talk that are sent.
    """

    def __init__(
        self,
        url: str,
        model: str | None = None,
        *,
        key: str | None = None,
        timeout: float = TIMEOUT,
        excerpt: int = EXCERPT,
    ) -> None:
        self._base, self._model, self.timeout = _base_of(url), model, timeout
        self._excerpt, self._extras = max(excerpt, _MIN_EXCERPT), 0
        self._headers = {"Content-Type": "application/json", "Connection": "close"}
        if key := (os.environ.get(KEY_VARIABLE, "") if key is None else key).strip():
            if not (key.isascii() and key.isprintable()):
                raise SettingsError(f"the API key must be one line of ASCII; check {KEY_VARIABLE}")
            self._headers["Authorization"] = f"Bearer {key}"
        self._pools = urllib3.PoolManager(retries=False)

    def __str__(self) -> str:
        return f"{self._base.scheme}://{self._base.netloc}"

    def __call__(self, segment: Segment, earlier: Sequence[str] = ()) -> Answer:
        deadline = time.monotonic() + self.timeout
        model, excerpt, extras = self._model or self._only_model(deadline), self._excerpt, self._extras
        while True:
            # Some chat templates have no system role.
            messages = [{"role": "user", "content": prompt_for(segment, earlier, excerpt)}]
            request = {"model": model, "messages": messages, "temperature": 0, "max_tokens": _MAX_TOKENS}
            status, body = self._when_ready("chat/completions", request | _EXTRAS[extras], deadline)
            if status == 200:
                self._model, self._excerpt, self._extras = model, excerpt, extras
                return _answer_in(body)
            if status == 413 or (status >= 400 and _OVERFLOW.search(body)):
                if (excerpt := min(excerpt, len(segment.text.encode(errors="replace"))) // 2) < _MIN_EXCERPT:
                    raise ServerError("its context is too small; give it 4,096 tokens or more")
            elif status in (400, 422) and extras + 1 < len(_EXTRAS):
                extras += 1
            else:
                raise _refusal(status)

    def _only_model(self, deadline: float) -> str:
        """A server that lists none is taken to need no name."""
        status, body = self._when_ready("models", None, deadline)
        if status in (401, 403, 429, 503):
            raise _refusal(status)
        names = []
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            names = [str(each["id"]) for each in json.loads(body)["data"]]
        if len(names) > 1:
            some = ", ".join(one_line(each)[:60] for each in names[:5])
            raise ServerError(f"it has {len(names)} models, so name one with --llm-model, such as {some}")
        return names[0] if names else "default"

    def _when_ready(self, path: str, request: object, deadline: float) -> tuple[int, bytes]:
        """Waits for a server that is busy, or is loading its model."""
        pause = _FIRST_PAUSE
        while True:
            response, body = self._send(path, request, deadline)
            asked = response.headers.get("Retry-After", "")
            wait = max(pause, float(asked) if asked.isdecimal() else 0)
            if response.status not in (429, 503) or time.monotonic() + wait >= deadline:
                return response.status, body
            time.sleep(wait)
            pause = min(2 * pause, _MAX_PAUSE)

    def _send(self, path: str, request: object, deadline: float) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        left, body = max(deadline - time.monotonic(), 0.001), bytearray()
        late = ServerError(f"it did not answer within {self.timeout:g} s")
        try:
            with self._pools.request(
                "POST" if request else "GET",
                self._base._replace(path=f"{self._base.path}/{path}").url,
                body=json.dumps(request).encode() if request else None,
                headers=self._headers,
                timeout=urllib3.Timeout(total=left, connect=min(left, _CONNECT_TIMEOUT)),
                redirect=False,
                preload_content=False,
            ) as response:
                while chunk := response.read1(1 << 16, decode_content=False):
                    body += chunk
                    if len(body) > MAX_RESPONSE:
                        raise AnswerError(f"its response is over the limit of {MAX_RESPONSE:,} bytes")
                    if time.monotonic() > deadline:
                        raise late
        except exceptions.ReadTimeoutError:
            raise late from None
        except exceptions.HTTPError as error:
            cause = next((text for kind, text in _CAUSES if isinstance(error, kind)), "the connection broke")
            raise ServerError(cause) from None
        return response, bytes(body)


def _base_of(url: str) -> urllib3.util.Url:
    """
    >>> {_base_of(f"http://127.0.0.1:8080{path}").url for path in ("", "/v1/", "/v1/chat/completions")}
    {'http://127.0.0.1:8080/v1'}
    """
    try:
        parts = urllib3.util.parse_url(url.strip())
    except exceptions.LocationParseError:
        parts = urllib3.util.Url()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise SettingsError("the language model's address must be a URL such as http://127.0.0.1:8080")
    if parts.auth:
        raise SettingsError(f"the language model's address holds credentials; set {KEY_VARIABLE} instead")
    path = (parts.path or "").rstrip("/")
    is_whole = path.endswith("/chat/completions") or re.search(r"/v\d", path)
    return parts._replace(
        path=path.removesuffix("/chat/completions") if is_whole else f"{path}/v1", fragment=None
    )


def _refusal(status: int) -> ServerError:
    advice = (
        "a redirect is never followed, so give the final address" if status // 100 == 3 else "see its log"
    )
    return ServerError(f"it answered with status {status}; {_ADVICE.get(status, advice)}")


def _answer_in(body: bytes) -> Answer:
    """The JSON object may follow reasoning, and stand in a code fence or among remarks."""
    try:
        choice = json.loads(body)["choices"][0]
        content = (choice["message"].get("content") or "").rpartition("</think>")[2].partition("<think>")[0]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ServerError("its response is no chat completion; check the address") from None
    with suppress(ValueError, RecursionError):
        found, _ = json.JSONDecoder(strict=False).raw_decode(content, content.index("{"))
        texts = {name.lower(): value for name, value in found.items() if isinstance(value, str)}
        return Answer(texts.get("title", ""), texts.get("summary", ""))
    if choice.get("finish_reason") == "length":
        raise AnswerError("it ran out of tokens; turn its reasoning off, or give it a larger context")
    raise AnswerError("its answer was not the JSON that was asked for")
