"""Running a template: its variables, filters, white space and gaps."""

import datetime
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tablesum_tf import TablesumError
from tablesum_tf.data import Table, fold
from tablesum_tf.options import LayoutOptions
from tablesum_tf.tables.copying.formats import EXACT, DateFormat, NumberFormat, TextFormat
from tablesum_tf.tables.schema.attributes import Date, Quantity, Text
from tablesum_tf.tables.schema.dates import date_fields
from tablesum_tf.tables.schema.inference import with_formula
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.templates.filters import filters_for
from tablesum_tf.tables.templates.names import variable_name, variable_names
from tablesum_tf.tables.templates.rendering import Template
from tests import toy

ROW = {
    "store": "Acme Ltd.",
    "online": 30000,
    "retail": 20500,
    "Last year": 40000,
    "day": "2026-03-05",
    "owner": "ann  lee",
    "week": 12,
}
COUNTRIES = [
    {"type": "region", "name": "Europe"},
    {"type": "country", "name": "italy", "cases": 1200},
    {"type": "country", "name": "Spain", "cases": 3400},
    {"type": "country", "name": "Malta", "cases": 5},
]
REPORT = """{% comment %}Values{% endcomment %}
{% assign total = "sum(online, retail)" | formula %}
{% assign change = "(total - [last year]) / [last year]" | formula %}

{{ store }} sold ${{ total | number: "#,##0" }} in {{ day | date: "%B" }},
{% if change > 0 %}up{% elsif change == 0 %}flat{% else %}down{% endif %}
{{ change | abs | number: "0.0%" }} on {{ last_year | number: "0" }}.
{{ "48000 < total < 50000" | doubt: "Is that strong?" }}
"""


def rendered(source, changes=None, row=ROW):
    """The schema is that of `row`, and the table has the `changes`."""
    schema, _ = toy.typed([{**row, "summary": "x"}, {**row, "summary": "y"}])
    _, (table,) = toy.typed([{**row, **(changes or {}), "summary": "x"}], schema)
    return Template(source, schema).render(table)


def long_text(source, records=COUNTRIES):
    return rendered(source, {"records": records}, {"records": COUNTRIES}).text


def test_a_report_has_its_text_and_the_source_of_each_value():
    text, copies, doubts = rendered(REPORT)
    assert text == "Acme Ltd. sold $50,500 in March, up 26.2% on 40000." and not doubts
    assert [(text[c.start : c.end], c.column, c.formula, len(c.value.cells)) for c in copies] == [
        ("Acme Ltd.", "store", "", 1),
        ("50,500", "total", "sum(online, retail)", 2),
        ("March", "day", "", 1),
        ("26.2%", "change", "(sum(online, retail) - [last year]) / [last year]", 3),
        ("40000", "Last year", "", 1),
    ]


