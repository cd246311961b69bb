"""Blocks as Markdown and as LaTeX, for paper. Tables are whole, and pictures are left out."""

import re
from collections.abc import Sequence

from gbdt.explain.render.document import Block, Lines, Note, Picture, Table, Title, is_figure, printable

LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "lambda_l1": r"$\lambda_1$",
    "lambda_l2": r"$\lambda_2$",
    "^2": "$^2$",
    "^-F": "$^{-F}$",
    " - ": " $-$ ",
    " -G": " $-$G",
    " -T": " $-$T",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<=": r"$\le$",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
}
IN_LATEX = re.compile(r"(?<![\w/.-])(?P<figure>-?\d+(?:[/.]\d+)?)(?![\w/])|" + "|".join(map(re.escape, LATEX)))
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1.2ex}
\renewcommand{\arraystretch}{1.35}
\pagestyle{empty}
\begin{document}
"""


def to_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(_markdown(block) for block in blocks if not isinstance(block, Picture)) + "\n"


def _markdown(block: str | Title | Note | Lines | Table) -> str:
    if isinstance(block, Title):
        return f"## {_as_markdown(block.text)}"
    if isinstance(block, Lines):
        return "\n".join(f"    {printable(line)}".rstrip() for line in block.lines)
    if isinstance(block, Table):
        header, *rows = (list(map(_as_markdown, cells)) for cells in _cells(block))
        rule = ["---:" if side == "r" else "---" for side in _sides(block)]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))
    return f"> {_as_markdown(block.text)}" if isinstance(block, Note) else _as_markdown(block)


def _as_markdown(text: str) -> str:
    return re.sub(r"[\\`*|\[\]$]|<(?!=)|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(text))


def to_latex(blocks: Sequence[Block], standalone: bool) -> str:
    body = "\n\n".join(_latex(block) for block in blocks if not isinstance(block, Picture)) + "\n"
    return f"{PREAMBLE}\n{body}\n\\end{{document}}\n" if standalone else body


def _latex(block: str | Title | Note | Lines | Table) -> str:
    if isinstance(block, Title):
        return f"\\subsection*{{{_as_latex(block.text)}}}"
    if isinstance(block, Lines):
        return "\n".join([r"{\small\begin{verbatim}", *map(printable, block.lines), r"\end{verbatim}", "}"])
    if isinstance(block, Table):
        header, *rows = (" & ".join(map(_as_latex, cells)) + r" \\" for cells in _cells(block))
        return "\n".join([f"\\begin{{tabular}}{{{_sides(block)}}}", header, r"\hline", *rows, r"\end{tabular}"])
    return f"\\textbf{{{_as_latex(block.text)}}}" if isinstance(block, Note) else _as_latex(block)


def _as_latex(text: str) -> str:
    """Numbers go in maths mode, for their minus signs."""
    return IN_LATEX.sub(lambda found: f"${found[0]}$" if found["figure"] else LATEX[found[0]], printable(text))


def _cells(table: Table) -> list[Sequence[str]]:
    return [table.header, *map(table.row, range(table.length))]


def _sides(table: Table) -> str:
    return "".join("r" if all(map(is_figure, column[1:])) else "l" for column in zip(*_cells(table)))
