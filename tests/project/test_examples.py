import runpy

import pytest
from helpers import ROOT

PRINTS = {
    "four_rows_gradients": [
        "start score = 2", "g = [ 1. 1. -1. -1.] h = [1. 1. 1. 1.]", "0 1 1 1 1 1 1 1 2 -1 1 1 3 -1 1 1",
        "at 2.5: G_L = 2, H_L = 2, G_R = -2, H_R = 2, gain 4",
    ],
    "four_rows_gain": [
        "leaves -1, 1 gain 4 (textbook, with the 1/2: 2) leaves with a further positive gain: 0",
        "fall in squared error 4", "leaves -2/3, 2/3 gain 8/3 (textbook, with the 1/2: 4/3)",
        "predictions 5/3, 5/3, 7/3, 7/3", "MSE 4/9",
    ],
    "four_rows_histograms": ["[1. 1. 1. 1.] minus [1. 1. 0. 0.] is [0. 0. 1. 1.]", "merged: candidates [1.5 3.5]"],
    "four_rows_losses": [
        "lambda_l1 = 0: leaf 1 ", "lambda_l1 = 1: leaf 0.5", "lambda_l1 = 2: leaf 0 ",
        "p = 0.5: g = -0.5, h = 0.25, Newton step +2",
    ],
    "four_rows_parts": [
        "stock: splits at 2.5, and predicts [1. 1. 3. 3.]", "with loops: splits at 2.5, and predicts [1. 1. 3. 3.]",
        "lopsided: splits at 3.5, and predicts [1.667 1.667 1.667 3. ]",
    ],
    "heap": ["gain 0.8 rows [2 3]: gain 2.1 rows [4 5]: gain none split next: rows [2 3], with gain 2.1"],
    "quickstart": ["accuracy on 103 penguins: 99.0%"],
}  # fmt: skip


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_each_example_prints_its_numbers(script, capsys):
    runpy.run_path(str(script))
    printed = " ".join(capsys.readouterr().out.split())
    for expected in PRINTS[script.stem]:
        assert expected in printed
