"""Where a value meets the words around it. Values stand in braces."""

import pytest

from tablesum_tf.text.joints import mend_joints


def mended(marked, is_english=True):
    text, spans = "", []
    for at, piece in enumerate(marked.replace("}", "{").split("{")):
        if at % 2:
            spans.append((len(text), len(text) + len(piece)))
        text += piece
    text, spans = mend_joints(text, spans, is_english)
    for start, end in reversed(spans):
        text = f"{text[:start]}{{{text[start:end]}}}{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("a {8}% rise, an {7}% fall", "an {8}% rise, a {7}% fall"),
        ("A {apple}. An {pear} (a ${11,000} one)", "An {apple}. A {pear} (an ${11,000} one)"),
        ("Sold by {Acme Ltd.}. Then {5}.", "Sold by {Acme Ltd.} Then {5}."),
        ("an ${-500.50} loss, or US${-3}", "a {-$500.50} loss, or {-US$3}"),
        ("It made {€}{-5}.", "It made -{€}{5}."),
    ],
)
def test_joints_are_mended(given, expected):
    assert mended(given) == expected


@pytest.mark.parametrize(
    "text",
    ["grade A {80}", "Cuba {80}", "{a} {80}", "an {NHS} plan", "{Ltd.}...", "{a 8 $-5 Ltd..}"],
)
def test_other_text_stays(text):
    assert mended(text) == text


def test_articles_are_mended_only_in_english():
    assert mended("va a {Ibiza}, a {8} km", is_english=False) == "va a {Ibiza}, a {8} km"
