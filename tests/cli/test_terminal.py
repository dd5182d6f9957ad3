import json

from konkyo.terminal import print_json, print_table

HOSTILE = "\x1b]0;title\x07\x9b2J\u202e"


def test_a_column_name_cannot_drive_the_terminal(konkyo, tmp_path):
    (tmp_path / "rows.csv").write_text(f"a{HOSTILE},b\n1,2\n", encoding="utf-8")
    said = konkyo("import", tmp_path / "rows.csv", ok=False).stderr
    assert "title" in said
    assert said.replace("\n", "").isprintable()


def test_tables_and_json_spell_controls_out(capsys):
    print_table([HOSTILE], [[HOSTILE]])
    assert capsys.readouterr().out.replace("\n", "").isprintable()
    print_json(HOSTILE)
    printed = capsys.readouterr().out.strip()
    assert (printed.isprintable(), json.loads(printed)) == (True, HOSTILE)
