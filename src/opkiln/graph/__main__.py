import shlex

from opkiln.graph import compiler_flags

print(shlex.join(compiler_flags()))
