import random

import pytest

from opkiln.testing.gtest_filter import gtest_name, matches

NAMES = ["Foo.a", "Foo.ab", "FooBar.a/1", "Bar.[x]"]


@pytest.mark.parametrize(
    ("gtest_filter", "selected"),
    [
        (None, NAMES),
        ("*", NAMES),
        ("-", NAMES),
        ("", []),
        ("Foo", []),
        ("foo.*", []),
        ("Foo.*", ["Foo.a", "Foo.ab"]),
        ("Foo.?", ["Foo.a"]),
        ("Foo.a:*/1", ["Foo.a", "FooBar.a/1"]),
        (":Foo.a:", ["Foo.a"]),
        ("-Foo.*", ["FooBar.a/1", "Bar.[x]"]),
        ("Foo*-*.ab:*/1", ["Foo.a"]),
        ("Foo.*:-Foo.a", ["Foo.ab"]),
        ("*-Foo.a-Foo.ab", NAMES),
        ("Bar.[x]", ["Bar.[x]"]),
        ("Foo.[a]", []),
    ],
)
def test_selection(gtest_filter, selected):
    assert [name for name in NAMES if matches(gtest_filter, name)] == selected


def glob(pattern, text):
    if not pattern:
        return not text
    if pattern[0] == "*":
        return any(glob(pattern[1:], text[skip:]) for skip in range(len(text) + 1))
    return bool(text) and pattern[0] in ("?", text[0]) and glob(pattern[1:], text[1:])


def test_random_patterns_agree_with_a_plain_matcher():
    rng = random.Random(1)
    hits = 0
    for _ in range(5000):
        pattern = "".join(rng.choices("a.[]!\\**?", k=rng.randint(1, 4)))
        name = "".join(rng.choices("a.[]!\\", k=rng.randint(1, 3)))
        assert matches(pattern, name) == glob(pattern, name), (pattern, name)
        hits += matches(pattern, name)
    assert hits > 100


def test_a_name_can_be_pasted_as_a_filter():
    name = gtest_name("AddTest", "test_sums", "float16-a:b*?")
    assert name == "AddTest.sums/float16_a_b__"
    assert matches(name, name)
