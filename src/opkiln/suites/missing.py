"""Tells a suite that needs more than opkiln has from one that is wrong, by what the compiler could not find."""

import re
from collections.abc import Iterable

_PACKAGES = {
    "gtest/": ("GoogleTest", "libgtest-dev", "gtest-devel"),
    "gmock/": ("GoogleMock", "libgmock-dev", "gmock-devel"),
    "nlohmann/": ("nlohmann/json", "nlohmann-json3-dev", "json-devel"),
}
_HEADER = re.compile(r"fatal error: '?([^\s']+?)(?:: No such file or directory|' file not found)")
_NAME = r"'(?:[\w:]*::)?(?P<name>\w+)'"
_UNDECLARED = [
    re.compile(f"error: {pattern}")
    for pattern in (
        rf"{_NAME} (?:was not declared|has not been declared|is not a member of|is not a namespace-name)",
        rf"{_NAME} (?:in namespace '[\w:]+' )?does not name a (?:template )?type",
        rf"there are no arguments to {_NAME} that depend",
        rf".* has no member named {_NAME}",
        rf"(?:use of undeclared identifier|unknown type name|no (?:member|type|template) named) {_NAME}",
    )
]
# CANN's functions, types and macros start with a capital; these are the rest.
_API_STYLE = re.compile(r"[A-Z]\w|asc_|acl|__|\w*(?:fp|float|complex)\w*_t$")


def install_hint(output: str) -> str | None:
    """What to install, if the compiler missed a header of a system package."""
    for header in _HEADER.findall(output):
        for prefix, (name, debian, fedora) in _PACKAGES.items():
            if header.startswith(prefix):
                return f"these tests need {name}: `apt install {debian}`, or `dnf install {fedora}`"
    return None


def missing_names(output: str, texts: Iterable[bytes]) -> tuple[str, ...]:
    """The headers and names that neither the SDK nor the user's `texts` have."""
    output = re.sub("[\u2018\u2019]", "'", output)
    code = b"\n".join(texts).decode(errors="replace")
    headers = [header for header in _HEADER.findall(output) if not header.startswith((".", "/"))]
    names = [found["name"] for pattern in _UNDECLARED for found in pattern.finditer(output)]
    api = [name for name in dict.fromkeys(names) if _API_STYLE.match(name) and not _is_users(name, code)]
    return tuple(sorted({*headers, *api}))


def _is_users(name: str, code: str) -> bool:
    """Whether the user declares it somewhere, or a build option should have."""
    declaration = rf"\b(?:struct|class|enum|using(?! namespace)|define|typename)\s+{name}\b|\b{name}\s*=[^=]"
    return name.startswith(("DTYPE_", "ORIG_DTYPE_", "Opkiln")) or re.search(declaration, code) is not None
