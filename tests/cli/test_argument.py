import json

from tests.pipeline.argumentation.arguments import sentences, write_glove, write_microtexts


def test_train_evaluate_and_parse(konkyo, project, tmp_path):
    (project.root / "konkyo.toml").write_text("[argument]\nwidth = 32\nlearning_rate = 0.01\n")
    data, model = write_microtexts(tmp_path / "data", range(8)), tmp_path / "model"
    glove = write_glove(tmp_path / "words.txt")
    konkyo(
        "argument",
        "train",
        data,
        "--out",
        model,
        "--encoder",
        glove,
        "--members",
        1,
        "--no-ce-context",
    )
    settings = json.loads((model / "model.json").read_text())["settings"]
    assert (settings["width"], settings["ce_context"], settings["ac_context"]) == (32, False, True)

    report = json.loads(konkyo("argument", "evaluate", model, data, "--json").stdout)
    assert all(
        50 < report[key] <= 100 for key in ("overall", "link", "link_type", "component_type")
    )

    text = " ".join(sentences(0))
    paragraph = json.loads(konkyo("argument", "parse", model, "-", input=text).stdout)
    assert [c["head"] for c in paragraph["components"]].count(None) == 1
    assert all(text[c["start"] : c["end"]] == c["text"] for c in paragraph["components"])
