"""GoogleTest's names for tests, and its `--gtest_filter` patterns."""

import re
from fnmatch import fnmatchcase


def gtest_name(suite: str, function: str, parameters: str | None = None) -> str:
    """`Suite.case/parameters`. Characters that mean something in a filter become `_`, so a name matches itself."""
    name = f"{suite}.{function.removeprefix('test_')}"
    return re.sub(r"[-:*?]", "_", name if parameters is None else f"{name}/{parameters}")


def matches(gtest_filter: str | None, name: str) -> bool:
    """Whether `POSITIVE[-NEGATIVE]`, each a list of patterns joined by `:`, selects `name`. None selects everything."""
    if gtest_filter is None:
        return True
    positive, dash, negative = gtest_filter.partition("-")
    if dash and not positive:
        positive = "*"
    return _matches_any(positive, name) and not _matches_any(negative, name)


def _matches_any(patterns: str, name: str) -> bool:
    # GoogleTest has no character classes.
    return any(fnmatchcase(name, pattern) for pattern in patterns.replace("[", "[[]").split(":"))
