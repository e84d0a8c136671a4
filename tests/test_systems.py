"""The other document systems: their equations, their searches, and that each learns and resumes."""

import ast
import functools
import signal

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import tablesum_tf
from experiments.systems import deep_rl, distraction, extraction, graph_attention
from experiments.systems.catalogue import DOCUMENT_SYSTEMS, first_stage
from experiments.systems.shared import MASK_WARNING
from experiments.systems.temporal_attention import SourceVocabulary
from tablesum_tf import research
from tablesum_tf.io.documents import read_documents
from tablesum_tf.modeling.preprocessor import pad_batch
from tablesum_tf.research import END, PAD, START, UNKNOWN, Token
from tablesum_tf.training.run_folder import RunFolder
from tests import numpy_systems, toy, toy_news

pytestmark = pytest.mark.filterwarnings(f"ignore:{MASK_WARNING}")
SHORT = {"article": "Owls hoot", "highlights": "Owls", "trees": ["(S (NNS Owls) (VP (VB hoot)))"]}
DOCUMENTS = list(read_documents([*toy_news.stories(1), SHORT]))
TINY = {"embedding_size": 5, "hidden_size": 6, "encoder_size": 4, "attention_size": 7}
TINY |= {"readout_size": 3, "vocabulary_size": 9}


@functools.cache
def random_model(name):
    system = DOCUMENT_SYSTEMS[name]
    system.register()
    return toy.randomise(toy.untrained(system.model, DOCUMENTS, **TINY, **system.settings), 0.6)


def encoded(name):
    """The network, its weights, each document's arrays, and their batch."""
    model = random_model(name)
    rows = [model.preprocessor.training_arrays(story, story.summaries[0]) for story in DOCUMENTS]
    batch = tf.nest.map_structure(tf.constant, pad_batch(rows))
    return model.backend.network, numpy_systems.Weights(model.backend.weights()), rows, batch


def without_targets(batch):
    return {name: array[:1] for name, array in batch.items() if name != "targets"}


@pytest.mark.parametrize("name", DOCUMENT_SYSTEMS)
def test_a_padded_batch_computes_the_papers_equations_for_each_row(name, monkeypatch):
    monkeypatch.setattr(SourceVocabulary, "common_words", 5)
    network, weights, rows, batch = encoded(name)
    full_stop = random_model(name).preprocessor.vocabulary.find(Token("."))
    more = {"temporal_attention": [5], "graph_attention": [full_stop]}.get(name, [])
    for found, row in zip(network(batch).numpy(), rows, strict=True):
        steps = getattr(numpy_systems, name)(weights, row, *more)
        expected = [np.log(p[target]) for p, target in zip(steps, row["targets"], strict=True)]
        assert_allclose(found, np.pad(expected, (0, len(found) - len(expected))), atol=3e-4)


def test_the_systems_import_only_what_is_public():
    for path in (toy.ROOT / "experiments" / "systems").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tablesum_tf"):
                public = {
                    "tablesum_tf": ["layers", "research"],
                    "tablesum_tf.research": research.__all__,
                }
                assert {alias.name for alias in node.names} <= set(public[node.module]), path
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "research":
                assert node.attr in research.__all__, path


def test_trees_give_each_item_its_parent_with_or_without_a_wrapper():
    _, _, (story, short), _ = encoded("tree_encoder")
    assert short["parents"].tolist() == [0, 0, 1, 0, 3, 4]  # S NNS Owls VP VB hoot
    assert short["depths"].tolist() == [1, 2, 3, 2, 3, 4]
    assert story["parents"][:7].tolist() == [0, 0, 1, 2, 0, 4, 5]  # S NP NN Rain VP VBD fell
    assert (story["depths"] == 1).sum() == 3


