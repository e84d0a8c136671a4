"""A summary keeps its story's opening, and does not hide a reversal. All text here is made up."""

import pytest

import tablesum_tf
from experiments import raw_news, standalone
from tablesum_tf.documents.selector.prices import DISPUTED, GAP, LEANS, REFERS
from tablesum_tf.documents.selector.windows import windows
from tests.test_standalone import SECTIONS, prices_of, report, row_of

REST = "Unions called it a blow to the island. The yard was opened in 1962. It has two docks."


def lines_of(text, **settings):
    return row_of(text, cut=False, **settings)["summary"].split("\n")


@pytest.mark.parametrize(
    "lead",
    [
        "The Varn Port Authority (VPA) -- the island's landlord -- shut a yard on Monday.",
        "NATO \u2014 Europe's main alliance \u2014 shut its yard in Varnholt on Monday.",
        "No boat was found, The Associated Press (AP) reported on Monday after a search.",
        "Police told Agence France-Presse (AFP) Monday that a yard in Varnholt had burned.",
        'Varn Steel will stop making 36" pipes and cut 400 jobs, it said on Monday.',
        "Varn Steel had its worst year since '09 and will cut 400 jobs, it said on Monday.",
        "Varn Steel will a) shut its yard and b) cut 400 jobs, it said on Monday.",
        "Varn Steel (the largest employer in Varnholt will shut its yard, it said on Monday.",
        "A fire at a shipyard in Varnholt killed four workers on Friday, police said",
        "Governor Holt has died.",
        "VSB, Holt and Varn - Norway's biggest banks - will close 200 branches, they said.",
        "The Varnholt yard will be shut from June 28-Sept. 14, its owner said on Monday.",
    ],
)
def test_the_lead_is_kept_whole(lead):
    assert lines_of(f"{lead}\n\n{REST}")[0] == lead


@pytest.mark.parametrize(
    "dateline", ["(CNN)", "VARNHOLT, Norway --", "Rio de Janeiro (AP) \u2014", "OSLO \u2014"]
)
def test_a_dateline_is_left_out(dateline):
    lead = "A fire -- the third this year -- shut a shipyard on Monday."
    assert lines_of(f"{dateline} {lead} {REST}")[0] == lead


@pytest.mark.parametrize(
    "title",
    [
        "Will Varnholt lose its last shipyard?",
        "Can we meet on Friday?\n\nDear Ada,",
        "Yard news 2.0\n\nAda Varn\n\n9 May 2026\n\nJobs\n\nDocks\n\nOutlook",
        "Varn Steel to shut its last shipyard and cut 400 jobs as orders for ferries slump",
    ],
)
def test_no_title_is_taken_for_the_lead(title):
    lead = "Varn Steel will shut its last shipyard and cut 400 jobs, it said on Monday."
    text = f"{title}\n\n{lead} {REST}"
    assert lines_of(text)[0] == lead
    assert tablesum_tf.load("lead3", summary_sentences=1).summarize([text]) == [lead]


def test_a_question_opens_a_section_and_a_query_adds_no_filler():
    text = report(20)
    for number, title in enumerate(SECTIONS, 1):
        text = text.replace(f"{number}. {title}", f"What is new in {title}?")
    assert lines_of(text) == list(SECTIONS.values())
    assert lines_of(text, query="ramp") == [SECTIONS["Safety"]]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    "sequel",
    [
        "A second survey showed that this was wrong.",
        "It was built in 1962. But divers found that the survey had been forged.",
        '"But it could fall any day," said Ada Varn, an engineer.',
        "In fact, no survey of it has been made.",
        f"{REST} Engineers denied that the Varnholt pier was safe.",
    ],
)
def test_a_claim_comes_with_its_reversal_or_with_a_warning(sequel, count):
    claim = "The old pier in Varnholt is safe, a survey found on Monday."
    row = row_of(f"{claim} {sequel} Ferries call twice a day.", summary_sentences=count, cut=False)
    messages = " ".join(warning["message"] for warning in row["warnings"])
    if claim not in row["summary"]:
        assert "lacks the opening" in messages
    elif sequel[-20:] not in row["summary"]:
        assert DISPUTED in messages


def test_a_bare_surname_pays_until_the_summary_has_its_owner():
    prices = prices_of("A mill shut. Leo Quillon owned it. Ada Varn and Quillon hid the money.")
    first, second = (
        set(prices.ngrams.stems[s.start : s.end]) for s in prices.article.sentences[:2]
    )
    assert prices.faults(2, {0: first})[REFERS] == 10
    assert prices.faults(2, {0: first, 1: second})[REFERS] == 0


