import json
import math
import zipfile

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from tablesum_tf import TablesumError, score
from tablesum_tf.metrics.bleu import bleu_counts, cbleu_counts, corpus_bleu
from tablesum_tf.metrics.comparison import interval, resampled_scores
from tests.toy import write_jsonl

TEXTS = st.lists(st.sampled_from(["a", "B", "10", "14", "-3", "10am", "."]), min_size=1).map(
    " ".join
)
PAIRS = st.lists(st.tuples(TEXTS, st.tuples(TEXTS, TEXTS)), min_size=1, max_size=4)
ONE, TWO, THREE = "It rose by 4 points today.", "Sales fell in the north.", "A calm day, all told."


@given(PAIRS)
def test_bleu_is_sacrebleus_and_cbleu_equals_it_at_tolerance_zero(pairs):
    predictions, references = zip(*pairs, strict=True)
    expected = sacrebleu.corpus_bleu(predictions, list(zip(*references, strict=True))).score
    assert corpus_bleu(predictions, references) == pytest.approx(expected)
    exact = bleu_counts(predictions, references)
    assert np.array_equal(cbleu_counts(predictions, references, tolerance=0), exact)
    assert (cbleu_counts(predictions, references) >= exact).all()


@given(*[st.lists(st.integers(0, 25), min_size=1, max_size=6)] * 2)
def test_cbleu_clips_by_the_largest_pairing(left, right):
    def most(wanted, offered):
        if not wanted:
            return 0
        near = [at for at, number in enumerate(offered) if abs(number - wanted[0]) <= 5]
        taken = (1 + most(wanted[1:], offered[:at] + offered[at + 1 :]) for at in near)
        return max([most(wanted[1:], offered), *taken])

    prediction, reference = (" ".join(map(str, numbers)) for numbers in (left, right))
    assert cbleu_counts([prediction], [[reference]])[0, 0] == most(left, right)


@pytest.mark.parametrize(
    ("written", "true", "same"),
    [("20", "25", True), ("-2", "3", True), ("20", "26", False), ("10am", "11am", False)],
)
def test_cbleu_forgives_only_near_whole_numbers(written, true, same):
    result = score([f"near {written} by noon"], [f"near {true} by noon"], metrics=["cbleu"])
    assert result["cbleu"] == pytest.approx(100 if same else 0)


def test_bleu_is_cased_unless_told():
    assert score([ONE.upper()], [ONE], metrics=["bleu"])["bleu"] < 20
    assert score([ONE.upper()], [ONE], lowercase=True)["bleu"] == pytest.approx(100)


def test_an_accent_scores_the_same_however_it_is_stored():
    result = score(["The cafe\u0301 is open today."], ["The caf\u00e9 is open today."])
    assert [result["bleu"], result["rouge2"]] == pytest.approx([100, 100])


def test_rouge_by_hand():
    result = score(["The children were running"], [["no match", "a child runs"]])
    assert result["rouge1"] == result["rougeL"] == pytest.approx(100 * 2 * 2 / (4 + 3))


@pytest.mark.parametrize("between", [" ", "\n"])
def test_rouge_l_is_over_sentences_on_both_sides(between):
    assert score([ONE + between + TWO], [TWO + between + ONE])["rougeL"] == 100


@pytest.mark.parametrize("text", ["Завтра будет очень тёплый день", "明日は晴れです"])
def test_other_scripts_score_100_with_unicode_and_are_never_reported_as_0(text, caplog):
    assert score([text], [text], unicode=True)["rouge2"] == 100
    assert "rouge1" not in score([text], [text])
    assert "--unicode" in caplog.text
    with pytest.raises(TablesumError, match="--unicode"):
        score([text], [text], metrics=["rouge1"])


def test_a_bootstrap_interval_has_the_width_that_theory_gives():
    values = np.random.default_rng(1).normal(50, 10, 400)
    rows = np.stack([values, np.ones(400)], axis=1)
    low, high = interval(resampled_scores(rows, lambda t: t[0] / t[1]))
    assert (high - low) / 2 == pytest.approx(1.96 * values.std() / math.sqrt(400), rel=0.1)


def test_the_paired_test_tells_a_gain_from_a_tie():
    truth = [f"row {n} says this and that" for n in range(60)]
    good, bad = ([t if n % step else "wrong" for n, t in enumerate(truth)] for step in (6, 2))
    result = score(good, truth, baseline=bad, metrics=["rouge1"])
    gain = result["baseline"]["rouge1"]
    assert (gain["score"], gain["difference"]) == pytest.approx((50, 100 / 3))
    assert gain["interval"][0] > 0 and gain["p_value"] < 0.01
    assert result["distinct"] == 85
    assert score(good, truth, baseline=good)["baseline"]["bleu"]["p_value"] == 1


def rows(**texts):
    return [{"id": key, "summary": text} for key, text in texts.items()]


def test_rows_pair_by_id_where_both_sides_have_one():
    assert score(rows(b=TWO, a=ONE), rows(a=ONE, b=TWO))["rouge1"] == 100
    assert score([TWO, ONE], rows(a=ONE, b=TWO))["rouge1"] == 0


