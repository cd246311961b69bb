"""An objective around another. A subclass changes one thing, and the rest stays the inner one's."""

from gbdt.arrays import Array
from gbdt.objectives import Objective
from gbdt.techniques.losses import renews_leaves


class Wrapped(Objective):
    def __init__(self, inner: Objective) -> None:
        super().__init__(inner.params)
        self.inner = inner
        self.name = inner.name
        self.renews_leaves = renews_leaves(inner)

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        return self.inner.start_score(label, weight)

    def transform(self, scores: Array) -> Array:
        return self.inner.transform(scores)

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        return self.inner.gradients(scores, label, weight)

    def leaf_values(
        self, values: Array, leaves: list[Array], scores: Array, label: Array, weight: Array | None
    ) -> Array:
        return self.inner.leaf_values(values, leaves, scores, label, weight)


def innermost(objective: Objective) -> Objective:
    return innermost(objective.inner) if isinstance(objective, Wrapped) else objective
