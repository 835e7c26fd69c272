"""PyTorch tensors in direct calls, and operators under torch.ops."""

import numpy as np
import pytest
import torch

import opkiln
import opkiln.torch
from opkiln.packaging import write_wheel
from opkiln.runtime import open_operators
from opkiln.runtime.specs import numpy_dtype
from opkiln.soc import resolve


@pytest.fixture(scope="module")
def package(build_ops):
    return open_operators(build_ops(["add", "hans_encode", "hans_decode"]), "ascend950")


@pytest.fixture(scope="module")
def acme(package):
    return opkiln.torch.register(package, "acme")


@pytest.fixture(scope="module")
def probes(ops):
    return opkiln.torch.register(ops, "probes")


def weights(dtype, count=32768):
    return torch.randn(count, generator=torch.Generator().manual_seed(1)).to(dtype)


def counts(tensor):
    top_bytes = tensor.view(torch.uint8)[tensor.itemsize - 1 :: tensor.itemsize]
    return torch.bincount(top_bytes, minlength=256).int()


def test_the_namespace_is_the_vendors(build_ops, repository, tmp_path):
    wheel = write_wheel(build_ops(["add"]), resolve("ascend950"), "vendor_1", tmp_path, repository)
    for _ in range(2):
        assert opkiln.torch.register(opkiln.load(wheel)) is torch.ops.vendor_1
        assert torch.ops.vendor_1.add(torch.ones(2), torch.ones(2)).tolist() == [2, 2]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int32])
@pytest.mark.parametrize("shape", [(), (3, 5)])
def test_add(acme, dtype, shape):
    x = (100 * weights(torch.float32, 15)).to(dtype)[: int(np.prod(shape))].reshape(shape).t()
    torch.testing.assert_close(acme.add(x, x), x + x, rtol=0, atol=0)


def test_a_direct_call_writes_into_torch_memory(package):
    x, z = weights(torch.float16, 100), torch.empty(100, dtype=torch.float16)
    assert package.add(x, x, out=z) is z
    assert torch.equal(z, x + x)


def test_bfloat16_is_not_copied_on_the_way_in_or_out(probes, last_launch):
    x = torch.ones(64, dtype=torch.bfloat16)
    y, (copy,), spare = probes.probe(x, None, [x + 1], count=1)
    addresses = {name: buffer["address"] for name, buffer in last_launch()["buffers"].items()}
    assert (addresses["x"], addresses["y"]) == (x.data_ptr(), y.data_ptr())
    assert (y.dtype, copy.dtype, spare) == (torch.bfloat16, torch.bfloat16, None)


def test_schemas(acme, probes):
    assert str(acme.hans_encode.default._schema) == (
        "acme::hans_encode(Tensor input_tensor, Tensor(a0!) pdf, *, bool? statistic=None, bool? reshuff=None)"
        " -> (Tensor, Tensor, Tensor)"
    )
    assert str(probes.probe.default._schema) == (
        "probes::probe(Tensor x, Tensor? bias, Tensor[] extras, Tensor? limits=None, *, int count, bool? widen=None, "
        "float? scale=None, str? name=None, bool[]? flags=None, int[]? axes=None, float[]? weights=None, "
        "int[][]? pads=None, int? workspace=None) -> (Tensor, Tensor[], Tensor?)"
    )


def test_fake_kernels_run_only_host_code(probes, capsys):
    x = torch.empty(2**20, 2**10, dtype=torch.bfloat16, device="meta")
    with torch._subclasses.FakeTensorMode():
        fake = torch.empty(x.shape, dtype=x.dtype)
        y, copies, spare = probes.probe(fake, fake, [fake, fake], count=1, widen=True, pads=[[1], []], flags=[False])
    assert (y.shape, y.dtype, [copy.dtype for copy in copies], spare) == (x.shape, torch.float32, [x.dtype] * 2, None)
    assert probes.probe(x, None, [x], count=1)[0].is_meta
    assert capsys.readouterr().out == ""


def test_a_compiled_round_trip_is_one_graph_and_keeps_its_mutation(acme):
    @torch.compile(backend="aot_eager", fullgraph=True, dynamic=True)
    def round_trip(x, pdf):
        mantissa, fixed, var = acme.hans_encode(x, pdf, statistic=True)
        return acme.hans_decode(mantissa, fixed, var, pdf).neg()

    for count in (32768, 32768 + 64):
        x, pdf = weights(torch.bfloat16, count), torch.zeros(256, dtype=torch.int32)
        assert torch.equal(round_trip(x, pdf), -x)
        assert torch.equal(pdf, counts(x))


def test_pytorchs_own_checks(acme):
    tests = ("test_schema", "test_faketensor", "test_autograd_registration")
    x = weights(torch.float32, 10).requires_grad_()
    assert set(torch.library.opcheck(acme.add, (x, x), test_utils=tests).values()) == {"SUCCESS"}
    with pytest.raises(RuntimeError, match="no autograd formula was registered"):
        acme.add(x, x).sum().backward()


def test_errors(acme, package):
    with pytest.raises(opkiln.ArgumentError, match="float64"):
        acme.add(*torch.ones(2, 3, dtype=torch.float64))
    with pytest.raises(opkiln.UsageError, match="not from a wheel, so it has no vendor name; give a namespace"):
        opkiln.torch.register(package)
    for namespace in ("aten", "a::b"):
        with pytest.raises(opkiln.UsageError, match=f"the namespace is '{namespace}', but it must be an identifier"):
            opkiln.torch.register(package, namespace)


def test_host_code_that_reads_values_runs_but_has_no_fake(probes, capsys):
    x, limits = torch.ones(4), torch.tensor([3])
    assert probes.probe(x, None, [x], limits, count=1)[0].shape == (4,)
    with pytest.raises(opkiln.ArgumentError, match="limits"):
        probes.probe(x.to("meta"), None, [x.to("meta")], limits.to("meta"), count=1)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2", "bfloat16", "bool", "uint16", "complex64"])
def test_results_keep_their_dtype_and_memory(name):
    array = np.array([0, 1, 2], numpy_dtype(name))
    tensor = opkiln.torch._shared_tensor(array)
    assert (tensor.dtype, tensor.data_ptr()) == (getattr(torch, name), array.ctypes.data)
    assert tensor.tolist() == array.tolist()
