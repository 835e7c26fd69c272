"""`opkiln new --from`: msopgen's JSON description."""

import json
import random
import re
from pathlib import Path

import msgspec
import pytest

from opkiln import UsageError
from opkiln.definition import read_definition
from opkiln.scaffold.msopgen import MAX_FILE_BYTES, read_description
from opkiln.scaffold.writing import folder_files

EVERYTHING = Path(__file__).with_name("everything.json")
TEXT = EVERYTHING.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def job(tree, run_opkiln):
    root = tree("described")
    assert run_opkiln("new", "--from", EVERYTHING, cwd=root).returncode == 0
    return root, run_opkiln("--soc=ascend950", cwd=root)


def test_the_compiled_op_def_is_the_description(job):
    (file,) = job[0].glob("build/ascend950/mix_all-*/definition.json")
    definition = read_definition(file)
    floats, state = ("float16", "float32", "bfloat16"), ("state", "required", ("int64",) * 3, (2, 2, 2))
    assert [msgspec.structs.astuple(tensor)[:4] for tensor in (*definition.inputs, *definition.outputs)] == [
        ("in", "required", floats, (2, 2, 2)),
        ("workspace", "optional", ("int8",) * 3, (0, 1, 29)),
        state,
        ("y", "required", floats, (2, 2, 2)),
        state,
        ("NULL", "optional", ("bool",) * 3, (2, 2, 2)),
    ]
    assert list(map(msgspec.structs.astuple, definition.attrs)) == [
        ("axis", "int", True, None),
        ("pads", "list_int", True, None),
        ("lambda", "float", False, pytest.approx(1e-5)),
        ("new", "bool", False, True),
        ("mode", "string", False, '均值 "); ??/\n{{ x }} */'),
        ("flags", "list_bool", False, [True, False]),
        ("scales", "list_float", False, [1.0, 0.5]),
        ("none", "list_int", False, []),
        ("groups", "list_list_int", False, [[3], [-4, 5]]),
    ]


def test_it_builds_and_its_kernel_tests_say_what_is_missing(job):
    root, done = job
    assert (done.returncode, list(root.glob("dist/*"))) == (1, [])
    tests = json.loads((root / "build/tests/results.json").read_text())["tests"]
    for name, combinations in (("mix_all", 3), ("split_list", 2), ("make_ones", 2)):
        own = [test for test in tests if test["operator"] == name]
        assert {test["status"] for test in own if test["stage"] == "host"} == {"passed"}, done.stdout
        messages = [test["message"] for test in own if test["stage"] == "kernel" and test["status"] == "failed"]
        assert [f"the kernel of {name} is not written yet" in message for message in messages] == [True] * combinations


WRITTEN = {
    "split_list": (
        "AscendC::ListTensorDesc xs(xs_in), ys(ys_out);"
        "for (int t : {0, 1}) ys.GetDataPtr<DTYPE_XS>(t)[i] = xs.GetDataPtr<DTYPE_XS>(1 - t)[i];",
        "inputs[0][::-1]",
    ),
    "mix_all": (
        "((DTYPE_Y*)y_out)[i] = ((DTYPE_Y*)in_in)[i]; ((int64_t*)state_out)[i] += data.new_attr; NULL_out[i] = 0;",
        'inputs[0], inputs[2] + attrs["new"], None',
    ),
    "make_ones": ("((DTYPE_OUT*)out_out)[i] = 1;", "[1]"),
}


def test_once_written_it_passes(job, run_opkiln):
    """This also sweeps lists of tensors, an output in place, and outputs whose dtype the inputs do not decide."""
    root = job[0]

    def run():
        return run_opkiln("-u", "--opkernel", "--soc=ascend950", cwd=root).stdout

    for name, (statements, _) in WRITTEN.items():
        kernel = root / name / f"op_kernel/{name}.cpp"
        head = kernel.read_text().partition("    AscendC::printf")[0]
        loop = f"for (int64_t i = 0; i < data.elements; ++i) {{ {statements} }}"
        kernel.write_text(f'#include "kernel_operator_list_tensor_intf.h"\n{head}{loop}}}')
    output = run()
    assert [f"the NumPy reference of {name} is not written yet" in output for name in WRITTEN] == [True] * 3, output
    for name, (_, reference) in WRITTEN.items():
        test = root / name / f"tests/test_{name}.py"
        text = test.read_text().replace("ATTRS)", "ATTRS, longest=99)", 1)
        test.write_text(text.replace("    raise NotImpl", f"    return {reference}  # NotImpl"))
    assert re.findall("kernel tests: (.*)", output := run()) == ["2 passed", "3 passed", "2 passed"], output