def test_an_abstract_is_no_row_of_captions():
    text = (
        "Aims: Salt may harm the kidneys of sailors. Design: We followed 900 sailors for ten "
        "years. Findings: Kidney disease was no commoner in those who ate more salt."
    )
    row = row_of(text, summary_sentences=3, cut=False)
    assert row["summary"].replace("\n", " ") == text
    assert not any("caption" in verdict["reason"] for verdict in row["sentences"])


def test_a_list_is_chosen_under_a_heading_but_not_after_a_lead_in():
    items = ["- The ferry now sails twice a day in winter.", "- Fares fall by a tenth in May."]
    listed = "\n\n".join(items)
    assert lines_of(f"Timetable 3.1\n\n{listed}", summary_sentences=2) == items
    denied = f"The board met on Monday. It rejected these plans:\n\n{listed}\n\n1. Sell the pier."
    assert lines_of(denied, summary_sentences=3) == ["The board met on Monday."]


def test_a_licence_and_a_footnote_are_not_the_subject():
    about = "Tidebook is a program that prints tide tables for any port."
    notes = "[1] Tidebook was tested in 1999.\n\nLicense\n\nTidebook is free under the BSD license."
    assert lines_of(f"{about}\n\n{notes}", summary_sentences=3) == [about]


def test_labelled_captions_are_no_dialogue():
    text = (
        "A baker in Varnholt has built a ship of bread.\nAda says: it took a week.\nAfloat: The "
        "ship in the harbour.\nProud: The baker at work.\nAda says: it will not last."
    )
    assert not any("dialogue" in warning["message"] for warning in row_of(text)["warnings"])


def test_a_short_text_in_french_is_not_english():
    text = (
        "Le port de Brest a annoncé lundi la fermeture de son chantier. La direction dit que les "
        "commandes ont baissé de 20 pour cent. Le maire s'y oppose."
    )
    assert row_of(text)["warnings"][0]["kind"] == "not_english"


def test_the_audits_reader_sees_no_warning(monkeypatch, tmp_path, caplog, capsys):
    def cases():
        story = raw_news.Story("1", "cnn", "Ada: Yes.\nLeo: No.\n" * 3)
        row = row_of(story.article)
        assert row["warnings"]
        return [standalone.Case(story, row["summary"], True)]

    monkeypatch.setattr(standalone, "cases", cases)
    assert not standalone.run_command(lambda: standalone.main([f"--sheet={tmp_path}/sheet.md"]))
    assert "dialogue" not in caplog.text + capsys.readouterr().err
    assert "dialogue" not in (tmp_path / "sheet.md").read_text("utf-8")


@pytest.mark.parametrize(
    "above",
    [
        "Workers on a picket line outside the yard in 2022. Photograph: Ada Varn/PA\n\n",
        "A crane lifts a hull at the yard on Monday.\nAda Varn/Island Images\n\n"
        "VARN, Maine \u2014 ",
        "Posted Mar. 4, 2026 at 7:02 p.m.\n\nBoys fish off the dock last June.\n\nVARNHOLT - ",
        "VARNHOLT, Maine, March 3, 2026 /Islandwire/ -- ",
    ],
)
def test_what_a_page_has_above_its_story_is_not_the_lead(above):
    lead = "Varn Steel will shut its last shipyard and cut 400 jobs, it said on Monday."
    assert lines_of(f"{above}{lead}\n\n{REST}", summary_sentences=1) == [lead]


@pytest.mark.parametrize("below", ["Photograph: Ada Varn/PA", "NOTE - Bring your badge."])
def test_a_lead_above_a_credit_or_a_note_stays_the_lead(below):
    lead = "Varn Steel will shut its last shipyard and cut 400 jobs, it said on Monday."
    assert lines_of(f"{lead}\n\n{below}\n\n{REST}", summary_sentences=1) == [lead]


@pytest.mark.parametrize(
    "turn",
    ["{name}: {said}", "[03/03/2026, 10:0{at}:11] {name}: {said}", "{name} Lee  0:0{at}\n{said}\n"],
)
def test_a_chat_or_a_meetings_transcript_is_warned_of(turn):
    talk = ["Shall we move the launch?", "We should.", "The parts are late.", "I will call them."]
    turns = [
        turn.format(name=["Ada", "Leo"][at % 2], at=at, said=said) for at, said in enumerate(talk)
    ]
    assert "a dialogue" in row_of("\n".join(turns))["warnings"][0]["message"]


def test_a_sentence_that_needs_no_neighbour_is_not_said_to():
    prices = prices_of(f"A mill shut on Monday. {REST} More than 40 residents spoke against it.")
    faults = prices.faults(4, {0: set()})
    assert faults[GAP] > 0 and LEANS not in faults


def test_the_sections_leads_come_before_the_rest_of_a_long_section():
    text = report(300)
    assert len(windows(text)) > len(SECTIONS)
    assert lines_of(text, summary_sentences=len(SECTIONS)) == list(SECTIONS.values())