def test_doubts_write_nothing():
    assert rendered(REPORT, {"retail": 19000}).doubts == [
        ("unsure", "Is that strong?", "", None, None)
    ]
    text, _, doubts = rendered('A{% if week > 1 %}{{ "Check." | warn }}{% endif %}.')
    assert text == "A." and [doubt.message for doubt in doubts] == ["Check."]
    source = 'A.{{ "week > 1" | doubt: "x" }}{% if week > 1 %}{{ "y" | warn }}{% endif %}'
    assert rendered(source, {"week": ""}) == ("A.", [], [])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('{{ ["Last year"] }} {{ "last_year / 8" | formula }}', "40000 5000"),
        ('{{ online | number: "#,##0.00", group: ".", mark: "," }}', "30.000,00"),
        (
            '{{ retail | number: "0.0", scale: -6 }} {{ retail | number: "#,##0", round: -3 }}',
            "0.0 20,000",
        ),
        ('{{ retail | number: "0", digits: 2, rounding: "half up" }}', "21000"),
        ('{{ week | number: "000" }} {{ 1234567 | number: "#,##,##0" }}', "012 12,34,567"),
        ('{{ week | times: -1 | number: "0;(0)" }} {{ week | number: "+0;-0" }}', "(12) +12"),
        (
            "{{ week | words }} {{ week | ordinal }} {{ week | ordinal_words }}",
            "twelve 12th twelfth",
        ),
        ("{{ online | words }} {{ online | ordinal_words }}", "30000 30000th"),
        ('{{ day | date: "%A %o %B, Q%q %Y (%-d/%m)" }}', "Thursday 5th March, Q1 2026 (5/03)"),
        (
            '{{ owner }}|{{ owner | title }}|{{ owner | part: " ", -1 | capital }}',
            "ann  lee|Ann  Lee|Lee",
        ),
        ("{{ online | divided_by: last_year }} {{ 7 | divided_by: 2 }}", "0.75 3"),
        ('{% if day > "2026-02-28" and week < 100 and week == "12" %}yes{% endif %}', "yes"),
        ('{% assign won = "week > 20" | formula %}{% if won %}yes{% else %}no{% endif %}', "no"),
        ('{% assign cap = 5 %}{{ "week - cap" | formula }}', "7"),
        ("{% case week %}{% when 1, 12 %}a{% else %}b{% endcase %}", "a"),
        (
            "{% unless week > 20 %}low{% endunless %}{% for n in (11..week) %} {{ n }}{% endfor %}",
            "low 11 12",
        ),
        ("{% capture x %}by {{ week }}{% endcapture %}{{ x | capital }}", "By 12"),
        (
            '{{ "names(online, retail, week)" | formula | join: ", ", " and " }}',
            "online, retail and week",
        ),
        ("It is a {{ week | minus: 4 }}% rise at {{ store }}.", "It is an 8% rise at Acme Ltd."),
        ("Va a {{ week | minus: 4 }} con ${{ week | times: -1 }}.", "Va a 8 con -$12."),
    ],
)
def test_variables_and_filters(source, expected):
    assert rendered(source).text == expected


def test_a_value_keeps_its_source_through_standard_filters():
    source = "{{ store | upcase | truncate: 4, '' }} {{ online | plus: retail | round }}"
    text, (name, total), _ = rendered(source)
    assert text == "ACME 50500" and name.column == "store"
    assert total.formula == "online + retail" and len(total.value.cells) == 2


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ region.name }}: {{ country.size }}, {{ country[-1].name }}", "Europe: 3, Malta"),
        (
            "{% for c in country limit: 2 %}{{ c.name }} {{ c.cases }}; {% endfor %}",
            "italy 1200; Spain 3400;",
        ),
        (
            '{% assign top = "ranked(country.cases, country.name)" | formula %}'
            "{{ top[1] | capital }}, {{ top.first }}, {{ top[-1] }}, {{ top | size }}",
            "Italy, Spain, Malta, 3",
        ),
        ('{{ country | sort: "cases" | reverse | map: "name" | join: "/" }}', "Spain/italy/Malta"),
        (
            '{{ country | sum: "cases" }} {{ country | where: "cases", 5 | map: "name" }}',
            "4605 Malta",
        ),
        (
            '{% assign few = "where(country.cases < 9, country.name)" | formula %}'
            "{{ few.size }} {{ few[0] }}{% for name in few %} {{ name }}{% endfor %}",
            "1 Malta Malta",
        ),
        ("One. {{ country[3].name }} is fourth. {{ country.name }} is one. Two.", "One. Two."),
    ],
)
def test_the_long_form(source, expected):
    assert long_text(source) == expected


def test_a_missing_record_or_key_is_a_gap():
    source = (
        'One. In {{ region.name }}. {% assign s = country | sort: "cases" %}{{ s[0].name }} won.'
    )
    assert long_text(source, [*COUNTRIES[1:], {"type": "country", "name": "Chad"}]) == "One."


