"""The stand-in's programs. Each runs in the CMake build folder; a "binary" is the digest of a preprocessed source."""

import hashlib
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

NOTES = {words[0]: words[1:] for words in map(str.split, Path("notes").read_text().splitlines())}
VENDOR = Path("packages/vendors", NOTES["package"][0])
TBE = VENDOR / "op_impl/ai_core/tbe"


def compiler(*arguments):
    done = subprocess.run([*NOTES["compiler"], *map(str, arguments)], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(1)
    return done.stdout


def preprocess(part, *arguments):
    includes = [f"-I{os.environ['STAND_IN_SDK']}/{folder}/include" for folder in (part, "tiling")]
    return compiler("-E", "-P", "-DSTAND_IN_DEVICE", *includes, *arguments)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def code_gen():
    out, *arguments = NOTES["host"]
    Path("host.digest").write_text(hashlib.sha256(preprocess("op_host", "-std=c++11", *arguments).encode()).hexdigest())
    sources = "".join(Path(word).read_text() for word in arguments if not word.startswith("-"))
    for op_type in re.findall(r"OP_ADD\((\w+)", sources):
        functions = (f"aclnn{op_type}{phase}" for phase in ("GetWorkspaceSize", ""))
        write(Path(out, f"aclnn_{op_type}.cpp"), "".join(f'extern "C" int {f}() {{ return 1; }}\n' for f in functions))
    write(Path(out, "op_proto.cc"), "")


def kernels():
    target, base, tiling = NOTES["KERNEL"]
    if f"added:{tiling}" not in NOTES:
        sys.exit(f"error: refused: the tiling library {tiling} is not in the package")
    for generated in Path(NOTES["host"][0]).glob("aclnn_*.cpp"):
        op_type = generated.stem.removeprefix("aclnn_")
        source = Path(base, *NOTES.get(f"kernel:{target}:{op_type}", [f"{op_type.lower()}.cpp"]))
        if not source.is_file() or any(file.is_symlink() for file in source.parent.rglob("*")):
            sys.exit(f"error: refused: {source} is missing, or has a link beside it")
        text = preprocess("op_kernel", "-std=c++17", "-D__NPU_ARCH__=3510", source)
        if op_type != os.environ.get("STAND_IN_LOSES"):
            binary = TBE / "kernel" / NOTES["unit"][0] / source.stem / f"{op_type}_0.o"
            write(binary, hashlib.sha256(text.encode()).hexdigest())


def package():
    write(VENDOR / "version.info", "custom_opp_compiler_version=0.0-stand-in\n")
    tiling = Path("lib/linux", os.uname().machine, "libcust_opmaster_rt2.0.so")
    write(TBE / "op_tiling" / tiling, Path("host.digest").read_text())
    (TBE / "op_tiling/liboptiling.so").symlink_to(tiling)
    (VENDOR / "op_api/lib").mkdir(parents=True)
    compiler("-shared", "-fPIC", *NOTES["ACLNN"], "-o", VENDOR / "op_api/lib/libcust_opapi.so")
    with tarfile.open(Path(NOTES["package"][1], "custom_opp_stand_in.run"), "w") as installer:
        installer.add("packages")


{"code_gen": code_gen, "kernels": kernels, "package": package}[sys.argv[1]]()