def read(tmp_path, content, warnings=None):
    file = tmp_path / "op.json"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_description(file, [].append if warnings is None else warnings.append)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        json.dumps(json.loads(TEXT)),
        TEXT.replace('"fp16"', '"DT_FLOAT16"').replace('"dynamic"', '"DYNAMIC"').replace("[1, 0.5]", '"[1, 0.5]"'),
    ],
    ids=["bom", "utf-16", "crlf", "escaped", "spellings"],
)
def test_other_ways_to_save_it(tmp_path, content):
    assert read(tmp_path, content) == read(tmp_path, TEXT)


def test_other_keys_are_ignored_aloud(tmp_path):
    warnings = []
    assert read(tmp_path, TEXT.replace('"language"', '"说明"'), warnings) == read(tmp_path, TEXT)
    assert warnings == [f"{tmp_path / 'op.json'}: the key '说明' is ignored"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"MixAll",', '"MixAll"，', "line 3, column 23, at '，', is not JSON: Expecting ',' delimiter"),  # noqa: RUF001
        ('"MixAll"', '"Mix All"', "'Mix All' cannot name an operator"),
        ('"MakeOnes"', '"MixAll"', "the operator 'mix_all' is given twice"),
        ('"language"', '"op"', "the key 'op' is given twice"),
        ('"param_type": "dynamic"', '"paramType": "dynamic"', "unknown key 'paramType'; did you mean param_type"),
        ('"dynamic"', '"many"', "xs has the param_type 'many'; it needs required or optional or dynamic"),
        ('"name": "xs", ', "", "Object missing required field `name` - at `$[1].input_desc[0]`"),
        ('"xs"', '"x\\"); system(\\""', "cannot name a tensor or attribute of SplitList"),
        ('"xs"', '"YS"', "the tensor 'ys' is given twice"),
        ('"NULL"', '"y"', "the output 'y' is given twice"),
        ('"NULL"', '"in"', "the output in is written in place, so it must be described as that input is"),
        ('"pads"', '"axis"', "the attribute 'axis' is given twice"),
        ('"pads"', '"out"', "out cannot name an attribute, because calls from Python use that keyword"),
        ('"bf16"', '"qint8"', "in has the unsupported type 'qint8'; did you mean"),
        ('"NHWC"', '"NWHC2"', "workspace has the unsupported format 'nwhc2'"),
        (', "bf16"', "", "in has 2 types; it needs 1, or 3 as the longest list has"),
        ('"listFloat"', '"tensor"', "scales has the unsupported type 'tensor'; the types are bool, int, float,"),
        ("1e-05", "1e39", "the default_value of lambda is '1e+39', which its type float cannot hold"),
        ("1e-05", "NaN", "the default_value of lambda is 'NaN'"),
        ("[1, 2]", "[1.5]", "the default_value of pads is '[1.5]', which its type list_int cannot hold"),
        ("[1, 2]", f"[{2**63}]", "which its type list_int cannot hold"),
        ("均值", "\\u0000", "which its type string cannot hold"),
        ("均值", "\\ud800", "which its type string cannot hold"),
        ("1e-05", "[" * 100_000, "deep; the limit is 16"),
        ("1e-05", '"' + "[" * 100_000 + '"', "which its type float cannot hold"),
        ("1e-05", " " * MAX_FILE_BYTES, "the file has more than the limit of 262144 bytes"),
        (TEXT, "[]", "Expected `array` of length >= 1"),
        (TEXT, "", "line 1, column 1, at '', is not JSON"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(tmp_path, old, new, words):
    with pytest.raises(UsageError) as caught:
        read(tmp_path, TEXT.replace(old, new))
    assert str(caught.value).startswith(f"{tmp_path / 'op.json'}: ")
    assert words in str(caught.value)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(UsageError, match="line 20 is not UTF-8 text; save the file as UTF-8"):
        read(tmp_path, TEXT.encode("gbk"))


def test_a_name_picks_one_operator(opkiln, tmp_path):
    assert opkiln("new", "lists/SplitList", "--from", EVERYTHING).startswith(
        "Created lists/split_list\nREADME.md lists"
    )
    assert [path.name for path in tmp_path.glob("*/*")] == ["split_list"]
    assert opkiln("new", "other", "--from", EVERYTHING).endswith("it describes MixAll, SplitList, MakeOnes")
    assert "--template does not go with --from" in opkiln("new", "--template=cube", "--from", EVERYTHING)


def test_damaged_files_are_read_or_refused(tmp_path):
    rng, outcomes = random.Random(0), set()
    pieces = TEXT.split('"')
    scraps = [*pieces, "\\ud800", "\\", '": null, "', '": 1, "', '": [[]], "', '": {}, "', "9" * 5000]
    for _ in range(250):
        damaged = pieces.copy()
        damaged[rng.randrange(len(pieces))] = rng.choice(scraps)
        try:
            for blueprint in read(tmp_path, '"'.join(damaged)):
                files = folder_files(blueprint._replace(socs=("ascend950",)))
                compile(files[f"tests/test_{blueprint.name}.py"], "test", "exec")
            outcomes.add("read")
        except UsageError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
