"""Beam search on scripted probabilities, with no model."""

import functools
import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tablesum_tf.decoding.beam_search import beam_search
from tablesum_tf.options import SearchOptions
from tablesum_tf.text.vocabulary import END, PAD, START, UNKNOWN

A, B, SIZE = 4, 5, 6
SEEDS = st.integers(0, 10**6)


@functools.cache
def compiled(options):
    """Searches scripts `(batch, SIZE, SIZE, SIZE)`: log p(word | the two words before it)."""

    def step(script, older, last):
        return tf.gather_nd(script, tf.stack([older, last], 1), batch_dims=1), last

    return tf.function(
        lambda scripts: beam_search(step, scripts, tf.fill(tf.shape(scripts)[:1], START), options),
        input_signature=[tf.TensorSpec([None, SIZE, SIZE, SIZE])],
        autograph=False,
    )


def search(scripts, **options):
    best = compiled(SearchOptions(**options))(np.array(scripts, np.float32))
    return [[word for word in row if word != PAD] for row in best.ids.numpy()], best.score.numpy()


def random_script(seed):
    return np.log(np.random.default_rng(seed).dirichlet(np.ones(SIZE), (SIZE, SIZE)))


def script(table):
    """From {last word: {word: probability}}."""
    probabilities = np.full((SIZE, SIZE, SIZE), 1e-9)
    for last, choices in table.items():
        probabilities[:, last, list(choices)] = list(choices.values())
    return np.log(probabilities)


def log_prob(scripted, words):
    path = [START, START, *words, END]
    return sum(scripted[tuple(path[at : at + 3])] for at in range(len(words) + 1))


@given(SEEDS)
def test_a_beam_wide_enough_finds_what_trying_everything_finds(seed):
    scripted = random_script(seed)
    every = [list(words) for n in (2, 3, 4) for words in itertools.product((A, B), repeat=n)]
    best = max(every, key=lambda words: log_prob(scripted, words))
    found, scores = search([scripted], beam_size=32, min_length=2, max_length=4, length_penalty=0)
    assert found == [best]
    assert scores[0] == pytest.approx(log_prob(scripted, best), abs=1e-4)


@given(SEEDS, st.integers(1, 4))
def test_it_reports_the_least_likely_step_of_each_result(seed, beam):
    scripts = np.array([random_script(seed + row) for row in range(6)], np.float32)
    best = compiled(SearchOptions(beam_size=beam, min_length=2, max_length=6))(scripts)
    for scripted, ids, _, lowest, at in zip(scripts, *(x.numpy() for x in best), strict=True):
        path = [START, START, *ids[ids != PAD], END]
        steps = [scripted[tuple(path[n : n + 3])] for n in range(len(path) - 2)]
        assert (lowest, at) == (min(steps), np.argmin(steps))


@given(SEEDS)
def test_a_beam_of_one_is_greedy(seed):
    scripted, path = random_script(seed), [START, START]
    while len(path) < 8:
        word = max((END, A, B), key=lambda word: scripted[path[-2], path[-1], word])
        if word == END:
            break
        path.append(word)
    assert search([scripted], beam_size=1, min_length=0, max_length=6)[0] == [path[2:]]


@given(st.lists(SEEDS, min_size=2, max_size=5))
def test_a_rows_result_does_not_depend_on_its_batch(seeds):
    scripts, options = list(map(random_script, seeds)), {"beam_size": 3, "max_length": 12}
    together, scores = search(scripts, **options)
    assert together == [search([one], **options)[0][0] for one in scripts]
    for scripted, words, score in zip(scripts, together, scores, strict=True):
        assert score == pytest.approx(log_prob(scripted, words) / (len(words) + 1), abs=1e-4)


def test_rows_that_have_stopped_leave_the_batch():
    endless = script({START: {A: 1}, A: {A: 1}})
    brief = script({START: {B: 1}, B: {END: 1}})
    sizes = []

    def step(script, state, last):
        sizes.append(len(last))
        return tf.gather(script[:, START], last, batch_dims=1), state

    scripts = tf.constant(np.array([brief, endless, brief]), tf.float32)
    best = beam_search(step, scripts, tf.zeros(3), SearchOptions(beam_size=2, max_length=3))
    assert best.ids.numpy().tolist() == [[B, PAD, PAD], [A, A, A], [B, PAD, PAD]]
    assert sizes == [6, 6, 2, 2]


def test_a_beam_recovers_from_a_tempting_first_word():
    scripted = script({START: {A: 0.6, B: 0.4}, A: {END: 0.4, A: 0.3, B: 0.3}, B: {END: 1}})
    assert search([scripted], beam_size=1, length_penalty=0)[0] == [[A]]
    assert search([scripted], beam_size=2, length_penalty=0)[0] == [[B]]


def test_the_length_penalty_favours_the_longer_text():
    scripted = script({START: {A: 0.8}, A: {END: 0.45, B: 0.55}, B: {END: 0.7}})
    assert search([scripted], beam_size=2, length_penalty=0)[0] == [[A]]
    assert search([scripted], beam_size=2, length_penalty=1)[0] == [[A, B]]


def test_reserved_ids_are_never_written_and_length_limits_hold():
    tempting = {UNKNOWN: 0.5, PAD: 0.2, START: 0.2, A: 0.1}
    endless = script({START: tempting, A: tempting})
    hasty = script({START: {END: 0.9, B: 0.1}, B: {END: 0.9, B: 0.1}})
    assert search([endless, hasty], beam_size=2, min_length=3, max_length=5)[0] == [
        [A] * 5,
        [B] * 3,
    ]


@pytest.mark.parametrize("order", [2, 3])
@given(SEEDS)
def test_blocking_is_greedy_search_among_words_that_repeat_no_ngram(order, seed):
    script, written = random_script(seed), [START, START]
    size = order + 1  # Long enough for a repeat, and short enough that some word is always free.
    for _ in range(size):
        seen = {tuple(written[at : at + order]) for at in range(2, len(written) - order + 1)}
        allowed = [word for word in (A, B) if (*written[1 - order :], word) not in seen]
        written.append(max(allowed, key=script[written[-2], written[-1]].__getitem__))
    found, _ = search([script], beam_size=1, min_length=size, max_length=size, block_ngrams=order)
    assert found == [written[2:]]


def test_a_search_that_blocking_leaves_no_word_for_ends_early_rather_than_with_nothing():
    (found,), _ = search([random_script(0)], min_length=9, max_length=12, block_ngrams=1)
    assert sorted(found) == [A, B]
