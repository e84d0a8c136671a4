"""Made-up business corpora of several shapes. Test rows have names and figures of their own."""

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


def channels(draw: Draw) -> Row:
    """A total, its change from last year in money and per cent, and the largest part's share."""
    parts = {name: draw.figure(500, 40_000) for name in ("online", "retail", "wholesale")}
    total, top = sum(parts.values()), max(parts, key=parts.__getitem__)
    branch, last = draw.name(1, 2), draw.figure(0.6 * total, 1.4 * total)
    text = (
        f"{branch} sold ${total:,} in total, {'up' if total >= last else 'down'} "
        f"${abs(total - last):,} ({abs(total - last) / last:.1%}) on last year. "
        f"{top.title()} was the largest channel at ${parts[top]:,}, or {parts[top] / total:.0%}."
    )
    return {"branch": branch, **parts, "last year": last, "summary": text}


def stays(draw: Draw) -> Row:
    """Days between dates, a price from those, a fixed rate of tax, and a mean."""
    guest, arrival, nights = draw.name(2, 2), draw.day(), draw.randint(2, 20)
    rate, marks = draw.figure(40, 300), {k: draw.randint(1, 10) for k in ("room", "food", "staff")}
    text = (
        f"{guest} stayed {nights} nights at £{rate} and paid £{nights * rate:,}, plus "
        f"£{0.12 * nights * rate:,.2f} in tax. The marks were {marks['room']} for the room, "
        f"{marks['food']} for food and {marks['staff']} for staff, a mean of "
        f"{sum(marks.values()) / 3:.1f}."
    )
    days = {"arrival": str(arrival), "departure": str(arrival + datetime.timedelta(nights))}
    return {"guest": guest, **days, "rate": rate, **marks, "summary": text}


def harvests(draw: Draw) -> Row:
    """Every part is listed, and the largest and smallest are named in other words."""
    words = {"t_wheat": "wheat", "t_barley": "barley", "t_oats": "oats", "t_osr": "rapeseed"}
    tonnes = {name: draw.figure(5, 900, 1) for name in words}
    farm, target, total = draw.name(1, 2), draw.figure(800, 2800), sum(tonnes.values())
    order, listed = (
        sorted(tonnes, key=tonnes.__getitem__),
        [f"{tonnes[k]} t of {words[k]}" for k in words],
    )
    text = (
        f"{farm} Farm brought in {', '.join(listed[:-1])} and {listed[-1]}. The total of "
        f"{total:,.1f} t is {total / target:.0%} of the target. Its main crop was "
        f"{words[order[-1]]}, and its smallest {words[order[0]]}."
    )
    return {"farm": farm, "target": target, **tonnes, "summary": text}


def meters(draw: Draw) -> Row:
    """The long form: a series of any length, with its count, sum, peak and latest reading."""
    site, start = draw.name(1, 2), draw.day()
    days = [start + datetime.timedelta(n) for n in range(draw.randint(3, 9))]
    used = [2 * n + draw.test for n in draw.sample(range(20, 450), len(days))]
    peak, readers = used.index(max(used)), [draw.name(1, 1) for _ in days]
    text = (
        f"{site} used {sum(used):,} kWh over {len(days)} days. {readers[peak]} read the peak of "
        f"{used[peak]} kWh on {days[peak]:%A}, and the latest reading is {used[-1]} kWh."
    )
    readings = [
        {"type": "reading", "day": str(day), "kwh": kwh, "reader": reader}
        for day, kwh, reader in zip(days, used, readers, strict=True)
    ]
    draw.shuffle(readings)
    return {"records": [{"type": "site", "name": site}, *readings], "summary": text}


CORPORA: dict[str, Callable[[Draw], Row]] = {
    each.__name__: each
    for each in (sales, shipments, budgets, inspections, channels, stays, harvests, meters)
}


def rows(corpus: str, count: int, test: bool = False, seed: int = 0) -> list[Row]:
    draw = Draw(seed, test)
    return [CORPORA[corpus](draw) for _ in range(count)]
