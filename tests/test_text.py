import pytest
from hypothesis import given
from hypothesis import strategies as st

from tablesum_tf.text.sentences import split_sentences
from tablesum_tf.text.tokens import Token, detokenize, join_signs, tokenize
from tablesum_tf.text.vocabulary import END, UNKNOWN, Vocabulary, learn_phrases

WORDS = st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=8)


@given(st.lists(st.lists(WORDS, min_size=1, max_size=5), min_size=1, max_size=3))
def test_joining_tokens_gives_the_text_back(lines):
    text = "\n".join(" ".join(words) for words in lines)
    assert detokenize(tokenize(text)) == text


@pytest.mark.parametrize("text", ["at 12 mph", "$12", "12%", "(12)", "12kg", "6-12", "A12", "12."])
def test_a_number_is_the_same_token_wherever_it_stands(text):
    assert Token("12") in tokenize(text)


def test_signs_decimals_and_scripts():
    texts = [token.text for token in tokenize("-8 to 1,234.50 हिन्दी 東京")]
    assert texts == ["-8", "to", "1,234.50", "हिन्दी", "東", "京"]


def test_join_signs_leaves_decimals_alone():
    assert join_signs("Rain ,\nthen .5 in , 30 % .") == "Rain, then .5 in, 30%."


def test_sentences_end_at_line_ends_or_else_by_rule():
    assert split_sentences("One. Two.\nThree.") == ["One. Two.", "Three."]
    assert split_sentences("Dr. Who left. It rained.") == ["Dr. Who left.", "It rained."]


def test_phrases_stop_at_numbers_and_sentence_ends_and_need_support():
    texts = [tokenize(f"It sold all of {n} units. Well done!") for n in range(40)]
    phrases = learn_phrases([*texts, tokenize("a rare pair")], 100)
    assert sorted(map(detokenize, phrases)) == ["It sold all of", "Well done!", "units."]
    assert learn_phrases(texts, 0) == []


def test_phrases_do_not_join_words_that_combine_freely():
    texts = [tokenize(f"{a} {b}") for a in "abc" for b in "xyz"] * 50
    assert learn_phrases(texts, 100) == []


@given(st.lists(st.sampled_from(["a", "b", "c,", "7", "<unk>"]), max_size=12))
def test_encoding_with_phrases_and_a_stored_vocabulary_loses_nothing(words):
    phrases = [tuple(tokenize(text)) for text in ("a b", "a b c,", "b b b")]
    built = Vocabulary.build([tokenize("a b c, 7 <unk>")], 100, phrases)
    stored = Vocabulary.from_json(built.to_json())
    text = " ".join(words)
    ids = built.encode(built.segment(tokenize(text)), {})
    assert detokenize(token for step in stored.decode(ids, {}) for token in step) == text


def test_an_extension_gives_ids_to_one_example_only():
    vocabulary, extension = Vocabulary.build([tokenize("a a b")], size=1), {}
    new = vocabulary.extend(Token("b"), extension)
    assert new == len(vocabulary) == vocabulary.extend(Token("b"), extension)
    assert vocabulary.encode([(Token("b"),)], {}) == [UNKNOWN]
    assert vocabulary.decode([new, END], extension) == [(Token("b"),)]