def test_a_tie_is_a_doubt_where_it_is_written():
    source = 'Top: {{ "name_of_max(online, retail)" | formula }}.'
    text, _, (doubt,) = rendered(source, {"retail": 30000})
    assert doubt.kind == "unsure" and text[doubt.start : doubt.end] == "online"


def test_computed_values_and_other_rows_are_variables():
    rows = [{"shop": "A", "sales": sales, "summary": "x"} for sales in (10, 15)]
    schema = toy.typed(rows)[0].with_rows(LayoutOptions(series_column="shop"))
    schema = with_formula(schema, "the rise", "sales - previous(sales)", toy.typed(rows, schema)[1])
    template = Template("{{ shop }} sold {{ sales }}, up {{ the_rise }}.", schema)
    first, second = map(template.render, toy.typed(rows, schema)[1])
    assert (first.text, second.text) == ("A sold 10.", "A sold 15, up 5.")
    assert first.doubts[0].kind == "blank_cell" and "no row before" in first.doubts[0].message


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("\n One\n  two\t three \n\n", "One two three"),
        ("One.\n{% if week %}\n{% assign x = 1 %}\n{% endif %}\n{% # note %}\nTwo.", "One. Two."),
        ("One.\r\n\r\n{% if false %}\nNo.\n{% endif %}\n\n\nTwo.", "One.\n\nTwo."),
        ("One. {{ newline }}\nTwo.", "One.\nTwo."),
        ("A (\n{{ week }}\n)\n, b {% if false %}c{% endif %}.", "A (12), b."),
        ("Total : {{ week }} ; 5\u00a0%", "Total : 12 ; 5\u00a0%"),
    ],
)
def test_white_space(source, expected):
    assert rendered(source).text == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("A won (by R). B.", "A won. B."),
        ("A won (N; by R, or so).", "A won (12, or so)."),
        ("A won (R, N) well.", "A won (12) well."),
        ("A won (R; R).", "A won."),
        ("(R) then it won.", "Then it won."),
        ("It sold N, up R on May. B.", "It sold 12. B."),
        ("It sold N - up R; B won.", "It sold 12; B won."),
        ("It sold N , up R. B.", "It sold 12. B."),
        ("Il a vendu N\u00a0; en hausse de R.", "Il a vendu 12."),
        ("It sold N \uff0cup R", "It sold 12"),
        ("A won (N ; by R) well.", "A won (12) well."),
        ("It sold N; in May, it took R.", "It sold 12."),
        ("It sold N and took R.", "It sold 12."),
        ("A. It sold N and R. B.", "A. B."),
        ("It sold N (a, b) at R. B.", "B."),
        ("A won. It sold well, up R. B.", "A won. B."),
        ("In week N, it sold R. B.", "B."),
        ("In May, it sold N, up R.", "In May, it sold 12."),
        ("It {% if week > 1 %}rose{% endif %}, to R.", "It rose."),
        ("{% if week > 1 %}Well, it took R.{% endif %} B.", "B."),
        ("Prof. {{ owner }} of {{ store }} sold R. Dr. Who won.", "Dr. Who won."),
        ("It was {{ store }}. {{ owner }} sold R. N won.", "It was Acme Ltd. 12 won."),
        ("it was N. costs were R. all good.", "it was 12. all good."),
        ("It was N. R won. N lost.", "It was 12. 12 lost."),
        ("One.\n\nIt is R.\n\nTwo. It is R.", "One.\n\nTwo."),
        ("It {% if retail > 1 %}beat{% else %}missed{% endif %} it. B.", "B."),
        ("One. {% if retail > 1 %}It won.{% endif %} Two.", "One. Two."),
        ("One.{% unless retail > 1 %} It won.{% endunless %} Two.", "One. Two."),
        ("It sold N{% if retail > 1 %}, a record{% endif %}. B.", "It sold 12. B."),
        ("It won{% if retail > 1 %} (just){% endif %} today.", "It won today."),
        ("It sold N and {% if retail > 1 %}won{% endif %}.", "It sold 12."),
        ("One. {% case retail %}{% when 1 %}Low.{% else %}High.{% endcase %} Two.", "One. Two."),
        ('{% if retail > 1 %}{% assign w = "up" %}{% endif %}One. It is {{ w }}.', "One."),
        ("One. It is {{ week | plus: retail | number: '0' }}.", "One."),
    ],
)
def test_only_the_words_that_need_a_blank_go(source, expected):
    source = source.replace("R", "{{ retail }}").replace("N", "{{ week }}")
    text, copies, doubts = rendered(source, {"retail": "n/a"})
    assert text == expected
    assert [(doubt.kind, doubt.column) for doubt in doubts] == [("blank_cell", "retail")]
    assert all(text[copy.start : copy.end] == copy.value.text for copy in copies)


