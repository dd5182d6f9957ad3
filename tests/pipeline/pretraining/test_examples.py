import numpy as np
import pytest
import sentencepiece

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.pretraining.corpus import open_corpus, store_reviews
from konkyo_pipeline.pretraining.examples import FOLLOWS, NO_ANSWER, UNRELATED, Example, Examples
from konkyo_pipeline.pretraining.scoring import Accuracies, baselines
from konkyo_pipeline.pretraining.vocabulary import fast_tokenizer, learn_vocabulary

NUMBERED = [[f"第{review}話の{line}行目です。" for line in range(5)] for review in range(60)]


@pytest.fixture
def stored(tmp_path):
    def stored(reviews):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.arrow"
        store_reviews(reviews, path)
        return open_corpus(path)

    return stored


@pytest.fixture
def draw(stored):
    def draw(reviews, count, window=128):
        part = stored(reviews).training
        tokenizer = fast_tokenizer(learn_vocabulary(part, 600), window)
        return Examples(part, tokenizer, window).draw(0, range(count)), tokenizer

    return draw


def original(example):
    return np.where(example.answers == NO_ANSWER, example.ids, example.answers)


def test_a_repeated_review_is_never_on_both_sides_and_order_makes_no_difference(stored):
    corpus, again = stored(NUMBERED), stored(NUMBERED[::-1] * 2 + [[]])
    assert (len(again.training), len(again.held_out)) == (54, 6)
    assert again.fingerprint == corpus.fingerprint
    assert list(again.held_out.sample(99)) == list(corpus.held_out.sample(99))
    assert not set(again.held_out.sample(999)) & set(again.training.sample(999))


def test_too_few_reviews_are_refused(stored):
    with pytest.raises(KonkyoError, match="the input has 19"):
        stored(NUMBERED[:19] * 5)


def test_the_tokeniser_cuts_as_sentencepiece_does_and_knows_any_character(stored, reviews):
    pieces = learn_vocabulary(stored(reviews).training, 600)
    tokenizer = fast_tokenizer(pieces, 128)
    for text in ("".join(reviews[0]), "𠮷田屋 Wi-Fi🙂が新しい"):
        ids = tokenizer.encode(text, add_special_tokens=False)
        assert ids == sentencepiece.SentencePieceProcessor(model_proto=pieces).encode(text)
        assert tokenizer.decode(ids) == text


def test_a_vocabulary_too_small_for_the_characters_is_refused(stored):
    part = stored(
        [["".join(map(chr, range(0x4E00 + 20 * n, 0x4E14 + 20 * n)))] for n in range(40)]
    ).training
    with pytest.raises(KonkyoError, match="--vocabulary more than"):
        learn_vocabulary(part, 500)


def test_half_of_the_pairs_follow_on_and_the_rest_come_from_two_reviews(draw):
    examples, tokenizer = draw(NUMBERED, 200)
    wholes = list(map("".join, NUMBERED))
    assert sum(example.relation == FOLLOWS for example in examples) == 100
    for example in examples:
        first, second = (
            tokenizer.decode(original(example)[example.types == side], skip_special_tokens=True)
            for side in (0, 1)
        )
        assert any(first + second in whole for whole in wholes) == (example.relation == FOLLOWS)
        assert (first.split("話")[0] != second.split("話")[0]) == (example.relation == UNRELATED)
        assert "0行目" not in second


def test_tokens_are_asked_and_hidden_in_berts_shares(draw):
    examples, tokenizer = draw(NUMBERED, 1_000)
    ids, answers = (
        np.concatenate([getattr(e, key) for e in examples]) for key in ("ids", "answers")
    )
    asked = answers != NO_ANSWER
    assert not set(answers[asked]) & set(tokenizer.all_special_ids)
    assert asked.sum() / (len(ids) - 3_000) == pytest.approx(0.15, abs=0.02)
    assert (ids[asked] == tokenizer.mask_token_id).mean() == pytest.approx(0.8, abs=0.03)
    assert (ids == answers)[asked].mean() == pytest.approx(0.1, abs=0.03)


def test_lone_and_endless_sentences_make_proper_examples(draw):
    reviews = [[f"{n}号室が広い。"] for n in range(40)] + [["長い廊下" * 500]]
    examples, tokenizer = draw(reviews, 100, window=32)
    for example in examples:
        assert len(example.ids) <= 32 and example.relation == NO_ANSWER
        assert sum(token in tokenizer.all_special_ids for token in original(example)) == 2


def test_the_baseline_copies_what_it_sees_and_guesses_the_commonest_for_a_mask():
    ids, answers = np.array([[4, 4, 7, 8, 9], [5, 6, 7, 6, NO_ANSWER]])
    examples = [Example(ids, ids, answers, relation) for relation in (0, 1, 1, 1, NO_ANSWER)]
    assert baselines(examples, mask_id=4, commonest_id=5) == Accuracies(50, 75)
