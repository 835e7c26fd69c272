"""Starts a two-node Ray cluster, uses it, and writes what happened to seen.json."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import opkiln

X = np.arange(8, dtype=np.int32)


def raise_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    set_interface_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_interface_flags, struct.pack("16sH22x", b"lo", up))


def start_cluster():
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "OPKILN_ACL": "simulator"}
    from ray.cluster_utils import Cluster

    cluster = Cluster(shutdown_at_exit=False)
    for name in ("near", "far"):
        # Each node has a cache of its own, as if it were another machine.
        os.environ["OPKILN_CACHE_DIR"] = str(Path(name).absolute())
        limits = {"num_cpus": 1, "num_gpus": 0, "resources": {name: 1, "NPU": 1}, "object_store_memory": 80 << 20}
        cluster.add_node(node_ip_address="127.0.0.1", include_dashboard=False, **limits)
    os.environ["OPKILN_CACHE_DIR"] = str(Path("driver").absolute())
    del os.environ["OPKILN_ACL"]  # only the workers have devices
    return cluster.address


def pipeline(compute, codec):
    """The graph code that runs both here and on the cluster."""
    x = np.random.default_rng(0).normal(size=(2, 32768)).astype(np.float32)
    with opkiln.Graph() as graph:
        doubled = graph.submit(compute.add, x[0], x[0])
        graph.submit(compute.add, x[0, ::2], x[1, 1::2], out=x[0, 1::2])
        pdf, *stream = graph.submit(codec.hans_encode, doubled, np.zeros(256, np.int32), statistic=True)
        graph.submit(np.negative, doubled, out=doubled)
        graph.submit(codec.hans_decode, *stream, pdf, out=x[1])
    return b"".join(array.tobytes() for array in (x, doubled, pdf, *stream))


def failure_of(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except opkiln.Error as error:
        return [type(error).__name__, type(error.__cause__).__name__, str(error)]
    return None


def use_graphs(address, wheels, modes):
    import ray

    from opkiln import cluster

    seen = {"unconnected": failure_of(cluster.load, wheels["rigs"])}
    ray.init(address=address, log_to_driver=False, logging_level="error")
    compute = cluster.load(wheels["compute"], ray_options={"resources": {"near": 1}})
    codec = cluster.load(wheels["codec"], ray_options={"resources": {"far": 1}})
    here = pipeline(opkiln.load(wheels["compute"]), opkiln.load(wheels["codec"]))
    seen["same bytes"] = pipeline(compute, codec) == here
    seen["libraries"] = {node: sorted({file.name[:3] for file in Path(node).rglob("*.so")}) for node in ("near", "far")}

    seen["on a device"] = cluster.load(wheels["compute"], platform="npu").add(X, X).tolist()

    rig = cluster.load(wheels["rigs"]).rig
    with opkiln.Recording() as recording:
        survivor = recording.submit(rig, X, X[3:4], mode=modes["die_once"], label=str(Path("died").absolute()))
    recording.run()
    seen["retried"] = [Path("died").exists(), survivor.tolist()]

    graph = opkiln.Graph()
    graph.submit(rig, X, mode=modes["trap"])
    seen["trap"] = failure_of(graph.wait)
    seen["read-only"] = failure_of(rig.using(check=False), X, out=np.frombuffer(bytes(32), np.int32))
    graph.submit(rig, X, mode=modes["hang"], label=str(Path("hangs").absolute()))
    while not Path("hangs").exists():
        time.sleep(0.01)
    graph.cancel()
    ray.shutdown()
    return seen


def main():
    raise_loopback()
    address, wheels = start_cluster(), json.loads(sys.argv[1])
    seen = use_graphs(address, wheels, json.loads(sys.argv[2]))
    for platform in ("sim", "npu"):
        command = [sys.executable, "-m", "opkiln", "validate", "--soc=ascend950", f"--ray={address}"]
        command += [f"--platform={platform}", f"--report={platform}", "--package", wheels["compute"]]
        run = subprocess.run(command, capture_output=True, text=True)
        report = Path(platform, "validation.json")
        seen[platform] = [run.returncode, run.stdout + run.stderr, report.exists() and json.loads(report.read_text())]
    Path("seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main()