def test_distractions_search_ranks_by_the_latest_reward():
    network, weights, rows, batch = encoded("distraction")
    factors = distraction.ATTENTION_WEIGHT, distraction.SIMILARITY_WEIGHT
    rewards = numpy_systems.distraction_rewards(weights, rows[0], *factors)
    (memory, state), total = network.encode(without_targets(batch)), 0.0
    for word, reward in zip([START, *rows[0]["targets"][:4]], rewards, strict=False):
        log_probs, state = network.next_word(memory, state, tf.constant([word], tf.int32))
        total += (network.steer(memory, state, None, log_probs, None) - log_probs)[0, END]
        assert_allclose(total, reward, atol=1e-4)


def test_graph_attentions_search_rewards_a_bigram_of_the_sentence_in_focus_once():
    network, _, _, _ = encoded("graph_attention")
    sentences = np.zeros((1, 2, 50), np.int32)
    sentences[0, 0, :3], sentences[0, 1, :2] = (7, 8, 9), (7, 10)
    inputs = {"source_ids": [[7, 8, 9, 7, 10]], "sentence_ids": [[0, 0, 0, 1, 1]]}
    inputs = {name: tf.constant(ids) for name, ids in {**inputs, "sentences": sentences}.items()}
    (memory, state), rewarded = network.encode(inputs), []
    for word in (START, 7, 8, 7):
        log_probs, state = network.next_word(memory, state, tf.constant([word]))
        focused = {**state, "focus": tf.constant([[0.9, 0.1]])}
        gains = (network.steer(memory, focused, None, log_probs, None) - log_probs).numpy()[0]
        rewarded.append(np.flatnonzero(np.isclose(gains, graph_attention.BIGRAM_REWARD)).tolist())
    assert rewarded == [[], [8], [9], []]


def test_the_reward_is_rouge_l_and_an_unknown_word_earns_none():
    texts = np.array([[5, 9, 6, 7, END], [UNKNOWN, END, PAD, PAD, PAD], [END, PAD, PAD, PAD, PAD]])
    references = np.array([[6, 5, 7, END], [UNKNOWN, END, PAD, PAD], [5, END, PAD, PAD]])
    assert_allclose(deep_rl.rouge_l(texts, references), [2 * 2 / (4 + 3), 0, 0])


def test_the_self_critical_loss_is_the_papers(monkeypatch):
    network, weights, rows, batch = encoded("deep_rl")
    batch = {name: array[:1] for name, array in batch.items()}
    reference = rows[0]["targets"]
    drawn, likeliest = [*reference[:3], END], [reference[0], END]

    def scripted(self, inputs, seed, limit, greedy=False):
        return tf.constant([likeliest if greedy else drawn], tf.int32)

    monkeypatch.setattr(deep_rl.IntraAttention, "sample", scripted)
    found = deep_rl.self_critical(network, batch, tf.constant([[40.0, 60.0]]), (0, 0))
    steps = numpy_systems.deep_rl(weights, {**rows[0], "targets": drawn})
    log_prob = sum(np.log(p[word]) for p, word in zip(steps, drawn, strict=True))
    words = len(reference) - 1
    advantage = 2 * 3 / (3 + words) - 2 * 1 / (1 + words)
    assert_allclose(found, [0.9984 * -advantage * log_prob + 0.0016 * 100], rtol=1e-4)


def test_greedy_labels_cover_the_reference_and_skip_a_repeat():
    texts = ["rain fell .", "Owls eat mice .", "owls eat mice too", "they hunt at night"]
    reference = [["owls", "eat", "mice", "."], ["they", "hunt", "at", "night", "."]]
    assert extraction.greedy_choice([text.split() for text in texts], reference) == [3, 1]
    assert extraction.greedy_choice([["rain", "."]], reference) == []


