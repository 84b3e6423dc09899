"""A real small model behind llama.cpp's server. `scripts/small_model.py` makes the file."""

import os
import shutil
import subprocess

import pytest

import rig
from streamseg_connectors.llm import ChatClient, ServerError
from streamseg_connectors.llm.answers import checked

TALK = """Ann: The roof of the hall leaks again.
Bo: A roofer can repair the roof in May.
Ann: Good, we will pay for the repair."""


def test_llama_cpp_gives_a_title_and_a_summary(segment, stack):
    if not (program := shutil.which("llama-server")) or not (model := os.environ.get("STREAMSEG_TEST_GGUF")):
        pytest.skip("llama.cpp's llama-server is not installed, or STREAMSEG_TEST_GGUF names no model")
    port = rig.free_port()
    flags = f"--host {rig.HOST} --port {port} --api-key secret -c 512 -np 1 -t 1 --no-warmup --offline"
    server = stack.enter_context(subprocess.Popen([program, "-m", model, *flags.split()]))
    stack.callback(server.kill)
    url = f"http://{rig.HOST}:{port}"

    def refusal():
        with pytest.raises(ServerError) as caught:
            ChatClient(url, key="wrong")(segment(text=TALK))
        return "status 401" in str(caught.value)

    rig.until(refusal)
    client = ChatClient(url, key="secret")
    with pytest.raises(ServerError, match="context is too small"):
        client(segment(text="1" * 4_000))  # Each digit is a token.
    assert "roof" in " ".join(checked(*client(segment(text=TALK)))).lower()
