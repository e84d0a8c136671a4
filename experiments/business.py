"""Made-up business corpora of four shapes. Test rows have names and figures of their own."""

import datetime
import random
from collections.abc import Callable
from typing import Any

Row = dict[str, Any]
_SYLLABLES = {
    False: "al ben cor da el fin gar hol is jun kel lor mar nor os pel ril sol tor ven".split(),
    True: "bré cu dø fay gwy hå ix kró lu mü ny oph qua rø sz thu ul vå wy zé".split(),
}
_CHARACTERS = {False: "山川田中村本井上木林大小高", True: "佐藤鈴渡辺伊加吉清水森池橋"}


class Draw(random.Random):
    """Test rows draw their names from other syllables, and their figures' last digit is odd."""

    def __init__(self, seed: int, test: bool) -> None:
        super().__init__(2 * seed + test)
        self.test = test

    def name(self, least: int, most: int) -> str:
        words = (self.choices(_SYLLABLES[self.test], k=2) for _ in range(self.randint(least, most)))
        return " ".join("".join(word).capitalize() for word in words)

    def figure(self, low: float, high: float, decimals: int = 0) -> Any:
        scale = 10**decimals
        units = self.randrange(round(low * scale) // 2, round(high * scale) // 2) * 2 + self.test
        return units / scale if decimals else units

    def day(self) -> datetime.date:
        return datetime.date(2024 + 2 * self.test, 1, 1) + datetime.timedelta(self.randrange(700))


def sales(draw: Draw) -> Row:
    """Money, a fraction as a percentage, a signed change, and three thresholds."""
    store, manager = draw.name(1, 3), draw.name(2, 2)
    region = draw.choice(["North", "South", "East Coast", "West Coast"])
    revenue, margin = draw.figure(200, 90_000, 2), draw.figure(0, 0.4, 3)
    change = draw.figure(-40, 60)
    verdict = "a strong" if revenue >= 50_000 else "a fair" if revenue >= 12_000 else "a weak"
    orders = f"{'up' if change > 0 else 'down'} {abs(change)}" if change else "unchanged"
    text = (
        f"{store} ({region}) had {verdict} month, with revenue of ${revenue:,.2f} and a margin of "
        f"{margin:.1%}. Orders were {orders}."
    )
    text += f" {manager} should review prices." if margin < 0.1 else f" Well done, {manager}!"
    cells = {"store": store, "region": region, "manager": manager, "revenue": revenue}
    return {**cells, "margin": margin, "change": change, "summary": text}


def shipments(draw: Draw) -> Row:
    """An id in the text, dates, a comparison of two columns, a plural, and a missing cell."""
    order, customer = f"SO-{draw.figure(10_000, 99_999)}", draw.name(2, 4)
    due = draw.day()
    arrived = due + datetime.timedelta(draw.randint(-6, 6))
    boxes, weight = draw.choice([1, draw.figure(2, 60)]), draw.figure(0.5, 2500, 1)
    carrier = draw.choice([None, draw.name(1, 2), draw.name(1, 2)])
    text = (
        f"Order {order} for {customer} arrived {'late' if arrived > due else 'on time'} on "
        f"{arrived:%B} {arrived.day}, {arrived.year}: {boxes} box{'es' * (boxes != 1)}, "
        f"{weight:,.1f} kg{' by freight' * (weight > 1000)}."
    )
    text += f" The carrier was {carrier.upper()}." if carrier else " No carrier is on record."
    cells = {"id": order, "customer": customer, "due": str(due), "arrived": str(arrived)}
    return {**cells, "boxes": boxes, "weight": weight, "carrier": carrier, "summary": text}


def budgets(draw: Draw) -> Row:
    """Thousands and millions, a ratio, a threshold for each category, and columns of noise."""
    project, lead = draw.name(1, 3), draw.name(2, 2)
    kind, budget = draw.choice(["research", "building", "software"]), draw.figure(2e4, 4e6)
    spent, staff = draw.figure(0.5 * budget, 1.4 * budget), draw.figure(2, 200)

    def money(amount: int) -> str:
        return f"£{amount / 1e6:.2f} million" if amount >= 1e6 else f"£{amount / 1e3:.0f}k"

    state = "far over" if spent > 1.2 * budget else "over" if spent > budget else "within"
    size = "large" if staff >= {"research": 40, "building": 120, "software": 80}[kind] else "small"
    text = (
        f'{kind.capitalize()} project "{project}" is {state} budget at {money(spent)} of '
        f"{money(budget)}. {lead.split()[-1]} leads a {size} team of {staff}."
    )
    noise = {f"code {number}": draw.figure(0, 1000) for number in range(1, 5)}
    cells = {"project": project, "type": kind, "lead": lead, "budget": budget, "spent": spent}
    return {**cells, "staff": staff, **noise, "summary": text}


def inspections(draw: Draw) -> Row:
    """German texts with decimal commas, Japanese names, a range, and a rule on two columns."""
    site = "".join(draw.choices(_CHARACTERS[draw.test], k=draw.randint(2, 4)))
    shift = draw.choice(["6-14", "14-22", "8-17"])
    degrees, defects = draw.figure(-15, 35, 1), draw.figure(0, 5000)
    start, end = shift.split("-")
    temperature, count = f"{degrees:.1f}".replace(".", ","), f"{defects:,}".replace(",", ".")
    result = "nicht bestanden" if defects > 3000 or degrees < -5 else "bestanden"
    text = (
        f"Werk {site} hat die Prüfung von {start} bis {end} Uhr {result}: {count} Fehler bei "
        f"{temperature} °C."
    )
    return {"Werk": site, "Schicht": shift, "Grad": degrees, "Fehler": defects, "summary": text}


CORPORA: dict[str, Callable[[Draw], Row]] = {
    each.__name__: each for each in (sales, shipments, budgets, inspections)
}


def rows(corpus: str, count: int, test: bool = False, seed: int = 0) -> list[Row]:
    draw = Draw(seed, test)
    return [CORPORA[corpus](draw) for _ in range(count)]
