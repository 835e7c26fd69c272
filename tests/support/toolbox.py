"""The programs that tests of several areas run besides opkiln, and places in their sources."""

import os
import shlex
import subprocess

CXX = shlex.split(os.environ.get("CXX", "c++"))


def build_c_library(source, library):
    command = [*CXX, "-xc", "-shared", "-fPIC", "-include", "stdlib.h", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    return library


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def line_of(file, text):
    """The number of the one line that holds `text`."""
    (number,) = (number for number, line in enumerate(file.read_text().splitlines(), 1) if text in line)
    return number
