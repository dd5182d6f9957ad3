import re
from collections import Counter

import numpy as np

from konkyo_corpus.features import word_rows
from konkyo_pipeline.models.lexical.linear import SENTENCE_STRENGTH, fit_linear
from konkyo_pipeline.models.training.plain_claims import plain_claims
from konkyo_pipeline.models.training.restyling import restyled


def test_restyling_varies_the_particle_and_keeps_what_is_said():
    sentences = [f"{number}号室も狭かったです。" for number in range(300)]
    varied = list(map(restyled, sentences))
    assert varied == list(map(restyled, sentences))
    assert all("狭かったです" in text for text in varied)
    particles = Counter(text.partition("号室")[2][0] for text in varied)
    assert particles.keys() == set("はがも")
    assert min(particles.values()) > 30


def test_a_plain_claim_takes_its_polarity_from_its_subject_and_its_denial():
    claims = dict(plain_claims())

    def polarities(pattern):
        return {praises for text, praises in claims.items() if re.fullmatch(pattern, text)}

    assert polarities("(値段|料金|価格|送料|入場料|月額|駐車料金).高(い|かった).*") == {False}
    assert polarities("(コスパ|品質|性能|精度|満足度|完成度|保湿力).高(い|かった).*") == {True}
    assert polarities(".*(広|おいし|新し)く(な|ありません).*") == {False}


def test_the_word_model_reverses_a_denied_word_that_it_only_saw_affirmed():
    claims = {t: y for t, y in plain_claims() if not re.search("(新し|古)く", t)}
    targets = np.eye(2, dtype=np.float32)[[int(praises) for praises in claims.values()]]
    weights = fit_linear(word_rows(list(claims)), targets, SENTENCE_STRENGTH)
    texts = [
        "建物は新しいです。",
        "建物は新しくないです。",
        "建物は古いです。",
        "建物は古くないです。",
    ]
    assert (word_rows(texts) @ weights).argmax(axis=1).tolist() == [1, 0, 0, 1]
