"""Flat arrays of real weights and activations, from models on Hugging Face."""

import json
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics

import ml_dtypes
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

LLAMA = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLE_BYTES = 128 << 20
TOKENS = 320  # enough for the activations to fill a sample


def weights(model, dtype):
    """The 2-D weights, which the model stores in this dtype, in the order of their names."""
    tensors = load_file(hf_hub_download(model, "model.safetensors"))
    return _sample(tensor for _, tensor in sorted(tensors.items()) if tensor.ndim == 2 and tensor.dtype == dtype)


def activations():
    return _sample(tensor.astype(ml_dtypes.bfloat16) for tensor in _forward_pass(topics["specialnames"]))


DATA = {
    "BF16 weights of SmolLM2-135M-Instruct": partial(weights, LLAMA, ml_dtypes.bfloat16),
    "FP16 weights of pythia-160m": partial(weights, "EleutherAI/pythia-160m", np.float16),
    "FP32 weights of distilgpt2": partial(weights, "distilbert/distilgpt2", np.float32),
    "BF16 activations of SmolLM2-135M-Instruct": activations,
}


def _sample(tensors):
    flat = np.concatenate([tensor.ravel() for tensor in tensors])
    assert flat.nbytes >= SAMPLE_BYTES
    return flat[: SAMPLE_BYTES // flat.itemsize].copy()


def _forward_pass(text):
    """Yields, in float32, what each layer of the model would keep for its backward pass."""
    config = json.loads(Path(hf_hub_download(LLAMA, "config.json")).read_bytes())
    stored = load_file(hf_hub_download(LLAMA, "model.safetensors"))
    tokens = Tokenizer.from_file(hf_hub_download(LLAMA, "tokenizer.json")).compile().encode(text).ids[:TOKENS]
    heads = config["num_attention_heads"]
    head_size = config["hidden_size"] // heads
    angles = np.outer(np.arange(TOKENS), config["rope_theta"] ** (-np.arange(0, head_size, 2) / head_size))
    cos, sin = np.cos(angles, dtype=np.float32), np.sin(angles, dtype=np.float32)
    future = np.triu(np.full((TOKENS, TOKENS), -np.inf, np.float32), 1)

    def weight(name):
        return stored[f"model.{name}.weight"].astype(np.float32)

    def normalised(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * weight(name)

    def by_head(x):
        split = x.reshape(TOKENS, -1, head_size).swapaxes(0, 1)
        return split.repeat(heads // len(split), axis=0)

    def rotated(x):
        a, b = np.split(x, 2, axis=-1)
        return np.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)

    x = weight("embed_tokens")[tokens]
    for layer in map("layers.{}".format, range(config["num_hidden_layers"])):
        before = normalised(x, f"{layer}.input_layernorm")
        q, k, v = (before @ weight(f"{layer}.self_attn.{name}_proj").T for name in "qkv")
        scores = rotated(by_head(q)) @ rotated(by_head(k)).swapaxes(1, 2) / head_size**0.5 + future
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        attended = (scores / scores.sum(-1, keepdims=True) @ by_head(v)).swapaxes(0, 1).reshape(TOKENS, -1)
        x = x + attended @ weight(f"{layer}.self_attn.o_proj").T
        between = normalised(x, f"{layer}.post_attention_layernorm")
        gate, up = (between @ weight(f"{layer}.mlp.{name}_proj").T for name in ("gate", "up"))
        hidden = gate * (1 + np.tanh(gate / 2)) / 2 * up
        x = x + hidden @ weight(f"{layer}.mlp.down_proj").T
        yield from (before, q, k, v, attended, between, gate, up, hidden, x)

    # A wrong pass would still give numbers, but it could not predict the text.
    guesses = (normalised(x, "norm") @ weight("embed_tokens").T).argmax(-1)
    assert (guesses[:-1] == tokens[1:]).mean() > 0.2