def test_identical_tables_pool_their_references(tmp_path):
    wide = tmp_path / "wide.csv"
    wide.write_text(f'type,summary\nx,{ONE}\ny,{TWO}\nx,"{THREE}"\n')
    long = tmp_path / "long.csv"
    long.write_text(
        f'id,type,n,summary\n1,x,4,{ONE}\n1,z,5,\n2,y,4,{TWO}\n3,x,4,\n3,z,5,"{THREE}"\n'
    )
    for references in (wide, long):
        assert score([THREE, TWO], references)["rouge1"] == 100
        assert score([THREE, TWO, ONE], references)["rouge1"] == 100


@pytest.mark.parametrize("note", [{"split": "test"}, {"type": "news"}])
def test_a_note_on_each_reference_is_not_taken_for_a_table(note):
    with_ids = [{**row, **note} for row in rows(a=ONE, b=TWO)]
    without = [{"summary": text, **note} for text in (ONE, TWO)]
    assert score([TWO, ONE], with_ids)["rouge1"] == score([TWO, ONE], without)["rouge1"] == 0


def test_rows_of_one_id_pool_and_a_missing_id_is_the_row_number():
    references = [{"id": n, "summary": t, "by": t} for n, t in ((1, ONE), (2, TWO), (2, THREE))]
    assert score([{"summary": ONE}, {"id": 2, "summary": THREE}], references)["rouge1"] == 100
    with pytest.raises(TablesumError, match="id 2 stands twice"):
        score([{"id": 2, "summary": TWO}, {"summary": ONE}], references)


def test_an_empty_line_is_an_empty_prediction_unless_it_is_a_spare_one_at_the_end(tmp_path):
    (tmp_path / "p.txt").write_text(f"\n{TWO}\n\n \n\n")
    assert score(tmp_path / "p.txt", [ONE, TWO])["rouge1"] == 50
    assert score(tmp_path / "p.txt", [ONE, TWO, ONE, ONE])["rouge1"] == 25


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ([ONE], [ONE, TWO], "1 predictions, but 2 reference rows"),
        (rows(a=ONE, c=TWO), rows(a=ONE, b=TWO), "no reference has id 'c'"),
        (rows(a=ONE), rows(a=ONE, b=TWO), "none for id 'b'"),
        (rows(a=ONE) * 2, rows(a=ONE, b=TWO), "id 'a' stands twice"),
        ([ONE], [""], "the reference is empty"),
        ([[ONE, TWO]], [ONE], "must be one text"),
        ([{"text": ONE}], [ONE], "no `summary` field"),
        ([], [ONE], "is empty"),
    ],
)
def test_a_mismatch_is_an_error(predictions, references, message):
    with pytest.raises(TablesumError, match=message):
        score(predictions, references)


def test_the_command_prints_text_or_json(cli, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", rows(a=ONE, b=TWO))
    command = ["score", f"--predictions={path}", f"--references={path}", f"--baseline={path}"]
    assert "sBLEU   100.00  [100.00, 100.00]  baseline 100.00" in cli(*command)[1]
    result = json.loads(cli(*command, "--format=json")[1])
    scores = [result[name] for name in ("bleu", "cbleu", "rouge1", "rouge2", "rougeL")]
    assert scores == pytest.approx([100] * 5)


@pytest.mark.parametrize(("entry", "published"), [("tgen", 65.93), ("slug", 66.19)])
def test_the_published_e2e_scores(corpora, tmp_path, entry, published):
    with zipfile.ZipFile(corpora / "e2e" / "e2e-dataset.zip") as archive:
        references = archive.extract("e2e-dataset/testset_w_refs.csv", tmp_path)
    result = score(corpora / "e2e" / f"{entry}.tsv", references, metrics=["bleu"], lowercase=True)
    assert (round(result["bleu"], 2), result["count"]) == (published, 630)


def test_the_webnlg_recipe_gives_the_winners_published_figures(corpora):
    folder = corpora / "webnlg"
    written, references = folder / "output-melbourne.jsonl.gz", folder / "test.jsonl.gz"
    found = score(written, references, metrics=["bleu"], tokenizer="webnlg", by="seen")
    scores = [each["bleu"] for each in (found, found["by"]["true"], found["by"]["false"])]
    assert scores == pytest.approx([45.13, 54.52, 33.27], abs=0.01)


def test_a_tokenizer_and_a_field_to_score_by():
    rows = [{"id": n, "kind": k, "summary": "今天下雨了吗"} for n, k in enumerate("aab")]
    written = [row["summary"] for row in rows[:2]] + ["明天不会晴"]
    found = score(written, rows, metrics=["bleu"], tokenizer="zh", by="Kind")
    assert (found["by"]["a"]["bleu"], found["by"]["a"]["count"]) == (100, 2)
    assert found["by"]["b"]["bleu"] < found["bleu"] < 100
    for mistake, cause in [
        ({"by": "size"}, "no field 'size'"),
        ({"tokenizer": "x"}, "Unknown --tok"),
    ]:
        with pytest.raises(TablesumError, match=cause):
            score(written, rows, metrics=["bleu"], **mistake)
