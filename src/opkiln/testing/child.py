"""The test runner's child: imports once what every test needs, then forks a pytest session for each operator.

It reads the plan from standard input, and answers on standard output with progress and then the results.
"""

import gc
import os
import pickle
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from opkiln.imports import keep_bytecode_in

# What each session would import for itself, and compile again for each build folder.
_NEEDED = ("numpy.random", "numpy.testing", "ml_dtypes", "pdb", "opkiln.capacity.boundaries", "opkiln.testing.fixtures")


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(message: object) -> None:
        answers.write(pickle.dumps(message))
        answers.flush()

    gc.disable()
    from _pytest.config import default_plugins

    from opkiln.testing.supervisor import Supervisor

    for name in (*_NEEDED, *(f"_pytest.{plugin}" for plugin in default_plugins)):
        import_module(name)
    # Only now: installed packages have their bytecode beside them, where this would stop Python from looking.
    keep_bytecode_in(Path.cwd() / "bytecode")
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # for the programs that tests start
    gc.freeze()
    gc.enable()
    with suppress(BrokenPipeError, EOFError):  # the command is gone
        send(Supervisor(pickle.load(sys.stdin.buffer), Path.cwd(), send).run())
    os._exit(0)
