"""Compresses each activation of a forward pass while the next is computed, then restores and checks them all.

opkiln --pkg --soc ascend950 --ops hans_encode,hans_decode --vendor_name codec
opkiln --pkg --soc ascend950 --ops add --vendor_name compute
python activation_offload.py dist/codec_*.whl dist/compute_*.whl HuggingFaceTB/SmolLM2-135M-Instruct --trace run.json

The pass is a residual stream: each layer adds one of the model's weight matrices to the activation before it.
"""

import argparse
import hashlib
from itertools import islice

import numpy as np

import opkiln
from opkiln.validation.inputs import find_tensors

HEADER_WORDS = 128
PAYLOAD_SIZE_WORDS = slice(8, 64)


def read_layers(source, count, elements):
    large = (tensor for tensor in find_tensors(source) if len(tensor.shape) == 2 and np.prod(tensor.shape) >= elements)
    layers = [tensor.read().ravel()[:elements].astype(np.float32) for tensor in islice(large, count)]
    if len(layers) < count:
        raise SystemExit(f"{source} has {len(layers)} matrices of at least {elements} elements; {count} are needed")
    return layers


def offload(store, layer, pdf, mantissa, fixed, var):
    """Keeps only the bytes that the stream uses. The buffers themselves go back to the ring."""
    header = fixed.view(np.uint8)[: 4 * HEADER_WORDS].view(np.int32)
    used = header.nbytes + int(header[PAYLOAD_SIZE_WORDS].sum())
    store[layer] = mantissa.copy(), fixed[: used // fixed.itemsize].copy(), var.copy(), pdf.copy()


def fingerprint(digests, layer, activation):
    digests[layer] = hashlib.sha256(activation).hexdigest()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("codec", help="a wheel with hans_encode and hans_decode")
    parser.add_argument("compute", help="a wheel with add")
    parser.add_argument("model", help="a .safetensors file, a folder or a Hugging Face model")
    parser.add_argument("--layers", type=int, default=8)
    parser.add_argument("--elements", type=int, default=1 << 18)
    parser.add_argument("--trace", help="where to write a Perfetto trace")
    options = parser.parse_args()
    # The encoder takes at most 56 cores, so on a chip of 64 the pass always fits beside it.
    codec, compute = opkiln.load(options.codec), opkiln.load(options.compute, aiv_cores=8)
    activation, *weights = read_layers(options.model, options.layers + 1, options.elements)
    store, before, after = {}, {}, {}

    with opkiln.Graph(trace=True) as graph:
        for layer, weight in enumerate(weights):
            with graph.scope():
                activation = graph.submit(compute.add, activation, weight)
                pdf = np.zeros(256, np.int32)
                stream = graph.submit(codec.hans_encode, activation, pdf, statistic=True, reshuff=True)
                graph.submit(offload, store, layer, *stream)
                graph.submit(fingerprint, before, layer, activation)
        graph.wait()  # the streams' sizes decide the shapes of what follows
        for layer in reversed(range(len(weights))):
            restored = graph.submit(codec.hans_decode, *store[layer], out=np.empty_like(activation), reshuff=True)
            graph.submit(fingerprint, after, layer, restored)

    if options.trace:
        graph.write_trace(options.trace)
    if wrong := [layer for layer in before if after[layer] != before[layer]]:
        raise SystemExit(f"these layers were not restored exactly: {wrong}")
    stored = sum(part.nbytes for stream in store.values() for part in stream)
    share = stored / (len(weights) * activation.nbytes)
    print(f"{len(after)} activations were restored exactly on the simulator, from {share:.1%} of their bytes")


if __name__ == "__main__":
    main()
