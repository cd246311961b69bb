"""`View`: whatever can describe itself in blocks gets each kind of output from here."""

from collections.abc import Sequence
from typing import Any

from gbdt.explain.render.document import Block, Picture
from gbdt.explain.render.html import to_html, to_svg
from gbdt.explain.render.plot import draw
from gbdt.explain.render.scene import Scene
from gbdt.explain.render.text import to_text


class View:
    """Prints as text, displays as HTML in a notebook, and plots if it has a picture."""

    def blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return to_text(self.blocks())

    def _repr_html_(self) -> str:
        return to_html(self.blocks())


class PictureView(View):
    def scene(self) -> Scene:
        return next(block for block in self.blocks() if isinstance(block, Picture)).draw()

    def plot(self, ax: Any = None) -> Any:
        """Draw the picture on matplotlib axes, or on a new figure of its own size, and return the axes."""
        return draw(self.scene(), ax)

    def svg(self) -> str:
        """The picture as SVG, which needs no matplotlib."""
        return to_svg(self.scene())
