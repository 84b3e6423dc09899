"""Downloads a SmolLM2 model, and writes it as a GGUF file that llama.cpp serves. The tests use the smallest.

uv run --isolated --only-group gguf scripts/small_model.py HuggingFaceTB/SmolLM2-135M-Instruct small.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import deserialize

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def convert(name: str, target: Path) -> None:
    *_, weights = paths = [Path(hf_hub_download(name, each)) for each in _FILES]
    config = json.loads(paths[0].read_bytes())
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = gguf.BpeVocab(weights.parent)
    added = {each["content"] for each in json.loads(paths[1].read_bytes())["added_tokens"]}
    tokens = sorted(vocabulary.vocab, key=vocabulary.vocab.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if each in added else "NORMAL"] for each in tokens])
    gguf.SpecialVocab(weights.parent, load_merges=True).add_to_gguf(writer, quiet=True)

    names, eight_bits = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers),
        gguf.GGMLQuantizationType.Q8_0,
    )
    for key, tensor in deserialize(weights.read_bytes()):
        values, new_key = (
            _from_bfloat16(tensor["data"]).reshape(tensor["shape"]),
            names.get_name(key, [".weight"]),
        )
        if key.endswith(("q_proj.weight", "k_proj.weight")):
            values = _interleaved(values, config["hidden_size"] // heads)
        if values.ndim == 1:
            writer.add_tensor(new_key, values)
        else:
            writer.add_tensor(new_key, gguf.quantize(values, eight_bits), raw_dtype=eight_bits)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _from_bfloat16(data: bytes) -> NDArray[np.float32]:
    return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)


def _interleaved(rows: NDArray[np.float32], per_head: int) -> NDArray[np.float32]:
    """The rotary embedding pairs a head's halves in Transformers, and neighbouring rows in llama.cpp."""
    return rows.reshape(-1, 2, per_head // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
