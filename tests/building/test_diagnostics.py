import random
from pathlib import Path

from opkiln.building.diagnostics import condense

SDK = [Path("/sdk")]

GCC = """\
In file included from /sdk/all.h:3,
                 from /my ops/a.cpp:1:
/sdk/add.h: In instantiation of 'void Add(T) [with T = bool]':
/sdk/outer.h:4:9:   required from 'void Outer(T) [with T = bool]'
/my ops/a.cpp:7:10:   required from here
/sdk/add.h:20:5: error: static assertion failed: Add takes numbers
   20 |     static_assert(kIsNumber<T>, "Add takes numbers");
      |     ^~~~~~~~~~~~~
"""
CLANG = """\
In file included from /my ops/a.cpp:1:
/sdk/add.h:20:5: error: static assertion failed: Add takes numbers
    static_assert(kIsNumber<T>, "Add takes numbers");
    ^
/sdk/outer.h:4:9: note: in instantiation of function template specialization 'Add<bool>' requested here
/my ops/a.cpp:7:10: note: in instantiation of function template specialization 'Outer<bool>' requested here
    Outer(true);
    ^
1 error generated.
"""
MOVED = "/my ops/a.cpp:7:10: error: static assertion failed: Add takes numbers\n{}/sdk/add.h:20: note: found here"


def test_an_error_in_the_sdk_moves_to_its_caller():
    assert condense(GCC, SDK) == MOVED.format("")
    assert condense(CLANG, SDK) == MOVED.format("    Outer(true);\n    ^\n")


def test_only_the_first_errors_are_shown():
    errors = [f"/a.cpp:{line}:1: error: wrong\n    {line} | code" for line in range(1, 6)]
    output = "\n/a.cpp:9:1: note: candidate\n".join(errors)
    assert condense(output, SDK) == "\n".join([*errors[:3], "and 2 more; -v shows all of the compiler's output"])


def test_other_output_is_kept():
    output = "/usr/bin/ld: a.o: undefined reference to `Missing()'\ncollect2: error: ld returned 1 exit status"
    assert condense(output, SDK) == output


def test_shuffled_and_cut_output_keeps_its_error():
    generator = random.Random(0)
    lines = (GCC + CLANG).splitlines()
    for _ in range(500):
        noise = [line[: generator.randrange(120)] for line in generator.choices(lines, k=2)]
        output = generator.sample([*noise, "/sdk/add.h:1:1: error: the cause"], k=3)
        assert "error: the cause" in condense("\n".join(output), SDK)
