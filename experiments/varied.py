"""Made-up reports in varied wording, with slips and typos, and a judge of any text against them.

A corpus gives each row its `messages`: patterns in which `[a|b]` is a free choice. A text takes one
wording of each. So the same patterns write the examples, and say whether a new text is right.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from experiments.business import Draw, Row

_SLIP_SHARE, _TYPO_SHARE, _SWAP_SHARE, _OPTIONAL_SHARE = 0.05, 0.05, 0.4, 0.75
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_MONTHS = """January February March April May June July August September October November
    December""".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth".split()


class Report(NamedTuple):
    """A row's cells, and the patterns of what a text must say and of what it may."""

    cells: Row
    messages: Sequence[str]
    optional: Sequence[str] = ()


class Corpus(NamedTuple):
    """`settings` are those that a user would give `train`."""

    reports: Callable[[Draw], Iterator[Report]]
    settings: dict[str, Any]


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def clinics(draw: Draw) -> Iterator[Report]:
    """A change, a comparison with a column that the text states, and a count with its plural."""
    while True:
        name, month = draw.name(1, 2), draw.choice(_MONTHS)
        before = draw.figure(800, 6000)
        visits = before + draw.choice([-1, 1]) * draw.randint(before // 50, before // 4)
        plan = round(visits * draw.uniform(0.85, 1.15), -1) + 5
        cancelled = draw.choice([0, 1, 2, 3, 4, 5, 7, 9, 12])
        change = f"{abs(visits - before) / before:.1%}"
        rose, up = ("[rose|climbed]", "up") if visits > before else ("[fell|dropped]", "down")
        beat, above = ("beat", "above") if visits >= plan else ("missed", "below")
        count = cancelled or "[no|no|0]"
        were = "was 1 cancellation" if cancelled == 1 else f"were {count} cancellations"
        cells = {"clinic": name, "month": month, "visits": visits, "last month": before}
        yield Report(
            {**cells, "plan": int(plan), "cancelled": cancelled},
            [
                f"[Visits to {name} {rose} {change} in {month}, to {visits:,}."
                f"|{name} saw {visits:,} patients in {month}, {up} {change} on the month before."
                f"|In {month}, {name} had {visits:,} visits ({up} {change}).]",
                f"[It {beat} its plan of {plan:,.0f}.|That is {above} the plan of {plan:,.0f}.]",
            ],
            [f"There {were}."],
        )


def orchards(draw: Draw) -> Iterator[Report]:
    """A rounded total, the best part and the runner-up, and the list below a limit."""
    fruits = ["apples", "pears", "plums", "cherries", "quinces"]
    while True:
        name, kilos = draw.name(1, 1), {fruit: draw.figure(2000, 30_000) for fruit in fruits}
        total = sum(kilos.values())
        best, second, *_ = sorted(fruits, key=kilos.__getitem__, reverse=True)
        amount = f"[{total:,}|{total:,}|about {round(total, -3):,}]"
        short = [fruit for fruit in fruits if kilos[fruit] < 10_000]
        quota = "[Every crop met its quota.|No crop missed its quota.]"
        if short:
            quota = f"{_listed(short).capitalize()} [missed|fell short of] the quota."
        yield Report(
            {"orchard": name, **kilos},
            [
                f"[{name} picked {amount} kg this season.|The harvest at {name} was {amount} kg.]",
                f"[{best.title()} led with {kilos[best]:,} kg, ahead of {second}."
                f"|The largest crop was {best} at {kilos[best]:,} kg, and {second} came next.]",
                quota,
            ],
        )


def contracts(draw: Draw) -> Iterator[Report]:
    """A profit or loss, millions, and a verdict whose limit stands in no cell."""
    while True:
        client, income = draw.name(2, 2), draw.figure(1.1e6, 9e6)
        costs = draw.figure(0.6 * income, 1.3 * income)
        due, used = draw.randint(20, 90), draw.randint(15, 95)
        result, money = abs(income - costs), f"[£{income:,}|about £{income / 1e6:.1f} million]"
        profit, earned = ("profit", "earned") if income >= costs else ("loss", "lost")
        late = "late" if used > due else "on time"
        cells = {"client": client, "income": income, "costs": costs}
        yield Report(
            {**cells, "days allowed": due, "days used": used},
            [
                f"[The work for {client} brought in {money}.|{client} paid us {money}.]",
                f"[We made a {profit} of £{result:,}.|The job {earned} £{result:,} after costs.]",
                f"[It finished {late}, after {used} days."
                f"|Delivery was {late} and took {used} days.]",
            ],
        )


def libraries(draw: Draw) -> Iterator[Report]:
    """Across rows: the row before, a rank, and the group's mean."""
    loans = {draw.name(1, 1) + suffix: draw.figure(3000, 9000) for suffix in "abcdefgh"}
    for week in range(1, 10_000):
        before = loans
        loans = {name: draw.figure(3000, 9000) for name in before}
        mean = sum(loans.values()) / len(loans)
        for name, count in loans.items():
            rank = _ORDINALS[sum(other > count for other in loans.values())]
            more = "more" if count > before[name] else "fewer"
            above = "above" if count > mean else "below"
            yield Report(
                {"branch": name, "week": week, "loans": count},
                [
                    f"[{name} lent|Readers at {name} borrowed] {count:,} books, "
                    f"{abs(count - before[name]):,} {more} than the week before.",
                    f"[It ranked|The branch came] {rank} of 8, {above} the average.",
                ],
            )


def depots(draw: Draw) -> Iterator[Report]:
    """The long form: a total, and the top two records with their own figures."""
    while True:
        name = draw.name(1, 1)
        routes: list[Row] = [
            {"type": "route", "name": draw.name(2, 2), "parcels": parcels, "vans": vans}
            for parcels in draw.sample(range(400, 9000), draw.randint(4, 8))
            for vans in [draw.randint(3, 19)]
        ]
        first, second = (
            "{name} ({parcels:,}, or {:,.0f} a van)".format(
                route["parcels"] / route["vans"], **route
            )
            for route in sorted(routes, key=lambda route: -route["parcels"])[:2]
        )
        total = sum(route["parcels"] for route in routes)
        yield Report(
            {"records": [{"type": "depot", "name": name}, *routes]},
            [
                f"[{name} moved {total:,} parcels on {len(routes)} routes."
                f"|The {len(routes)} routes of {name} carried {total:,} parcels.]",
                f"[The busiest were {first} and {second}.|{first} led, followed by {second}.]",
            ],
        )


def werke(draw: Draw) -> Iterator[Report]:
    """German, with its separators: a difference, and a share."""
    while True:
        name, made = draw.name(1, 1), draw.figure(4000, 60_000)
        planned, faulty = draw.figure(0.8 * made, 1.2 * made) + 1, draw.figure(50, made // 12)
        count, gap = (f"{number:,}".replace(",", ".") for number in (made, abs(made - planned)))
        share = f"{100 * faulty / made:.1f}".replace(".", ",")
        mehr, ueber = ("mehr", "über") if made > planned else ("weniger", "unter")
        yield Report(
            {"Werk": name, "Stück": made, "Soll": planned, "Ausschuss": faulty},
            [
                f"[Das Werk {name} fertigte {count} Teile, {gap} {mehr} als geplant."
                f"|Mit {count} Teilen lag {name} um {gap} {ueber} dem Soll.]",
                f"[Der Ausschuss betrug {share} %.|Fehlerhaft waren {share} % der Teile.]",
            ],
        )


CORPORA = {
    "clinics": Corpus(clinics, {}),
    "orchards": Corpus(orchards, {}),
    "contracts": Corpus(contracts, {}),
    "libraries": Corpus(libraries, {"group_column": "week", "series_column": "branch"}),
    "depots": Corpus(depots, {}),
    "werke": Corpus(werke, {}),
}
# Every sheet starts with so many rows without a text, which give a series its first row before.
LEAD_IN = 8


def reports(corpus: str, count: int, seed: int, test: bool = False) -> list[Report]:
    """`count` is rounded up to whole groups, after the `LEAD_IN`."""
    source = CORPORA[corpus].reports(Draw(seed, test))
    return [next(source) for _ in range(LEAD_IN + -(-count // LEAD_IN) * LEAD_IN)]


def sheet(corpus: str, texts: int, seed: int, rows: int = 100) -> list[Row]:
    """Rows to train on, of which so many have a text."""
    draw = random.Random(seed)
    return [
        {**report.cells, "summary": write(report, draw) if 0 <= at - LEAD_IN < texts else ""}
        for at, report in enumerate(reports(corpus, max(rows, texts), seed))
    ]


def write(report: Report, draw: random.Random) -> str:
    patterns = [*report.messages, *(p for p in report.optional if draw.random() < _OPTIONAL_SHARE)]
    if len(patterns) > 2 and draw.random() < _SWAP_SHARE:
        patterns[-2:] = patterns[:-3:-1]
    text = " ".join(patterns)
    while _CHOICE.search(text):
        text = _CHOICE.sub(lambda choice: draw.choice(choice[1].split("|")), text)
    if draw.random() < _SLIP_SHARE:
        at = draw.choice(list(re.finditer("[0-9]", text))).start()
        text = f"{text[:at]}{int(text[at]) % 9 + 1}{text[at + 1 :]}"
    long_words = list(re.finditer(r"(?<= [a-z]{2})[a-z]{3}", text))
    if draw.random() < _TYPO_SHARE and long_words:
        at = draw.choice(long_words).start()
        text = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return text


def is_right(report: Report, text: str) -> bool:
    """Whether it has a true wording of each message, and nothing else but optional ones."""
    for pattern in [*report.messages, *report.optional]:
        wordings = re.escape(pattern).replace(r"\[", "(?:").replace(r"\]", ")").replace(r"\|", "|")
        text, count = re.subn(wordings, "", text, count=1)
        if not count and pattern in report.messages:
            return False
    return not text.strip()
