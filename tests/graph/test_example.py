"""docs/examples/activation_offload.py, as the manual runs it."""

import json
import re
import subprocess
import sys
from collections import Counter

import numpy as np
from safetensors.numpy import save_file


def test_activations_come_back_exactly_from_fewer_bytes(wheels, repository, tmp_path):
    weights = np.random.default_rng(0).normal(size=(4, 256, 1024)).astype(np.float32)
    save_file({f"layer{index}": matrix for index, matrix in enumerate(weights)}, tmp_path / "model.safetensors")
    command = [sys.executable, repository / "docs/examples/activation_offload.py", wheels["codec"], wheels["compute"]]
    command += [tmp_path / "model.safetensors", "--layers=3", "--trace", tmp_path / "trace.json"]
    said = subprocess.check_output(command, text=True)
    share = re.fullmatch(r"3 activations were restored exactly on the simulator, from (.*)% of their bytes\n", said)
    assert 50 < float(share[1]) < 100
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tasks = {event["args"]["task"]: event for event in events if event["ph"] == "X"}
    names = Counter(event["name"] for event in tasks.values())
    assert names == {"add": 3, "hans_encode": 3, "offload": 3, "hans_decode": 3, "fingerprint": 6}
    assert sum(event["name"] == "add" for event in events) == 3 * (1 + 8)  # a worker, and only a part of the chip
    assert (tasks[4]["name"], tasks[4]["args"]["after"]) == ("add", [0])  # and not the encoder
