import random
import re
from pathlib import Path

import msgspec
import pytest

from opkiln.errors import UsageError
from opkiln.soc import resolve

SAMPLE = Path(__file__).with_name("platform.ini")
TEXT = SAMPLE.read_text()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "我的 part.ini"


def test_the_file_gives_every_figure():
    assert resolve(str(SAMPLE)) == msgspec.structs.replace(
        resolve("ascend950"),
        part="Ascend950PR_small",
        aic_cores=3,
        aiv_cores=6,
        ai_cpus=2,
        memory_bytes=8 << 30,
        l2_bytes=0,
        clock_mhz=1200,
        ub_bytes=131072,
        l1_bytes=262144,
        l0a_bytes=32768,
        l0b_bytes=16384,
        l0c_bytes=65536,
        bias_table_bytes=1024,
        fixpipe_bytes=2048,
        ddr_rate=9,
        l2_rate=50,
    )


SAVED = {
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "gbk_comment": ("# 平台配置\n" + TEXT).encode("gbk"),
    "inline_comment": TEXT.replace("=6\n", "=6  ; 向量核\n").encode(),
    "indented": TEXT.replace("\nub_size", "\n\t ub_size").encode(),
    "spaced": TEXT.replace("=", " = ").encode(),
    "quoted": re.sub("=(.*)", r'="\1"', TEXT).encode(),
    "section_case": TEXT.replace("SoCInfo", "SocInfo").encode(),
    "no_arch": TEXT.replace("NpuArch=3510", "").encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them(file, how):
    file.write_bytes(SAVED[how])
    assert resolve(file) == resolve(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("=3510", "=3501", ": unknown architecture NpuArch=3501; did you mean 3510? "),
        ("=3510", "=2201", ": NpuArch is 2201, but the family Ascend950 has 3510"),
        ("=Ascend950\n", "=Ascend95\n", ": unknown family Short_SoC_version=Ascend95; did you mean Ascend950? "),
        ("_small", '" -D', ": [version] SoC_version is 'Ascend950PR\" -D'; needed up to 64 letters, digits, "),
        ("ub_size=131072", "", ": [AICoreSpec] ub_size is missing or blank; a platform file needs it"),
        ("=131072", "=128K", ": [AICoreSpec] ub_size is '128K'; needed a whole number from 0 to 67108864"),
        ("cnt=6", "cnt=-6", ": [SoCInfo] vector_core_cnt is '-6'; needed a whole number from 0 to 1024"),
        ("cnt=6", "cnt=1025", ": [SoCInfo] vector_core_cnt is '1025'; needed a whole number from 0 to 1024"),
        ("cnt=6", "cnt=0", ": [SoCInfo] vector_core_cnt is 0; Ascend950 needs at least 1"),
        ("cnt=6", "cnt=6\nvector_core_cnt=8", ":11: [SoCInfo] vector_core_cnt is given twice"),
        ("[AICoreSpec]", "[SoCInfo]", ":15: [SoCInfo] is given twice"),
        ("cube_freq=", "cube_freq ", ":16: found 'cube_freq 1200'; needed a [section], or key=value inside one"),
        ("[version]\n", "", ":2: found 'SoC_version=Ascend950PR_small'; needed a [section], or key=value inside one"),
        pytest.param("#", "\0", ": the file is not UTF-8 text (it holds NUL bytes, as UTF-16 does); save it", id="nul"),
        pytest.param("#", "#" * (1 << 20), ": a platform file may have at most 1048576 bytes", id="huge"),
    ],
)
def test_bad_files_are_refused(file, old, new, message):
    file.write_text(TEXT.replace(old, new, 1))
    with pytest.raises(UsageError) as error:
        resolve(file)
    assert str(error.value).startswith(f"{file}{message}")


def test_a_missing_file_is_named():
    with pytest.raises(UsageError, match=r"^absent\.ini: cannot read the platform file: No such file or directory$"):
        resolve("absent.ini")


def test_damaged_files_are_read_or_refused(file):
    generator = random.Random(0)
    outcomes = set()
    for _ in range(400):
        data = bytearray(TEXT.encode())
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(data))
            noise = generator.choices(b"[]=#;%\n\r 09x\xff", k=generator.randrange(4))
            data[start : start + generator.randrange(6)] = noise
        file.write_bytes(data)
        try:
            outcomes.add(resolve(file).family)
        except UsageError:
            outcomes.add("refused")
    assert outcomes == {"Ascend950", "refused"}


def test_a_line_of_blanks_up_to_the_limit_is_refused(file):
    file.write_text("[version]\na" + " " * 1_000_000 + "b\n")
    with pytest.raises(UsageError, match="2: found 'a b'; needed a "):
        resolve(file)