def test_an_extractor_takes_its_three_likeliest_sentences_in_order():
    model = random_model("nn_se")
    lines = ["Rain fell .", "Owls found a coin .", "Nobody cared .", "A map .", "It was on ."]
    story, short = read_documents(["\n".join(lines), "Rain fell ."])
    weights = numpy_systems.Weights(model.backend.weights())
    chances = [p[2] for p in numpy_systems.nn_se(weights, model.preprocessor.encode(story).arrays)]
    best = [lines[number] for number in sorted(np.argsort(chances)[-3:])]
    assert tablesum_tf.Model(model).summarize([story, short]) == ["\n".join(best), "Rain fell ."]


QUICK = {"optimizer": "adam", "averaging": 0.0}  # Tracing Muon would take most of the time.


class KeepUntrained(keras.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.untrained = self.model.network.get_weights()


class StopEarly(KeepUntrained):
    """Presses Ctrl-C in the third step."""

    def on_train_batch_begin(self, batch, logs=None):
        if batch == 2:
            signal.raise_signal(signal.SIGINT)


def rouge(model, stories, metric="rouge1"):
    references = [story.get("highlights") or story["summary"] for story in stories]
    return tablesum_tf.score(model.summarize(stories), references, metrics=[metric])[metric]


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in DOCUMENT_SYSTEMS if name != "deep_rl"])
def test_a_system_trains_resumes_and_beats_its_untrained_weights(name, tmp_path):
    system, stop = DOCUMENT_SYSTEMS[name], StopEarly()
    made_up = toy_news.repairs if system.is_extractive else toy_news.stories
    steps = 150 if name == "summarunner_abs" else 40
    settings = {**toy_news.SMALL, "max_steps": steps, "validate_every": steps, "beam_size": 2}
    settings |= QUICK
    settings |= {"vocabulary_size": 100} if system.is_extractive else {}
    data, validation = made_up(160), made_up(16, seed=1)
    with pytest.raises(KeyboardInterrupt):
        system.train(data, tmp_path, validation=validation, callbacks=[stop], **settings)
    assert RunFolder(tmp_path).restore().step == 3
    model = system.train(data, tmp_path, validation=validation, **settings)
    assert RunFolder(tmp_path).restore().step == steps
    trained = rouge(model, validation)
    model.network.set_weights(stop.untrained)
    assert trained > rouge(model, validation) + 10


@pytest.mark.slow
def test_deep_rl_resumes_and_its_second_stage_raises_the_validation_reward(tmp_path, monkeypatch):
    monkeypatch.setattr(deep_rl, "POLICY_SHARE", 1.0)  # So that the likelihood cannot be the cause.
    system, folder, stop = DOCUMENT_SYSTEMS["deep_rl"], tmp_path / "model", StopEarly()
    system.register()
    data, validation = toy_news.stories(160), toy_news.stories(16, seed=1)
    shared = {
        **toy_news.SMALL,
        **system.settings,
        "validation": validation,
        "beam_size": 1,
        **QUICK,
    }
    # The first stage learns to stop too soon, but now and then draws the whole summary.
    cut_short = [{**story, "highlights": story["highlights"].split("\n")[0]} for story in data]
    mixed = data[:50] + cut_short[50:]
    start = KeepUntrained()
    own = {"model": "pointer", "max_steps": 50, "validate_every": 50, "callbacks": [start]}
    first = tablesum_tf.train(mixed, first_stage(folder), **own, **shared)
    shared |= {"init_from": first_stage(folder), "loss": system.policy_loss}
    shared |= {"max_steps": 30, "validate_every": 30, "learning_rate": 0.005}
    with pytest.raises(KeyboardInterrupt):
        tablesum_tf.train(data, folder, callbacks=[stop], **shared)
    assert RunFolder(folder).restore().step == 3
    second = tablesum_tf.train(data, folder, **shared)
    before, after = (rouge(model, validation, "rougeL") for model in (first, second))
    assert after > before + 10
    assert deep_rl.rewards(second, validation).mean() > deep_rl.rewards(first, validation).mean()
    first.network.set_weights(start.untrained)
    assert before > rouge(first, validation, "rougeL") + 10