@pytest.mark.parametrize(
    "source",
    [
        "{% if owner %}x{% else %}None{% endif %}",
        "{% if owner == blank %}None{% endif %}",
        "{% unless owner != nil %}None{% endunless %}",
        '{% if owner and owner > "a" %}x{% else %}None{% endif %}',
        '{% case owner %}{% when "a" %}x{% when blank %}None{% endcase %}',
        '{{ owner | upcase | default: "None" }}',
    ],
)
def test_a_blank_that_the_template_handles_is_no_gap(source):
    assert rendered(source, {"owner": "n/a"}) == ("None", [], [])


def test_a_division_by_zero_is_named():
    text, _, (doubt,) = rendered(REPORT, {"Last year": 0})
    assert text == "Acme Ltd. sold $50,500 in March."
    assert doubt.kind == "undefined_value" and "divides by 'last year', which is 0" in doubt.message


PARTS = [
    "Word",
    "word",
    " ",
    "\n",
    "\n\n",
    ". ",
    ", ",
    "; ",
    " and ",
    "(",
    ")",
    "$",
    " a ",
    "{{ newline }}",
]
PARTS += ["{{ store }}", "{{ week }}", "{{ retail }}", "{% if retail > 1 %}x.{% endif %}"]


@given(st.lists(st.sampled_from(PARTS), max_size=14))
def test_no_gap_is_left_and_every_copy_is_in_its_place(parts):
    text, copies, _ = rendered("".join(parts), {"retail": ""})
    assert "issing" not in text and text == text.strip()
    assert all(text[copy.start : copy.end] == copy.value.text for copy in copies)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{{ stor }}", "no variable 'stor'. The columns are store, online, retail, last_year"),
        ("{% if false %}{{ store.nam }}{% endif %}", "no column 'nam'"),
        ("{% if week %}{% elsif nope > 1 %}{% endif %}", "no variable 'nope'"),
        ("{{ week | numbr }}", "no filter 'numbr'"),
        ('{{ week | number: "0", rounding: "sideways" }}', "rounding must be"),
        ('{{ week | number: "0", decimals: 2 }}', "decimals"),
        ('{{ week | number: "abc" }}', "is no pattern"),
        ('{{ week | number: "0.0E0" }}', "is no pattern"),
        ('{{ day | date: "%Q" }}', "no part of a date"),
        ('{{ "weak + 1" | formula }}', "no column 'weak'. The columns are"),
        ('{{ "rank(week)" | formula }}', "--group_column"),
        ("{{ week | formula }}", "after a text in quotes"),
        ('{% if week %}{% assign x = 1 %}{% endif %}{{ "x" | formula }}', "cannot use 'x'"),
        ('{% include "other" %}', "include"),
        ("{% if week %}", "end"),
        ("{% break %}", "belongs in a loop"),
        ("{% for a in (1..999) %}{% for b in (1..999) %}{% endfor %}{% endfor %}", "limit"),
        ("{% for a in (1..99999) %}{{ store }}{% endfor %}", "longer than"),
        (
            '{% assign s = "a" %}{% for a in (1..99) %}{% assign s = s | append: s %}{% endfor %}',
            "longer than",
        ),
        ("{{ (1..999999999) | join }}", "longer than"),
        ("{{ week | plus }}", "plus"),
    ],
)
def test_a_mistake_names_its_line(source, message):
    with pytest.raises(TablesumError, match=r"^report\.liquid, line 2") as error:
        rendered(f"Fine.\n{source}")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("column", "name"),
    [
        ("Last year ($)", "last_year"),
        ("windSpeed", "wind_speed"),
        ("2024", "column_2024"),
        ("limit", "limit_"),
        ("Größe", "größe"),
        ("売上", "売上"),
    ],
)
def test_variable_names(column, name):
    assert variable_name(column) == name


