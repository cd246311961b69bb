"""One offline HTML page that steps through frames with buttons and arrow keys."""

from collections.abc import Sequence

from gbdt.explain.render.html import FONTS, escape

TEMPLATE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>gbdt replay</title>
<style>
body {{ margin: 0; background: #fff; color: #1c1c1c; font-family: {fonts} }}
nav {{ position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 8px; align-items: center;
      padding: 10px 14px; background: #f3f3f3; border-bottom: 1px solid #d9d9d9 }}
button {{ font-size: 15px; padding: 5px 12px }}
#where {{ font-weight: bold }}
small {{ margin-left: auto; color: #555 }}
</style></head><body>
<nav>
<button id="previous-round">&uarr; Previous round</button><button id="previous">&larr; Back</button>
<button id="next">Next &rarr;</button><button id="next-round">Next round &darr;</button>
<span id="where" aria-live="polite"></span><small>{scope} The arrow keys work too.</small>
</nav>
{frames}
<script>
const frames = [...document.querySelectorAll("section")];
const starts = frames.flatMap((frame, i) => frame.dataset.round === frames[i - 1]?.dataset.round ? [] : [i]);
let at = 0;
const targets = {{
  "previous": () => at > 0 ? at - 1 : undefined,
  "next": () => at + 1 < frames.length ? at + 1 : undefined,
  "previous-round": () => starts.filter(i => i < at).pop(),
  "next-round": () => starts.find(i => i > at),
}};
function show(index) {{
  if (index === undefined) return;
  frames[at].hidden = true;
  frames[at = index].hidden = false;
  document.getElementById("where").textContent = frames[at].dataset.caption;
  for (const id in targets) document.getElementById(id).disabled = targets[id]() === undefined;
}}
for (const id in targets) document.getElementById(id).onclick = () => show(targets[id]());
const keys = {{ArrowLeft: "previous", ArrowRight: "next", ArrowUp: "previous-round", ArrowDown: "next-round"}};
document.addEventListener("keydown", event => {{
  if (!(event.key in keys) || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  show(targets[keys[event.key]]());
}});
show(0);
</script></body></html>
"""


def to_page(frames: Sequence[tuple[int, str, str]], scope: str) -> str:
    """Frames are (round, caption, HTML)."""
    sections = [
        f'<section hidden data-round="{index}" data-caption="{escape(caption)}">{body}</section>'
        for index, caption, body in frames
    ]
    return TEMPLATE.format(fonts=FONTS, scope=escape(scope), frames="\n".join(sections))
