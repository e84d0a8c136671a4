"""The selector's layers and cuts, and the bundled news model. All text here is made up."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tablesum_tf
from tablesum_tf import TablesumError
from tablesum_tf.documents.selector.article import NO_END, Article
from tablesum_tf.documents.selector.cuts import is_clause, is_safe, optional_spans, read_tree
from tablesum_tf.documents.selector.features import Ngrams
from tablesum_tf.documents.selector.labels import BIGRAM, ONCE, REAL, TWICE, word_targets
from tablesum_tf.documents.selector.prices import CAPTION
from tablesum_tf.documents.selector.wording import Choice, sentence_text
from tablesum_tf.io.documents import read_documents
from tablesum_tf.layers.convolution import ArticleContext, DilatedConvolutions, SpanScorer
from tablesum_tf.loading import BUNDLED
from tests import toy, toy_news

PATH = toy.ROOT / "examples" / "story.txt"
STORY = PATH.read_text("utf-8")
X = np.random.default_rng(0).normal(size=(2, 7, 4)).astype(np.float32)
LENGTHS = (7, 4)
IS_REAL = np.arange(7) < np.array(LENGTHS)[:, None]


@pytest.fixture(scope="module")
def news():
    return tablesum_tf.load("news")


def randomised(layer, *inputs):
    layer(*inputs)
    draw = np.random.default_rng(1)
    layer.set_weights([draw.normal(0, 0.4, w.shape) for w in layer.weights])
    return layer(*inputs), {w.name: w.numpy() for w in layer.weights}


def test_dilated_convolutions_ignore_padding():
    found, w = randomised(DilatedConvolutions((1, 3)), X, IS_REAL)
    for row, length in enumerate(LENGTHS):
        x = dict(enumerate(X[row, :length]))
        for n, d in enumerate((1, 3)):
            around = {i: np.concatenate([x.get(i + k, np.zeros(4)) for k in (-d, 0, d)]) for i in x}
            x = {i: x[i] + np.maximum(around[i] @ w[f"W_{n}"] + w[f"b_{n}"], 0) for i in x}
        assert_allclose(found[row, :length], [v / np.sqrt(np.mean(v**2)) for v in x.values()], 1e-4)
    assert not np.any(found[1, 4:])


def test_each_token_hears_of_its_groups_and_of_the_article():
    groups = np.array([[[0, 0, 0, 3, 3, 5, 5], [0, 1, 0, 3, 1, 5, 0]]] * 2, np.int32).swapaxes(1, 2)
    groups[1, 4:] = 0
    (found, _), w = randomised(ArticleContext(), X * IS_REAL[..., None], groups, IS_REAL)
    for row, length in enumerate(LENGTHS):
        x, ids = X[row, :length], groups[row, :length]
        weights = np.exp(x @ w["q"][:, 0])
        article = weights / weights.sum() @ x
        for i in range(length):
            means = np.concatenate([x[ids[:, k] == ids[i, k]].mean(0) for k in (0, 1)])
            expected = x[i] + np.maximum(means @ w["W"] + article @ w["U"], 0)
            assert_allclose(found[row, i], expected, atol=1e-5)


def test_a_span_is_scored_by_its_two_ends():
    found, w = randomised(SpanScorer(3, 4), X)
    for i, n in ((i, n) for i in range(7) for n in range(4) if i + n < 7):
        expected = np.sum((X[:, i] @ w["S"]) * (X[:, i + n] @ w["E"]), axis=-1) + w["b"][n]
        assert_allclose(found[:, i, n], expected, atol=1e-5)


def test_targets_mark_stems_repeats_and_bigrams():
    found = word_targets(Ngrams("the fox , jumped high".split()), "fox jumps ; a fox".split())
    assert found.tolist() == [REAL, REAL + ONCE + TWICE + BIGRAM, REAL, REAL + ONCE, REAL]


def test_a_tree_gives_its_asides_but_no_part_of_a_list_or_of_a_verbs_object():
    def cuts(tree):
        node, words = read_tree(tree)
        return is_clause(node), {" ".join(words[a:b]) for a, b in optional_spans(node, words)}

    assert cuts(
        "(S1 (S (PP (IN In) (NP (NN May))) (, ,) (NP (NP (NNP Ada)) (, ,) (NP (DT a) (NN pilot)) "
        "(, ,)) (VP (VBD sold) (NP (NN tea)) (PP (IN after) (NP (NN dark)))) (. .)))"
    ) == (True, {"in may ,", ", a pilot ,", "after dark"})
    assert cuts(
        "(S1 (S (NP (NNP Ada)) (VP (VBD sold) (NP (NP (NN tea)) (, ,) (NP (NN jam)) (, ,) (CC and) "
        "(NP (NN rum)))) (. .)))"
    ) == (True, set())
    assert cuts("(S1 (NP (NP (NNP Ada)) (PP (IN at) (NP (NN sea))) (. .)))") == (False, set())


def cut(marked):
    """The sentence without the part between the bars, or None if that cut is refused."""
    before, inside, after = marked.split("|")
    article = Article(before + inside + after)
    at = [n for n, (a, _) in enumerate(article.spans) if 0 <= a - len(before) < len(inside)]
    if not is_safe(article, article.sentences[0], at[0], at[-1] + 1):
        return None
    return sentence_text(article, Choice(0, ((at[0], at[-1] + 1),)))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Ada|, a pilot,| sold the boat.", "Ada sold the boat."),
        ("|On Monday, |the mill closed.", "The mill closed."),
        ("|On Monday, |iPhones sold well.", "iPhones sold well."),
        ("It was a |(large) |increase.", "It was an increase."),
        ("It was an |(old) |union rule.", "It was a union rule."),
        ("It was a |(small) |unidentified boat.", "It was an unidentified boat."),
        ("It was an |(old) |utility pole.", "It was a utility pole."),
        ("They must cut pay, sell ships |and close piers|.", None),
        ("Varn, a thief, fled to Holt|, an island,| said police.", None),
        ("It was a |(rare) |FBI raid.", None),
        ("He was hit whilst |on the pitch|.", None),
        ("The mill closed |after a fire|.", "The mill closed."),
        ("The mill closed |after a fire.|", None),
        ("The mill will close|, if the vote fails|.", None),
        ("He stole the boat|, police said|.", None),
        ("|According to Ada, |he stole the boat.", None),
        ("The drug|, which may not work,| is on sale.", None),
        ("It is the worst flood |in Varnholt|.", None),
        ("Nobody may park here |on Sunday|.", None),
        ('Ada said: "We sold|, in May,| the boat."', None),
        ("|In the worst storm, |the mill floods.", None),
        ("|For people over 80, |the risks are high.", None),
        ("Homes will get a grant |after a flood|.", None),
        ("The drug harms the liver |during pregnancy|.", None),
        ("He was jailed in 2012 |before being cleared|.", None),
        ("The ferry sank three hours |after it sailed|.", None),
        ("Income was $|(12)| million.", None),
        ("The 401|(k)| plans closed.", None),
        ("Sales rose |(down 3% after inflation) |again.", None),
        ("The Ferry Board |(FB) |met, and FB staff left.", None),
        ("Ada Varn |(41) |sold the boat.", "Ada Varn sold the boat."),
        ("A second man, Leo Varn|, 30,| fled the town.", None),
        ("Their leader was also killed |in September|.", None),
        ("Born in Austin|, Texas,| Varn died.", None),
        ("It sank at 9 p.m.|, leaving a slick|.", "It sank at 9 p.m."),
        ("The boat (a ketch|, built in May)| sank.", None),
    ],
)
def test_a_cut_keeps_the_claim_and_good_english(marked, expected):
    assert cut(marked) == expected


@pytest.mark.parametrize(
    ("text", "flaws"),
    [
        ("By Ada Varn\nThe mill closed at 3 p.m. Tuesday.", [CAPTION, ""]),
        ("VARNHOLT (AP) -- The mill closed.", ["a dateline", ""]),
        ("Ada Varn (left) opens the mill.", [CAPTION]),
        pytest.param(
            "Ada (second left) opens the mill.",
            [CAPTION],
            marks=pytest.mark.xfail(reason="The judge has seen too few such marks.", strict=True),
        ),
        ("The bowler left.", [""]),
        ("Ada celebrates her goal during the match on Sunday.", [CAPTION]),
        ("O'Brien left the players' union in the '90s.", [""]),
        ('"We lost. It was a fix. We go on," he said.', [""]),
        ("The mill closed", [NO_END]),
        ('"They were all thieves."', ["a quotation without its speaker"]),
        ("Trains were cancelled on Monday after huge waves.", [""]),
        ("A man wades ashore. (Made-up Photo/A Varn)", [CAPTION, CAPTION]),
        ("It rejected these claims:\n* The alarm was off.", [NO_END, "an item of a list"]),
        ("Police found no sign that\nVarn Foods paid bribes.", [""]),
        (
            "MILL CLOSES AFTER A CENTURY OF WORK\nThe mill closed on Monday after a long\nrun.",
            [NO_END, ""],
        ),
        ("Approx. 30 farms met Det. Sgt. Varn at 9 a.m. July 1 in town.", [""]),
        (
            "\u201cJobs went. Boats are unsafe.\n\n\u201cWe will strike,\u201d Ada said.",
            ["an unpaired mark", "part of a quotation", ""],
        ),
        ("The mill shut, at last. A view of it . It may reopen, or not.", ["", NO_END, ""]),
        ("The U.S. Navy left. It sailed from the U.S. Gulf coast.", ["", ""]),
        ("The mill (a ruin closed.", ["an unpaired mark"]),
    ],
)
def test_sentences_that_cannot_stand_alone_are_known(news, text, flaws):
    summarizer = news._summarizer
    example = summarizer.preprocessor.encode_article(Article(text))
    assert summarizer._score(example, set(), True).prices.flaws == flaws


_PIECES = [*"Ada said the mill a an not closed İ 東京 4,000 n't".split(), *".,()\"'-\n\r", "--"]


@given(st.lists(st.sampled_from(_PIECES), max_size=60), st.sampled_from([0, 5, 20]))
def test_any_text_is_split_whole_and_its_summary_is_its_spans(news, pieces, words):
    text = " ".join(pieces)
    article = Article(text)
    assert "".join(text[a:b] for a, b in article.spans) == "".join(text.split())
    assert [at for a, b, _ in article.sentences for at in range(a, b)] == [
        *range(len(article.words))
    ]
    model = tablesum_tf.load("news", summary_words=words) if words else news
    (row,) = model.summarize_rows([{"article": text}])
    assert row["spans"] == sorted(row["spans"]) and len(row["summary"].split()) <= (words or 99)
    assert "".join(row["tokens"]) == "".join("".join(text[a:b] for a, b in row["spans"]).split())


def test_a_story_needs_no_flag_and_no_tensorflow(news):
    program = (
        "import sys; from tablesum_tf.cli.main import main; main(sys.argv[1:]);"
        "assert not {'tensorflow', 'keras', 'nltk'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", program, "summarize", f"--input={PATH}", "--format=jsonl"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    row = json.loads(result.stdout)
    assert row["summary"].startswith("A storm closed the only bridge") and not result.stderr
    assert not any(text in row["summary"] for text in ("Staff", "pictured", "bang", "Editor"))
    assert all(STORY[start:end] in row["summary"] for start, end in row["spans"])
    assert sum(path.stat().st_size for path in (BUNDLED / "news").iterdir()) < 10e6


def test_both_backends_choose_alike_and_nocut_keeps_whole_sentences(news):
    texts = [STORY[at:] for at in (0, 147, 369)]
    assert tablesum_tf.load("news", backend="keras").summarize(texts) == news.summarize(texts)
    whole = tablesum_tf.load("news", cut=False, summary_words=200).summarize([STORY])[0]
    assert len(whole.split()) > 100 and all(line in STORY for line in whole.splitlines())
    aside = STORY.replace("drifting barge", "drifting barge (an old grey hulk)")
    assert "grey" in tablesum_tf.load("news", cut=False).summarize([aside])[0]
    assert "grey" not in news.summarize([aside])[0]


@pytest.mark.parametrize(
    ("text", "warning", "has_summary"),
    [
        (" ", "empty", False),
        ("The old mill closed on Monday.", None, True),
        (
            "A clerk stole a ferry from the island of Varnholt in June. So the court heard.",
            "unsure",
            True,
        ),
        ("the old mill by the river closed and the men went home " * 40, "unsure", True),
        ("東京の橋が嵐で閉鎖された。島の住民は船を待っている。", "not_english", True),
        (
            "Die Brücke wurde nach einem Sturm gesperrt. Viele Pendler warten auf Fähren. " * 3,
            "not_english",
            True,
        ),
        (
            "The ribosome translocates as the peptidyl tRNA hydrolyses guanosine triphosphate. "
            * 9,
            "out_of_domain",
            True,
        ),
    ],
)
def test_an_odd_text_gets_a_result_or_a_warning(news, text, warning, has_summary):
    (row,) = news.summarize_rows([{"article": text}])
    assert bool(row["summary"]) == has_summary
    kinds = [each["kind"] for each in row["warnings"]]
    assert warning in kinds if warning else (row["summary"], kinds) == (text, [])


def test_the_end_of_a_long_report_is_considered(news):
    text = "(pictured left) " + "A view of the old harbour wall (pictured left).\n" * 5600 + STORY
    (row,) = news.summarize_rows([{"article": text}])
    assert len(text.split()) > 50_000 and row["spans"][0][0] >= len(text) - len(STORY)


def test_select_gives_a_network_the_best_sentences_and_keeps_its_selector(news, tmp_path):
    (document,) = read_documents([{"article": STORY}])
    short = news._summarizer.shorten(document, 50).article
    assert 30 < len(short.split()) <= 50 and all(line in STORY for line in short.splitlines())
    stories = [{"article": f"{STORY} Gate {n} is shut.", "highlights": "storm"} for n in range(4)]
    settings = {**toy_news.SMALL, "model": "pointer", "select": True, "max_words": 50}
    model = tablesum_tf.train(stories, tmp_path, max_steps=1, **settings)
    (read,) = model._preprocessor.read([{"article": STORY}])
    assert read.article == short and (tmp_path / "selector" / "weights.npz").exists()


def test_a_selector_without_trees_learns_logs_and_cannot_cut(tmp_path):
    budget = {"max_steps": 50, "validate_every": 50, "decay": False}
    model = tablesum_tf.train(toy_news.repairs(60), tmp_path, model="extractive", **budget)
    fresh = toy_news.repairs(10, seed=1)
    assert all("The cause was" in text for text in model.summarize(fresh))
    tags = EventAccumulator(str(tmp_path / "logs")).Reload().Tags()["tensors"]
    assert any("kept" in tag.lower() for tag in tags)
    with pytest.raises(TablesumError, match="train compressive"):
        tablesum_tf.load(tmp_path, cut=True)


def test_the_bundled_model_on_the_real_test_stories(corpora, news):
    test = corpora / "cnn" / "test.jsonl.gz"
    published = json.loads(
        (toy.ROOT / "experiments/results/cnndm-compressive-both.json").read_text()
    )
    scores = tablesum_tf.score(news.summarize(test), test, metrics=["rouge1"])
    assert scores["rouge1"] == pytest.approx(published["cnn"]["rouge1"], abs=0.05)


def test_no_cut_takes_the_name_that_a_pronoun_needs():
    text = "Police praised Ada Varn (who chased Amy Holt) on Monday. She was charged with theft."
    assert tablesum_tf.load("news", summary_words=99).summarize([text]) == [
        text.replace(". ", ".\n")
    ]


def test_an_empty_text_file_is_an_empty_document(cli, tmp_path):
    (tmp_path / "story.txt").touch()
    status, output, errors = cli("summarize", f"--input={tmp_path / 'story.txt'}")
    assert (status, output) == (0, "\n") and "empty" in errors
