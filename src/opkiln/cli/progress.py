"""Progress on standard error: one line that is rewritten on a terminal, and a line now and then elsewhere."""

import os
import sys
import time
from collections.abc import Callable

PLAIN_INTERVAL_SECONDS = 5


class ProgressLine:
    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *exception: object) -> None:
        self._rewrite("")

    def stage(self, title: str) -> Callable[[int, int, str], None]:
        """Returns the function that reports the stage's steps: how many are done, of how many, and the last one."""
        self._rewrite(title)
        next_line = 0.0

        def report(done: int, total: int, last: str) -> None:
            nonlocal next_line
            text = f"{title} [{done}/{total}] {last}"
            if self._on_terminal:
                self._rewrite(text)
            elif time.monotonic() >= next_line:
                next_line = time.monotonic() + PLAIN_INTERVAL_SECONDS
                print(text, file=sys.stderr, flush=True)

        return report

    def print(self, text: str) -> None:
        """Prints to standard output, if there is anything to print, without mixing it into the progress line."""
        if text:
            self._rewrite("")
            print(text.rstrip(), end="\n\n", flush=True)

    def _rewrite(self, text: str) -> None:
        if self._on_terminal:
            # Wrapping is off while the line is written, so that a long one is cut and can be erased again.
            print(f"\r\033[K\033[?7l{text}\033[?7h", end="", file=sys.stderr, flush=True)
