"""The judge, the prices, long documents and a summary's controls. All text here is made up."""

import dataclasses
import json
import random
import shutil
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tablesum_tf
from experiments import raw_news, standalone
from experiments.judge_labels import UNLABELLED, labelled
from tablesum_tf.documents.selector import judge
from tablesum_tf.documents.selector.article import Article
from tablesum_tf.documents.selector.prices import CAPTION, GAP, LEANS, REFERS, REPEAT, REVERSED
from tablesum_tf.documents.selector.windows import Budget, windows
from tablesum_tf.loading import BUNDLED
from tablesum_tf.modeling.folder import read_model
from tests import toy

STORY = (toy.ROOT / "examples" / "story.txt").read_text("utf-8")
FILLER = "Officials met at a school in Varnholt. The building was opened in 1962."
SECTIONS = {
    "Finance": "Varn Ferries lost $9 million last year, its first loss since 1990.",
    "Safety": "Two deckhands were hurt when a ramp collapsed in March.",
    "Fleet": "The board ordered three electric ships from a yard in Norway.",
    "Outlook": "Fares will rise by a tenth in April to pay for new piers.",
}


def row_of(text, **settings):
    (row,) = tablesum_tf.load("news", **settings).summarize_rows([{"article": text}])
    return row


def prices_of(text):
    summarizer = tablesum_tf.load("news")._summarizer
    example = summarizer.preprocessor.encode_article(Article(text))
    return summarizer._score(example, set(), True).prices


def report(paragraphs):
    """Each section says one thing, and then has `paragraphs` of routine."""
    draw, blocks = random.Random(0), ["Annual report"]
    for number, (title, point) in enumerate(SECTIONS.items(), 1):
        blocks += [f"{number}. {title}", point]
        for _ in range(paragraphs):
            papers = draw.choices(["schedule", "register", "checklist", "guidance"], k=6)
            lines = [
                f"A clerk checked the {paper} in week {draw.randint(1, 52)}." for paper in papers
            ]
            blocks.append(" ".join(lines))
    return "\n\n".join(blocks)


def test_the_judge_follows_its_equations():
    stored, article = read_model(judge.FOLDER), Article("He left. The mill closed on Monday.")
    w, ids = stored.weights, judge.word_ids(stored.parts["vocabulary"])
    found = tablesum_tf.load("news")._summarizer.judge(article)
    for number, (start, end, _) in enumerate(article.sentences):
        words, endings = judge.sentence_arrays(article.words[start:end], ids)["tokens"].T
        x = w["words/embeddings"][words] + w["endings/embeddings"][endings]
        x += w["places/embeddings"][: end - start]
        for n, d in enumerate((1, 2, 4, 1)):
            padded = np.pad(x, [(d, d), (0, 0)])
            around = np.hstack([padded[: len(x)], x, padded[2 * d :]])
            x = x + np.maximum(around @ w[f"convolutions/W_{n}"] + w[f"convolutions/b_{n}"], 0)
        x /= np.sqrt(np.mean(x**2, axis=1, keepdims=True))
        hidden = np.maximum(x.max(axis=0) @ w["hidden/kernel"] + w["hidden/bias"], 0)
        heads = 1 / (1 + np.exp(-hidden @ w["sentence/kernel"] - w["sentence/bias"]))
        given = 1 / (1 + np.exp(-x @ w["given/kernel"] - w["given/bias"]))
        assert_allclose([head[number] for head in found[:3]], heads, atol=1e-4)
        assert_allclose(found.given[start:end], given[:, 0], atol=1e-4)


def test_a_story_labels_its_own_lead_and_the_words_that_it_repeats():
    story = "By Ada.\nA storm closed the only bridge to Varnholt today.\nBut the storm passed."
    byline, lead, later = labelled(story, True, random.Random(0))
    assert (byline.caption, lead.opens, lead.caption, later.opens, later.leans) == (1, 1, 0, 0, 1)
    assert later.given == [0, 1, 1, 0, UNLABELLED]


@pytest.mark.parametrize(
    "lead",
    [
        "Test scores in Varnholt fell sharply during the strike, a report said on Monday.",
        "A blast at a tyre plant killed four workers on Friday, police said.",
        "Varn Foods takes on Holt Farms with a new line of soups.",
        "Pay talks to resume on Monday after a week of ferry strikes.",
        "Worn ropes contributed to this year's barge accident, an inquiry found.",
        "Known on the island as the old man of the sea, Leo Varn died on Monday at 81.",
        "Boing! said on Monday that it would close its only factory.",
    ],
)
def test_an_ordinary_lead_opens_the_summary(lead):
    row = row_of(f"(CNN) -- {lead} {FILLER}", cut=False)
    assert row["summary"].split("\n")[0] == lead and not row["warnings"]