def table_of(schema, *texts):
    records = [schema.record(index, {index: text}) for index, text in enumerate(texts)]
    return Table(1, (), typed=records)


@given(st.lists(st.text(min_size=1, max_size=6), min_size=1, max_size=3, unique_by=fold))
def test_every_column_has_a_variable_of_its_own(columns):
    schema = Schema.of_columns([Text(column) for column in columns])
    template = Template("".join(f"{{{{ {n} }}}}" for n in variable_names(schema).values()), schema)
    texts = [f"t{index}" for index in range(len(columns))]
    assert template.render(table_of(schema, *texts)).text == "".join(texts)


def written(attribute, text, filters):
    schema = Schema.of_columns([attribute])
    return Template(f"{{{{ x {filters} }}}}", schema).render(table_of(schema, text)).text


@given(
    st.builds(
        NumberFormat,
        scale=st.sampled_from([0, 2, -3, -6]),
        min_decimals=st.integers(0, 2),
        max_decimals=st.sampled_from([EXACT, -3, 0, 1, 2]),
        rounding=st.sampled_from(["nearest", "half up", "down", "up"]),
        group=st.sampled_from(["", ",", ".", " ", "'"]),
        mark=st.sampled_from(".,"),
        signed=st.booleans(),
        spelled=st.sampled_from(["", "", "", "word", "Word", "ordinal", "ordinal word"]),
        digits=st.integers(0, 3),
    ),
    st.integers(-3, 25) | st.decimals(-(10**9), 10**9, places=3),
    st.booleans(),
)
def test_filters_write_what_a_number_format_writes(style, value, percent):
    text = plain(float(value))
    found = written(Quantity("x", 8), text, filters_for(style, percent))
    assert not style(text) or found == style(text) + ("%" if percent else "")


@given(
    st.sampled_from(["", "lower", "upper", "title", "capital", "initial", "spaced"]),
    st.sampled_from(["", " ", ",", '"']),
    st.integers(-1, 2),
    st.text('aB _,"', min_size=1, max_size=8),
)
def test_filters_write_what_a_text_format_writes(case, split, part, text):
    style = TextFormat(case, split, part)
    assert written(Text("x"), text, filters_for(style)) == style(text)


@given(
    st.lists(
        st.sampled_from([*(f"{{{name}}}" for name in date_fields("2026-03-05")), "/", "%"]),
        min_size=1,
    ),
    st.dates(datetime.date(1900, 1, 1)),
)
def test_filters_write_what_a_date_format_writes(pieces, day):
    style = DateFormat("".join(pieces))
    assert written(Date("x"), str(day), filters_for(style)) == style(str(day))


def test_the_chains_read_plainly():
    assert filters_for(NumberFormat()) == filters_for(TextFormat()) == ""
    assert filters_for(NumberFormat(0, 0, 0, group=",", signed=False)) == '| abs | number: "#,##0"'
    assert filters_for(NumberFormat(2, 1, 1), percent=True) == '| number: "0.0%"'


def test_the_docs_table_of_filters_is_true():
    page = (toy.ROOT / "docs" / "templates.md").read_text("utf-8")
    section = page.partition("## Filters")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(.*)` \| (.*) \| (.*) \|$", section, re.MULTILINE)
    assert len(rows) > 10
    for filters, value, expected in rows:
        assert written(Text("x"), value, f"| {filters}") == expected
