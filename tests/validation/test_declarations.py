import sys

from opkiln.discovery import discover
from opkiln.validation.declarations import find_declarations


def make_tree(root, **files):
    for name, text in files.items():
        (root / name / "op_host").mkdir(parents=True)
        (root / name / "op_host" / "def.cpp").write_text(f"OP_ADD({name.title()});")
        (root / name / "tests").mkdir()
        (root / name / "tests" / "helper.py").write_text(f"OWNER = {name!r}")
        if text:
            (root / name / "tests" / "validation.py").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return discover(root)


def test_a_round_trip_is_found_from_either_end(tmp_path):
    tree = make_tree(tmp_path, pack="# 往返\nNEEDS = ('unpack',)\n", unpack="", other="not Python!")
    for names in (["pack"], ["unpack"], ["pack", "unpack"]):
        found = find_declarations(tree, tree.select(names, "ascend950"), of_others=True)
        assert [(entry.folder.name, entry.operators) for entry in found] == [("pack", ("pack", "unpack"))]


def test_folders_keep_their_own_helpers(tmp_path):
    tree = make_tree(tmp_path, one="from helper import OWNER", two="from helper import OWNER")
    search_path, owners = sys.path[:], []
    for declaration in find_declarations(tree, tree.operators, of_others=False):
        with declaration.imported() as names:
            owners.append(names["OWNER"])
    assert (owners, sys.path) == (["one", "two"], search_path)
