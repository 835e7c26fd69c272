"""Times one call of each family of vector instructions, on few elements and on many, beside NumPy.

.venv/bin/python benchmarks/instruction_families.py [--no-check] [WORD...]
"""

import argparse
from functools import partial

import numpy as np
from timing import BUILD, REPOSITORY, best_seconds, machine

from opkiln.building import build_kernels
from opkiln.codegen import render, write_if_changed
from opkiln.runtime import KernelLibrary
from opkiln.soc import resolve

FEW, MANY = 64, 4096
CALLS = 200


def softmax(x):
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


# Each statement works on `n` elements, as `rows` of 64. NumPy gets the same float32 rows.
FAMILIES = {
    "DataCopy in": ("DataCopy(z, in, n)", np.copy),
    "DataCopy out": ("DataCopy(out, x, n)", np.copy),
    "DataCopyPad, rows of 63": (
        "DataCopyPad(z, in, {uint16_t(rows), 252, 4, 0, 0}, DataCopyPadExtParams<float>{true, 0, 1, 0})",
        lambda x: x[:, :63].copy(),
    ),
    "DataCopy in, rows of 32": (
        "DataCopy(z, in, DataCopyParams(2 * rows, 4, 4, 0))",
        lambda x: x.reshape(-1, 32)[::-1].copy(),
    ),
    "DataCopy out, rows of 32": (
        "DataCopy(out, x, DataCopyParams(2 * rows, 4, 0, 4))",
        lambda x: x.reshape(-1, 32)[::-1].copy(),
    ),
    "DataCopyPad out, rows of 63": ("DataCopyPad(out, x, {uint16_t(rows), 252, 0, 0, 0})", lambda x: x[:, :63].copy()),
    "Duplicate": ("Duplicate(z, 1.0f, n)", np.ones_like),
    "Add": ("Add(z, x, y, n)", lambda x: x + x),
    "Add, float16": ("Add(hz, hx, hx, n)", lambda x: x + x),
    "Add, masked and strided": ("Add(z, x, y, 40, rows, {1, 1, 1, 8, 8, 8})", lambda x: x[:, :40] + x[:, :40]),
    "Add, masked, in place": ("Add(z, z, y, 40, rows, {1, 1, 1, 8, 8, 8})", lambda x: x[:, :40] + x[:, :40]),
    "Add, masked, float16": (
        "Add(hz, hx, hx, 100, (rows + 1) / 2, {1, 1, 1, 8, 8, 8})",
        lambda x: x[:, :50] + x[:, :50],
    ),
    "Add, every other lane": (
        "uint64_t mask[] = {0x5555555555555555, 0}; Add(z, x, y, mask, rows, {1, 1, 1, 8, 8, 8})",
        lambda x: x[:, ::2] + x[:, ::2],
    ),
    "Add, every other block": (
        "Add(z, x, y, 64, rows, {2, 2, 2, 16, 16, 16})",
        lambda x: x.reshape(-1, 8)[::-1] + x.reshape(-1, 8)[::-1],
    ),
    "Add, a row to each row": ("Add(z, x, y, 64, rows, {1, 1, 1, 8, 8, 0})", lambda x: x + x[0]),
    "Add, a block to each row, in place": ("Add(z, z, y, 64, rows, {1, 1, 0, 8, 8, 1})", lambda x: x + x[:, :1]),
    "Add, a running total": ("Add(z, x, z, 64, rows, {1, 1, 1, 0, 8, 0})", lambda x: x.sum(0)),
    "Div": ("Div(z, x, y, n)", lambda x: x / x),
    "Exp": ("Exp(z, x, n)", np.exp),
    "Ln": ("Ln(z, x, n)", np.log),
    "MulAddDst": ("MulAddDst(z, x, y, n)", lambda x: x * x + x),
    "Cast to float16": ("Cast(hz, x, RoundMode::CAST_RINT, n)", lambda x: x.astype(np.float16)),
    "Cast to int64": ("Cast(z.ReinterpretCast<int64_t>(), x, RoundMode::CAST_TRUNC, n)", lambda x: x.astype(np.int64)),
    "Cast to fp8": ("Cast(z.ReinterpretCast<fp8_e4m3fn_t>(), x, RoundMode::CAST_RINT, n)", None),
    "Cast from fp8": ("Cast(z, x.ReinterpretCast<fp8_e4m3fn_t>(), RoundMode::CAST_NONE, n)", None),
    "AddReluCast": ("AddReluCast(hz, x, y, n)", lambda x: np.maximum(x + x, 0).astype(np.float16)),
    "Compare": ("Compare(spare, x, y, CMPMODE::LT, n)", lambda x: np.packbits(x < x)),
    "Select": ("Select(z, bits, x, y, SELMODE::VSEL_TENSOR_TENSOR_MODE, n)", lambda x: np.where(x < 1, x, x)),
    "Gather": ("Gather(z, x, offsets, 0u, n)", lambda x: x.take(np.arange(x.size))),
    "GatherMask": (
        "uint64_t kept; GatherMask(z, x, bits.ReinterpretCast<uint32_t>(), true, n, {1, 1, 8, 0}, kept)",
        lambda x: x[x < 1],
    ),
    "Brcb": ("Brcb(z, x, rows, {1, 8})", lambda x: x[:, :8].repeat(8)),
    "Transpose, 16 by 16": ("for (int i = 0; i < n; i += 256) Transpose(hz[i], hx[i])", lambda x: x.T.copy()),
    "TransDataTo5HD": (
        "LocalTensor<half> to[16], from[16]; for (int i = 0; i < 16; ++i) to[i] = hz[16 * i], from[i] = hx[256 * i]; "
        "TransDataTo5HD(to, from, {false, false, uint8_t((rows + 3) / 4), 16, 1})",
        lambda x: x.reshape(16, -1).T.copy(),
    ),
    "ReduceSum": ("ReduceSum(z, x, spare.ReinterpretCast<float>(), n)", np.sum),
    "ReduceMax, with its index": ("ReduceMax(z, x, spare.ReinterpretCast<float>(), n, true)", np.argmax),
    "WholeReduceSum": ("WholeReduceSum(z, x, 64, rows, 1, 1, 8)", lambda x: x.sum(1)),
    "WholeReduceMax, masked": ("WholeReduceMax(z, x, 40, rows, 1, 1, 8)", lambda x: x[:, :40].argmax(1)),
    "Sort32": ("Sort32(z, x, offsets, n / 32)", lambda x: x.reshape(-1, 32).argsort(kind="stable")),
    "MrgSort": (
        "const uint16_t each = n / 4, lengths[] = {each, each, each, each}; "
        "MrgSort(z, MrgSortSrcList<float>(x, x[n / 2], x[n], x[n + n / 2]), MrgSort4Info(lengths, false, 15, 1))",
        None,
    ),
    "GetValue and SetValue": ("for (int i = 0; i < n; ++i) z.SetValue(i, x.GetValue(i))", None),
    "GetValue and SetValue, global": ("for (int i = 0; i < n; ++i) out.SetValue(i, in.GetValue(i))", None),
    "operator()": ("for (int i = 0; i < n; ++i) z(i) = x(i)", None),
    "Floor": ("Floor(z, x, n)", np.floor),
    "Sigmoid": ("Sigmoid(z, x, n)", lambda x: 1 / (1 + np.exp(-x))),
    "Tanh": ("Tanh(z, x, n)", np.tanh),
    "Tanh, float16": ("Tanh(hz, hx, n)", np.tanh),
    "Sin": ("Sin(z, x, n)", np.sin),
    "Power": ("Power(z, x, y, n)", lambda x: x**x),
    "Gelu": ("Gelu(z, x, n)", lambda x: x / (1 + np.exp(-1.6 * (x + 0.044715 * x * x * x)))),
    "SoftMax": ("SoftMax(z, x, SoftMaxTiling{}, {rows, 64, rows, 64})", softmax),
    "ReduceSum, pattern AR": (
        "const uint32_t shape[] = {rows, 64}; ReduceSum<float, Pattern::Reduce::AR>(z, x, shape, true)",
        lambda x: x.sum(1),
    ),
    "Broadcast": (
        "const uint32_t to[] = {rows, 64}, from[] = {rows, 1}; Broadcast<float, 2, 1>(z, x, to, from)",
        lambda x: x[:, 0].repeat(64),
    ),
    "AscendQuant": (
        "AscendQuant(z.ReinterpretCast<int8_t>(), x, 2.0f, 1.0f, n)",
        lambda x: np.rint(x * 2 + 1).astype(np.int8),
    ),
}


