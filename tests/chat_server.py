"""A mock of an OpenAI-compatible server, on 127.0.0.1."""

import json
import re
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


def completion(content, finish_reason="stop"):
    text = content if isinstance(content, str | None) else json.dumps(content)
    return 200, {
        "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}]
    }


def prompt_of(request):
    return request["messages"][0]["content"]


def by_first_word(request):
    """An answer that tells which talk it was given."""
    word = re.search(r"<transcript>\n(?:\w+: )?(\w+)", prompt_of(request))[1]
    return completion({"title": f"On {word}", "summary": f"It begins with {word}."})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self._send(200, {"data": [{"id": each} for each in self.server.models]})

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.paths.append(self.path)
        server.keys.append(self.headers["Authorization"])
        server.requests.append(request)
        server.is_asked.set()
        server.may_answer.wait()
        self._send(*(server.replies.pop(0) if server.replies else server.reply(request)))

    def _send(self, status, body, headers=()):
        """`body` is a dict, or chunks of bytes."""
        with suppress(OSError):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            for chunk in [json.dumps(body).encode()] if isinstance(body, dict) else body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(*replies, reply=by_first_word, is_held=False):
    """It gives the `replies` first. While it `is_held`, it answers nothing until `may_answer` is set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.models = f"http://127.0.0.1:{server.server_port}", ["small"]
        server.replies, server.reply = list(replies), reply
        server.paths, server.keys, server.requests = [], [], []
        server.is_asked, server.may_answer = Event(), Event()
        if not is_held:
            server.may_answer.set()
        Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()


def chapters_about(*words, start=0):
    """Messages of a recording with a segment for each word, which begins with that word."""
    messages = []
    for number, word in enumerate(words):
        messages += [{"control": "split"}] * bool(number)
        for line in range(2):
            at = start + 40 * number + 20 * line
            messages.append({"text": f"{word} is what we should think about", "start": at, "end": at + 19})
    return messages
