import random

from opkiln.codegen import c_string, generate, write_if_changed


def test_an_unchanged_file_is_left_alone(tmp_path):
    path = tmp_path / "new" / "file"
    assert [write_if_changed(path, text) for text in ("a", "a", b"b")] == [True, False, True]
    assert [file.read_text() for file in path.parent.iterdir()] == ["b"]


def test_a_file_is_generated_once_per_origin(tmp_path):
    output = tmp_path / "out.cpp"
    for origin, text, kept in ((1, "a", "a"), (1, "b", "a"), (2, "c", "c")):
        generate(output, origin, lambda text=text: text)
        assert output.read_text().endswith(f"Do not edit.\n{kept}")


def test_text_stays_text_in_a_c_string():
    assert c_string('a"\\??/\n中1') == r'"a\042\134\077\077/\012\344\270\2551"'
    generator = random.Random(0)
    for _ in range(200):
        text = "".join(generator.choices("\"\\?\n\0'07a中", k=9))
        assert c_string(text)[1:-1].encode().decode("unicode_escape").encode("latin-1").decode() == text
