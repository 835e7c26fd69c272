"""`opkiln capacity`."""

import json
import re
import shlex

import pytest

ENCODE = "hans_encode --soc ascend950 --dtype bfloat16"


@pytest.fixture
def capacity(monkeypatch, run_main, repository):
    def call(arguments):
        monkeypatch.chdir(repository)
        status, printed = run_main("capacity", *shlex.split(arguments))
        return status, "".join(printed)

    return call


def test_the_documented_call_prints_what_is_documented(capacity, repository):
    page = (repository / "docs/capacity-rules.md").read_text()
    arguments, output = re.search(r"\$ opkiln capacity (.*?)\n(.*?)```", page, re.DOTALL).groups()
    assert capacity(arguments) == (0, output)


@pytest.mark.parametrize(
    ("soc", "bound", "smallest_var"), [("ascend950", 2673152, 1507328), ("Ascend910B", 2535936, 1487360)]
)
def test_values_of_hans_encode(capacity, soc, bound, smallest_var):
    call = f"hans_encode --soc {soc} --shape 2048x1024 --dtype float32 --bytes fixed=1MiB --aiv-cores 48 --json"
    status, output = capacity(call)
    report = json.loads(output)
    assert [report["values"][name] for name in ("C", "V", "bound", "smallest_var")] == [48, 45696, bound, smallest_var]
    assert report["outputs"]["var"] == {"shape": [1507328 // 4], "bytes": 1507328, "default": True}
    assert (status, report["refusal"], report["not_given"]) == (0, None, ["pdf"])


def test_a_refused_call_still_shows_what_is_needed(capacity):
    status, output = capacity(f"{ENCODE} --shape 65536 --bytes fixed=1024 --attr reshuff=true")
    assert status == 1
    assert re.search(r"bound +84992 ", output)
    assert output.endswith("Refused: fixed has 1024 bytes; with reshuff it needs at least 84992\n")


def test_a_call_with_everything_given_is_plainly_accepted(capacity):
    status, output = capacity(f"{ENCODE} --shape 65536 --shape pdf=1,256 --dtype pdf=int32 --all")
    assert (status, output.splitlines()[-1]) == (0, "Accepted")
    assert re.search(r"last_slot +42240\n", output)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give --shape or --bytes; the tensors of hans_encode are input_tensor, pdf, mantissa, fixed, var"),
        ("--shape 4,-1", "--shape is '4,-1'; it needs 1 to 8 whole numbers, such as 4096,1024"),
        ("--shape 1 --shape 2", "--shape is given twice for input_tensor"),
        ("--bytes 512", "--bytes is '512'; it needs the form NAME=VALUE"),
        ("--bytes fixd=512", "--bytes names 'fixd', which the rules do not know; did you mean fixed?"),
        ("--bytes fixed=513", "--bytes gives fixed 513 bytes; it needs a multiple of 2, its element size"),
        ("--bytes fixed=1MB", "--bytes gives fixed '1MB'; it needs a size such as 4096, 64KiB or 16MiB"),
        ("--bytes fixed=2 --shape fixed=1", "fixed has both --shape and --bytes; give one"),
        ("--shape 1 --attr reshuff=1", "--attr gives reshuff '1'; it needs true or false"),
        ("--shape 1 --dtype var=bfloat", "unknown dtype 'bfloat'; did you mean bfloat16 or float64 or float32?"),
    ],
)
def test_wrong_call(capacity, arguments, message):
    assert capacity(f"{ENCODE} {arguments}") == (2, f"error: {message}\n")


def test_no_dtype(capacity):
    expected = "error: the dtype of input_tensor is not known; give --dtype\n"
    assert capacity("hans_encode --soc ascend950 --shape 64") == (2, expected)


def test_unsupported_soc(capacity):
    expected = "error: hans_encode does not support ascend310p; its OpDef names ascend910b, ascend910_93, ascend950\n"
    assert capacity("hans_encode --soc ascend310p --shape 64") == (2, expected)
