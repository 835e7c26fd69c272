"""How users' text and unknown names appear in messages."""

from collections.abc import Collection

_LISTED_NAMES = 20


def shorten(text: str) -> str:
    """Users' text, quoted and cut to fit a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(text: str, keep: str = "") -> str:
    """Spells out the characters that a terminal or a renderer would act on."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in text)


def as_text(text: str) -> str:
    """Escapes the lone surrogates that stand for undecodable bytes, which no report can hold."""
    return text.encode(errors="backslashreplace").decode()


def did_you_mean(name: str, known: Collection[str], shared_prefix: str = "") -> str:
    """Empty if nothing is close. A prefix that most names have would make all look close, so it does not count."""
    near = _nearest(name, known, shared_prefix)
    return f"did you mean {' or '.join(near)}?" if near else ""


def suggest(name: str, known: Collection[str]) -> str:
    """The end of a message about an unknown name."""
    return did_you_mean(name, known) or f"known: {_listed(known) or 'none'}"


def unknown(what: str, name: object, known: Collection[str]) -> str:
    if near := _nearest(str(name), known):
        return f"unknown {what} {name!r}; did you mean {' or '.join(map(repr, near))}?"
    return f"unknown {what} {name!r}; " + (f"the {what}s are {_listed(known)}" if known else "there are none")


def _nearest(name: str, known: Collection[str], shared_prefix: str = "") -> list[str]:
    from difflib import get_close_matches

    lowered = {candidate.lower().removeprefix(shared_prefix): candidate for candidate in known}
    return [lowered[match] for match in get_close_matches(name[:100].lower().removeprefix(shared_prefix), lowered)]


def _listed(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_LISTED_NAMES]) + ", ..." * (len(names) > _LISTED_NAMES)