@pytest.mark.parametrize(
    ("sentence", "fault"),
    [
        ("But she left.", LEANS),
        ("Under his plea deal, work must stop.", LEANS),
        ("Ten minutes later Varn scored.", LEANS),
        ("Quillon said that talks would go on.", REFERS),
        ("The merger would save money.", REFERS),
        ("The mill shut.", None),
        ("Varn said he would go.", None),
    ],
)
def test_a_sentence_pays_for_what_it_needs_and_the_summary_lacks(sentence, fault):
    prices = prices_of(
        f"Ada Varn ran the mill for years. A merger was planned by Amy Quillon. {sentence}"
    )
    first, second = (
        set(prices.ngrams.stems[s.start : s.end]) for s in prices.article.sentences[:2]
    )
    apart = prices.faults(2, {0: first})
    assert apart[fault] > 3 if fault else apart[REFERS] < 3
    assert prices.judgement.leans[2] > 0.5 if fault == LEANS else prices.judgement.leans[2] < 0.5
    together = prices.faults(2, {0: first, 1: second})
    assert together[REFERS] == 0 and LEANS not in together


def test_a_sentence_pays_more_the_further_it_is_from_the_last_chosen_one():
    prices = prices_of(f"A storm closed the bridge on Monday. {FILLER} Ferries ran all night.")
    far, near = (prices.faults(3, {last: set()})[GAP] for last in (0, 1))
    assert far > near > 0


@pytest.mark.parametrize("turn", ["But tests found", "Tests, however, found"])
def test_a_sentence_comes_with_the_but_that_follows_it_or_says_that_it_does_not(turn):
    claim = "Islanders said on Monday that a factory had poisoned the only well in Varnholt."
    text = f"{claim} {turn} nothing. {FILLER}"
    for settings in ({}, {"summary_sentences": 2}, {"summary_words": 20}):
        assert row_of(text, **settings)["summary"].startswith(f"{claim}\n{turn}")
    row = row_of(text, summary_sentences=1)
    assert claim not in row["summary"] and row["sentences"][0]["reason"] == REVERSED
    (warning,) = row_of(text, summary_sentences=1, query="poisoned well")["warnings"]
    assert REVERSED in warning["message"] and (warning["start"], warning["end"]) == (0, len(claim))


def test_a_repeated_sentence_is_given_once_and_first():
    lead = "A rockfall blocked the coast road near Varnholt on Friday."
    text = f"{lead}\n\n{lead} Crews will need a month to clear it.\n\n{lead[:-1]}, police said."
    row = row_of(text, summary_words=80)
    assert row["summary"].startswith(lead) and row["summary"].count("rockfall") == 1
    assert row["sentences"][0]["chosen"] and row["sentences"][1]["reason"] == REPEAT


def test_every_sentence_has_a_score_and_a_reason():
    row = json.loads(json.dumps(row_of(STORY, cut=False)))
    texts = [STORY[verdict["start"] : verdict["end"]] for verdict in row["sentences"]]
    assert " ".join(texts).split() == STORY.split()
    by_text = dict(zip(texts, row["sentences"], strict=True))
    assert [text for text in texts if by_text[text]["chosen"]] == row["summary"].split("\n")
    assert all(0 <= verdict["score"] <= 1 and verdict["reason"] for verdict in row["sentences"])
    assert by_text[texts[1]]["reason"] == "the lead"
    assert by_text["They will not take private cars."]["reason"] == LEANS
    assert [v["reason"] for text, v in by_text.items() if "pictured" in text] == [CAPTION]


def test_a_title_changes_nothing():
    body = STORY.partition("\n\n")[2]
    titled = row_of(f"Island News\n\nBarge shuts the bridge to Varnholt\n\n{body}")
    assert titled["summary"] == row_of(body)["summary"]


@pytest.mark.parametrize("count", [1, 2, 6])
def test_the_length_in_sentences(count):
    assert len(row_of(STORY, summary_sentences=count)["summary"].split("\n")) == count


def test_the_length_as_a_ratio_is_at_least_one_sentence():
    words = len(STORY.split())
    assert (
        0.35 * words < len(row_of(STORY, summary_ratio=0.5)["summary"].split()) <= 0.5 * words + 1
    )
    assert row_of(STORY, summary_ratio=0.01)["summary"].count("\n") == 0
    assert row_of(STORY, summary_ratio=0.01)["summary"].startswith("A storm closed")


