"""Rewrites the two files that are made from the code: `parameters.md` and the README's picture."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import gbdt
from gbdt.compat.parameters import HARMLESS, SPELLINGS, UNSUPPORTED, UNSUPPORTED_CHOICES, choices


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def parameters():
    headings = {name: title for title, name in re.findall(r"# ([A-Z].*)\n    (\w+):", inspect.getsource(gbdt.Params))}
    lines = ["# Parameters", "", "Generated from [params.py](../src/gbdt/params.py) by `python docs/generate.py`."]
    for each in fields(gbdt.Params):
        if each.name in headings:
            lines += ["", f"## {headings[each.name]}", "", "| Name | Default | Allowed | Meaning | Aliases |"]
            lines.append("|---" * 5 + "|")
        allowed = choices(each.name) if each.name == "objective" else each.metadata["allowed"]
        spellings = SPELLINGS.get(each.name, {})
        if isinstance(allowed, tuple):
            allowed = ", ".join(
                f"`{v}`" + (f" ({code(spellings[v].split())})" if v in spellings else "") for v in allowed
            )
        cells = f"`{each.name}`", f"`{each.default!r}`", allowed, each.metadata["doc"], code(each.metadata["aliases"])
        lines.append(f"| {' | '.join(cells)} |")
    lines += ["", "## LightGBM's other parameters", ""]
    lines += [
        "Accepted, since they cannot change a model here: " + code(n.split("/")[0] for n in HARMLESS.split()) + "."
    ]
    off = (f"{names.split('/')[0]}={value!r}" for names, value in UNSUPPORTED.items())
    lines += ["", f"Not implemented, and refused at any value but the one that switches them off: {code(off)}."]
    for name, values in UNSUPPORTED_CHOICES.items():
        lines += ["", f"Refused values of `{name}`: {code(values.split())}."]
    return "\n".join(lines) + "\n"


def picture():
    data = gbdt.Dataset(*gbdt.datasets.penguins("body_mass_g")[:2])
    return gbdt.replay(gbdt.train({"num_leaves": 3}, data, 1), data).tree(0).root.why("flipper_length_mm").svg()


FILES = {"parameters.md": parameters, "why.svg": picture}

if __name__ == "__main__":
    for name, make in FILES.items():
        Path(__file__).with_name(name).write_text(make(), encoding="utf-8")
