"""Text that is a quantity: ISO 8601 is read, local spellings are refused, and codes stay categories."""

import datetime

import numpy as np
import pytest
from containers import CONTAINERS, ENTRIES, PARAMS
from helpers import fit, r2, same_trees
from numpy.testing import assert_array_equal

import gbdt

STEP = np.arange(60)
LABEL = np.sqrt(STEP)
START = datetime.datetime(2023, 12, 20, tzinfo=datetime.UTC)
DAYS = [START + datetime.timedelta(days=7 * int(step)) for step in STEP]
MOMENTS = [START + datetime.timedelta(minutes=23 * int(step)) for step in STEP]
ZONES = [datetime.timezone(datetime.timedelta(hours=hours)) for hours in (-8, 0, 5.5)]
table_of = CONTAINERS["numpy"]

ISO_MOMENTS = {
    "space": lambda i, moment: f"{moment:%Y-%m-%d %H:%M:%S}",
    "minutes": lambda i, moment: f"{moment:%Y-%m-%dT%H:%M}",
    "zulu": lambda i, moment: f"{moment:%Y-%m-%dT%H:%M:%S}.000Z",
    "nanoseconds": lambda i, moment: f"{moment:%Y-%m-%d %H:%M:%S}.000000000",
    "zones": lambda i, moment: moment.astimezone(ZONES[i % 3]).isoformat(),
    "compact": lambda i, moment: f"{moment:%Y%m%dT%H%M%S}",
    "named_zone": lambda i, moment: f"\ufeff{moment:%Y-%m-%d %H:%M:%S} UTC",
    "padded": lambda i, moment: f" {moment:%Y-%m-%d %H:%M:%S+00} ",
}


@pytest.mark.parametrize("spelling", ISO_MOMENTS)
def test_iso_text_is_the_instant_that_it_names(spelling, container):
    texts = container("when", [ISO_MOMENTS[spelling](i, moment) for i, moment in enumerate(MOMENTS)])
    typed = table_of("when", MOMENTS)
    model = fit(texts, LABEL, **PARAMS)
    expected = fit(typed, LABEL, **PARAMS)
    assert same_trees(model, expected)
    assert_array_equal(model.predict(typed), expected.predict(texts))


def test_iso_dates_with_gaps_at_every_entry(container, entry):
    texts = [None if i % 9 == 0 else "" if i % 9 == 1 else f"{day:%Y-%m-%d}" for i, day in enumerate(DAYS)]
    numbers = np.where(STEP % 9 < 2, np.nan, STEP)[:, None]
    assert_array_equal(entry(container("day", texts), LABEL), entry(numbers, LABEL))


@pytest.mark.parametrize(
    "spell", [datetime.datetime.time, "{:%H:%M}".format, "{:%H:%M:%S}.5".format], ids=["objects", "minutes", "seconds"]
)
def test_times_of_day_have_an_order(spell, container):
    values = list(map(spell, MOMENTS))
    model = fit(container("at", values[::2]), LABEL[::2], **PARAMS)
    assert r2(model.predict(container("at", values[1::2])), LABEL[1::2]) > 0.95
    assert ":" in gbdt.replay(model, (container("at", values[::2]), LABEL[::2])).tree(0).root.split.question


def test_iso_months_and_numpys_own_text():
    months = np.array([[f"{2019 + step // 12}-{step % 12 + 1:02}"] for step in STEP])
    assert r2(fit(months[::2], LABEL[::2], **PARAMS).predict(months[1::2]), LABEL[1::2]) > 0.95


def test_a_date_column_refuses_other_text_at_prediction(container):
    model = fit(container("day", [f"{day:%Y-%m-%d}" for day in DAYS]), LABEL)
    with pytest.raises(ValueError, match="'day' holds date values in the model, but text such as '31/01/2024'"):
        model.predict(container("day", ["2024-01-30", "31/01/2024"]))


AMOUNTS = [1000 + 137.25 * step for step in STEP]
NUMBER_SPELLINGS = {
    "german": lambda v: f"{v:,.2f}".translate(str.maketrans(",.", ".,")),
    "french": lambda v: f"{v:,.2f}".replace(",", "\u202f").replace(".", ","),
    "swiss": lambda v: f"{v:,.0f}".replace(",", "'"),
    "indian": lambda v: f"₹{v // 1000:.0f},{v % 100:02.0f},000",
    "euros": "{:.0f} €".format,
    "currency_code": "USD {:,.2f}".format,
    "reais": lambda v: f"R$ {v:.2f}".replace(".", ","),
    "percent": lambda v: f"{v / 100:.0f}%",
    "brackets": lambda v: f"({v:,.0f})" if v < 5000 else f"{v:,.0f}",
    "true_minus": "−{:.0f}".format,
    "units": "{:.0f} km/h".format,
    "area": "{:.0f} m²".format,
    "degrees": lambda v: f"{v / 100:.1f}°C",
    "suffix": lambda v: f"{v / 1000:.1f}k",
    "feet": lambda v: f"{v // 2000:.0f}'{v % 12:.0f}\"",
    "duration": lambda v: f"{v // 600:.0f}h {v % 60:.0f}m",
    "unknown_currency": "S/ {:,.2f}".format,
    "rand": "R{:,.2f}".format,
    "rent": "${:.0f} per month".format,
    "two_words": "{:.0f} square feet".format,
    "unknown_unit": "{:.0f}Nm".format,
    "turkish_percent": lambda v: f"%{v / 100:.1f}",
    "quoted": "'{:.2f}'".format,
    "whole": "{:.0f}".format,
    "stray_word": lambda v: "n/a" if v > 9000 else f"{v:.2f}",
}
DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%B %Y", "%d %b"]
DATE_FORMATS += ["%m/%d/%Y %I:%M %p", "%a, %d %b %Y %H:%M:%S GMT", "%Y年%m月%d日", "%d. März %Y", "%d/%m"]
DATE_FORMATS += ["%d-%m", "%d.%m.%y", "%Y_%m_%d", "%Y%m%d_%H%M%S", "%H:%M %d/%m/%Y", "[%d/%b/%Y:%H:%M]", "Week %V %Y"]


