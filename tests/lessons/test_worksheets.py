"""Each worksheet's answer against independent arithmetic in fractions, from the problem as it is printed."""

import re
import shutil
import subprocess
from fractions import Fraction
from itertools import pairwise

import pytest

import gbdt
from gbdt.explain.render.document import Lines, Note, Table, Title
from gbdt.explain.render.markup import to_latex, to_markdown


def printed(sheet):
    """The table and the parameters, read back from the Markdown."""
    text = sheet.to_markdown()
    rows = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("|") and "---" not in line]
    given = {name: [None if cell == "missing" else Fraction(cell) for cell in cells] for name, *cells in rows}
    given |= {name: Fraction(value) for name, value in re.findall(r"(lambda_l\d) = (\d+)", text)}
    if rate := re.search(r"rate of (\d+/\d+)", text):
        given["learning_rate"] = Fraction(rate[1])
    return given


def value(rows, g, h, l1=0, l2=0):
    G = sum(g[i] for i in rows)
    return -(max(G - l1, 0) + min(G + l1, 0)) / Fraction(sum(h[i] for i in rows) + l2)


def candidates(rows, x, g, h, l1=0, l2=0):
    """(gain, threshold, are the missing rows on the left, left rows, right rows)"""

    def score(rows):
        return value(rows, g, h, l1, l2) ** 2 * (sum(h[i] for i in rows) + l2)

    present = sorted(x[i] for i in rows if x[i] is not None)
    cuts = [((a + b) / 2, False) for a, b in pairwise(present)]
    if len(present) < len(rows):
        cuts += [(threshold, True) for threshold, _ in cuts] + [(present[-1], False)]
    found = []
    for threshold, missing_left in cuts:
        left = [i for i in rows if (missing_left if x[i] is None else x[i] <= threshold)]
        right = [i for i in rows if i not in left]
        found.append((score(left) + score(right) - score(rows), threshold, missing_left, left, right))
    return found


def only_best(options):
    best, *others = sorted(options, reverse=True)
    assert best[0] > max([0, *(other[0] for other in others)])
    return best


def stump(x, g, h, l1=0, l2=0):
    gain, threshold, missing_left, left, right = only_best(candidates(range(len(x)), x, g, h, l1, l2))
    values = [value(side, g, h, l1, l2) for side in (left, right)]
    return {"threshold": threshold, "gain": gain, "leaf_values": values}, left, missing_left


def one_round(x, y, learning_rate):
    start = sum(y) / len(y)
    g = [start - label for label in y]
    answer, left, _ = stump(x, g, [1] * len(y))
    predictions = [start + learning_rate * answer["leaf_values"][0 if i in left else 1] for i in range(len(y))]
    return answer | {"start": start, "gradients": g, "predictions": predictions}


def gain(x, g, h, lambda_l1, lambda_l2):
    gains = [each[0] for each in candidates(range(4), x, g, h, lambda_l1, lambda_l2)]
    return stump(x, g, h, lambda_l1, lambda_l2)[0] | {"gains": gains}


def logistic(x, y, lambda_l2):
    p = sum(y) / len(y)
    g = [p - label for label in y]
    h = [p * (1 - p)] * len(y)
    return stump(x, g, h, 0, lambda_l2)[0] | {"p": p, "gradients": g, "hessians": h}


def histograms(row, a, b, g, h):
    def built(sides):
        bins = [[i for i in range(len(row)) if a[i] in sides and b[i] == code] for code in range(3)]
        return {
            "G": [sum(g[i] for i in rows) for rows in bins],
            "H": [sum(h[i] for i in rows) for rows in bins],
            "count": [len(rows) for rows in bins],
        }

    assert a.count(0) != a.count(1)
    smaller = min((0, 1), key=a.count)
    side = ["left", "right"][smaller]
    return {"parent": built([0, 1]), "smaller": side, "built": built([smaller]), "sibling": built([1 - smaller])}


def missing(x, g):
    answer, _, missing_left = stump(x, g, [1] * len(g))
    return answer | {"missing": "left" if missing_left else "right"}


def heap(x, g):
    leaves = [list(range(len(x)))]
    answer = {"thresholds": [], "gains": []}
    while len(leaves) < 4:
        options = [each for rows in leaves for each in candidates(rows, x, g, [1] * len(g))]
        gain, threshold, _, left, right = only_best(options)
        leaves.remove(sorted(left + right))
        leaves += [left, right]
        answer["thresholds"].append(threshold)
        answer["gains"].append(gain)
    return answer


ORACLES = {
    "round": one_round, "gain": gain, "logistic": logistic, "histograms": histograms, "missing": missing, "heap": heap,
}  # fmt: skip


@pytest.mark.parametrize("topic", ORACLES)
def test_200_seeds(topic):
    problems = set()
    for seed in range(200):
        sheet = gbdt.worksheet(topic, seed)
        given = printed(sheet)
        assert sheet.answer == ORACLES[topic](**given)
        assert sheet.given.items() <= given.items()
        solution = sheet.to_markdown(solution=True).partition("## Solution")[2]
        assert not re.search(r"\de-|\.\d{5}", solution)
        figures = re.findall(r"Fraction\((-?\d+), (\d+)\)", repr(sheet.answer))
        assert all(str(Fraction(int(a), int(b))) in solution or b == "2" for a, b in figures)  # a threshold is 2.5
        problems.add(repr(given))
    assert len(problems) > 150


@pytest.mark.parametrize("topic", ORACLES)
def test_the_solution_shows_only_when_asked_for(topic):
    sheet = gbdt.worksheet(topic, 7)
    for export in sheet.to_markdown, sheet.to_latex:
        assert "Solution" not in export()
        assert "Solution" in export(solution=True)
    assert "Solution" not in str(sheet)
    assert "<details><summary>Solution" in sheet._repr_html_()
    assert str(sheet.solution) == str(gbdt.worksheet(topic, 7).solution)
    assert "document" not in sheet.to_latex(standalone=False)


def test_without_a_seed_it_says_which_it_drew():
    sheet = gbdt.worksheet("gain")
    assert str(gbdt.worksheet("gain", sheet.seed)) == str(sheet)


@pytest.mark.parametrize(
    ("topic", "seed", "cause"), [("heaps", 0, "'heap'"), ("gain", -1, "seed"), ("gain", "a", "seed")]
)
def test_a_wrong_topic_or_seed(topic, seed, cause):
    with pytest.raises(ValueError, match=cause):
        gbdt.worksheet(topic, seed)


def test_text_stays_text():
    blocks = [Title("a_b & 5%"), Note("*x* <= -1/2"), Table.of(["a|b", "n"], [["$", "-3"]]), Lines(["y_1"])]
    assert to_markdown(blocks).split("\n\n") == [
        "## a_b & 5%", r"> \*x\* <= -1/2", "| a\\|b | n |\n| --- | ---: |\n| \\$ | -3 |", "    y_1\n",
    ]  # fmt: skip
    latex = to_latex(blocks, standalone=False)
    assert all(text in latex for text in [r"a\_b \& $5$\%", r"$\le$ $-1/2$", r"\$ & $-3$ \\", "{lr}", "\ny_1\n"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("topic", ORACLES)
def test_the_latex_compiles_and_fits_the_page(topic, tmp_path):
    (tmp_path / "sheet.tex").write_text(gbdt.worksheet(topic, 3).to_latex(solution=True))
    done = subprocess.run(["pdflatex", "-halt-on-error", "sheet"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