def parse_options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("words", nargs="*", help="only the rows that hold one of these")
    parser.add_argument("--no-check", dest="check", action="store_false")
    return parser.parse_args()


def print_table(families, file, options, soc_name="ascend950"):
    """`file` names the template in simulator/ that declares the operands of the rows' statements."""
    soc, source = resolve(soc_name), BUILD / file
    statements = [statement for statement, _ in families.values()]
    write_if_changed(source, render(REPOSITORY / f"benchmarks/simulator/{file}.j2", most=MANY, statements=statements))
    kernels = KernelLibrary(build_kernels(source, ["families"], soc, BUILD), soc)
    values = np.random.default_rng(0).uniform(0.1, 2, (2 * MANY // FEW, FEW)).astype(np.float32)
    output = np.empty(2 * MANY, np.float32)

    def launch(row, elements, calls):
        job = np.array([row, elements, calls])
        return partial(kernels.launch, "families", values, output, job, threads=1, check=options.check)

    print(f"\n| | ns a call of {FEW} | G elements/s in calls of {MANY:,} | NumPy's |\n|---|--:|--:|--:|")
    for row, (name, (_, reference)) in enumerate(families.items()):
        if options.words and not any(word in name for word in options.words):
            continue
        calls = {"none": launch(row, FEW, 0), "few": launch(row, FEW, CALLS), "many": launch(row, MANY, CALLS)}
        seconds = best_seconds(calls, 5)
        few, many = ((seconds[size] - seconds["none"]) / CALLS for size in ("few", "many"))
        peer = reference and best_seconds({name: partial(reference, values[: MANY // FEW])}, 50)[name]
        print(f"| {name} | {few * 1e9:.0f} | {MANY / many / 1e9:.2f} | {f'{MANY / peer / 1e9:.2f}' if peer else ''} |")


if __name__ == "__main__":
    print(machine())
    print_table(FAMILIES, "families.cpp", parse_options(__doc__))