@pytest.mark.parametrize("spelling", NUMBER_SPELLINGS)
def test_numbers_in_a_local_spelling_are_refused(spelling):
    texts = list(map(NUMBER_SPELLINGS[spelling], AMOUNTS))
    with pytest.raises(ValueError, match="'price' holds numbers, such as .*to_numeric.*categorical_feature") as caught:
        fit(table_of("price", texts), LABEL)
    assert any(repr(text) in str(caught.value) for text in texts)


@pytest.mark.parametrize("pattern", DATE_FORMATS)
def test_dates_in_a_local_spelling_are_refused(pattern):
    with pytest.raises(ValueError, match="'day' holds dates or times, such as .*to_datetime.*categorical_feature"):
        fit(table_of("day", [format(day, pattern) for day in DAYS]), LABEL)


@pytest.mark.parametrize(
    "texts",
    [["$5", "$10", "$20"] * 20, [f"{day:%Y-%m-%d}" for day in DAYS[1:]] + ["unknown"]],
    ids=["few_prices", "iso_with_a_stray_word"],
)
def test_the_refusal_is_the_same_at_every_entry(texts, container, entry):
    with pytest.raises(ValueError, match="column 'it' holds"):
        entry(container("it", texts), LABEL)


@pytest.mark.parametrize(
    ("texts", "culprit"),
    [
        ([f"{day:%Y-%m-%d}" for day in DAYS[1:]] + ["2024-02-30"], "2024-02-30"),
        ([f"{moment:%H:%M}" for moment in MOMENTS[1:]] + ["9:05"], "9:05"),
        (["$5", "$10", "$20"] * 19 + ["-", "?", "n/a"], "-"),
    ],
)
def test_the_refusal_names_the_stray_cell(texts, culprit):
    with pytest.raises(ValueError, match=f"with text such as '{culprit}' among them"):
        fit(table_of("it", texts), LABEL)


@pytest.mark.parametrize("spell", ["${}.50".format, "2024-01-1{}".format], ids=["price", "iso"])
def test_a_column_that_is_declared_categorical_stays_so(spell, container):
    table = container("it", [spell(step % 3) for step in STEP])
    label = np.array([0.0, 9, 2])[STEP % 3]
    model = fit(table, label, categorical=["it"], **PARAMS)
    assert model.trees[0].categories
    assert model.predict(table) == pytest.approx(label, abs=1e-3)


CODES = {
    "padded": "{:03}".format,
    "letter_first": "A{}".format,
    "seats": lambda i: f"{i // 6 + 1}{'ABCDEF'[i % 6]}",
    "postcodes": "SW{}A 1AA".format,
    "icd": lambda i: f"E{i + 10}.{i % 9}",
    "phones": "555-01{:02}".format,
    "addresses": "10.0.0.{}".format,
    "hashes": lambda i: f"{i * 2654435761 % 2**32:08x}",
    "few_whole_numbers": lambda i: str(i % 5),
    "terms": lambda i: ["36 months", "60 months"][i % 2],
    "age_bands": lambda i: ["18-24", "25-34", "35-44", "65+"][i % 4],
    "house_styles": lambda i: ["1Story", "1.5Fin", "2Story", "2.5Unf", "SLvl"][i % 5],
    "slots": lambda i: ["08:00-10:00", "09:00-09:30", "07:00-11:00"][i % 3],
    "seasons": lambda i: ["2008-09", "2009-10", "2010-11"][i % 3],
    "generations": lambda i: f"Gen {i % 4}",
    "cars": lambda i: ["RS3", "RS4", "RS6"][i % 3],
    "variants": "rs22{}".format,
    "stores": "Store {}".format,
    "long_addresses": "192.168.101.1{:02}".format,
    "schooling": lambda i: ["<12 yrs", "12 yrs", "13-15 yrs", "16 yrs", ">16 yrs"][i % 5],
    "months": lambda i: ["Jan", "Feb", "March", "May"][i % 4],
}


@pytest.mark.parametrize("kind", CODES)
def test_codes_and_choices_stay_categories(kind):
    texts = list(map(CODES[kind], STEP.tolist()))
    assert fit(table_of("code", texts), LABEL, 1).pandas_categorical == [sorted(set(texts))]


def test_padded_codes_in_numpys_own_text_stay_categories():
    codes = np.array([["007"], ["010"], ["042"]] * 20)
    assert ENTRIES["saved"](codes, np.array([0.0, 9, 2] * 20))[:3] == pytest.approx([0, 9, 2], abs=0.05)
    assert fit(codes, LABEL, 1).pandas_categorical == [["007", "010", "042"]]