def test_a_query_favours_its_sentences():
    assert (
        "schools" in row_of(STORY, query="What about the school?", summary_sentences=1)["summary"]
    )
    assert "Two ferries" in row_of(STORY, query="ferry")["summary"]
    row = row_of(STORY, query="volcano")
    assert row["summary"] == row_of(STORY)["summary"] and "--query" in row["warnings"][0]["message"]


def test_a_long_report_gives_the_point_of_each_section():
    text, points = report(20), list(SECTIONS.values())
    row = row_of(text, cut=False)
    assert row["summary"].split("\n") == points
    assert [text[start:end] for start, end in row["spans"]] == points
    assert sum(verdict["reason"] == "a heading" for verdict in row["sentences"]) == 5
    two = row_of(text, cut=False, summary_sentences=2)["summary"].split("\n")
    assert len(two) == 2 and set(two) < set(points)
    short = row_of(text, cut=False, summary_words=30)["summary"]
    assert len(short.split()) <= 30 and set(short.split("\n")) < set(points)
    assert row_of(text, cut=False, query="ramp", summary_sentences=1)["summary"] == points[1]


@pytest.mark.parametrize("text", [report(200), "word " * 20_000], ids=["report", "no stops"])
def test_windows_are_bounded_and_hold_every_letter(text):
    found = windows(text)
    assert max(window.size for window in found) <= 15_000
    spans = [span for window in found for span in (*window.headings, *window.sentences)]
    assert "".join("".join(text[a:b] for a, b, _ in spans).split()) == "".join(text.split())


@pytest.mark.slow
def test_memory_grows_only_with_the_result():
    def peak(text):
        tracemalloc.start()
        row_of(text)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    short, long = report(50), report(250)
    assert peak(long) - peak(short) < 30 * (len(long) - len(short))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (
            "Ada Varn: The main item is the lease on the pier.\nLeo Holt: We should give it up.\n"
            "Ada Varn: I disagree.\nLeo Holt: Then I withdraw that.\nAmy: I will call them.",
            "dialogue",
        ),
        (
            "[10:02] ada: is the ferry running today?\n[10:03] leo: no, it is stuck.\n" * 2,
            "dialogue",
        ),
        (
            "so today we look at how to mend a net and the first thing is the twine " * 12,
            "transcript",
        ),
    ],
)
def test_a_text_of_another_kind_says_so(text, kind):
    row = row_of(text)
    assert row["warnings"][0]["kind"] == "out_of_domain" and kind in row["warnings"][0]["message"]
    assert kind == "dialogue" or row["summary"].startswith("so today we look")


def test_only_the_news_model_pays_for_a_missing_lead(tmp_path):
    stored = shutil.copytree(toy.ROOT / "tests/fixtures/format-1/compressive/model", tmp_path / "m")
    assert tablesum_tf.load(stored)._preprocessor.facts["news"] is False
    assert read_model(BUNDLED / "news").parts["selector"]["news"] is True
    prices = prices_of(f"A storm closed the only bridge to Varnholt on Tuesday. {FILLER}")
    as_news, prices.is_news = prices.total({1: set()}), False
    assert as_news > prices.total({1: set()}) + 1


def test_lead3_takes_a_number_of_sentences():
    text = "The mill shut. Work stopped.\nNobody came. It rained."
    assert tablesum_tf.load("lead3").summarize([text])[0].count("\n") == 2
    assert tablesum_tf.load("lead3", summary_sentences=1).summarize([text]) == ["The mill shut."]


def test_the_audit_counts_only_labels_of_these_very_summaries():
    cases = [standalone.Case(raw_news.Story(str(n), "cnn", ""), "Text.", n > 0) for n in range(3)]
    labels = {
        case.key: {"stands_alone": n != 0, "misleads": n == 1, "caption": n == 2}
        for n, case in enumerate(cases)
    }
    counts = standalone.counts(cases, labels)
    assert (counts["sound"], counts["with_caption"], counts["faulty_and_warned_of"]) == (1, 1, 1)
    with pytest.raises(tablesum_tf.TablesumError, match="lacks 1"):
        standalone.counts([cases[0]._replace(summary="Other text.")], labels)


@pytest.mark.parametrize("is_news", [True, False])
def test_news_goes_on_to_its_expected_length(is_news):
    summarizer = tablesum_tf.load("news")._summarizer
    example = summarizer.preprocessor.encode_article(Article(STORY))
    scored = summarizer._score(example, set(), True)
    chances = scored.chances.copy()
    chances[example.article.sentences[scored.prices.lead].end :] = 0  # Only the lead gains.
    selection = dataclasses.replace(scored, chances=chances, length=45.0, is_news=is_news)
    selection.shortlist(Budget())
    selection.choose(Budget())
    assert (len(selection.chosen) > 1) == is_news
