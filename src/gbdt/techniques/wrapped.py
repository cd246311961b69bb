"""An objective around another. A subclass changes one thing, and the rest stays the inner one's."""

from gbdt.arrays import Array
from gbdt.objectives import LogScale, Objective


class Wrapped(Objective):
    def __init__(self, inner: Objective) -> None:
        super().__init__(inner.params)
        self.inner = inner
        self.name = inner.name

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


def renews_leaves(objective: Objective) -> bool:
    """Does it set the leaves itself, rather than keep or clip the grower's values?"""
    return type(innermost(objective)).leaf_values not in (Objective.leaf_values, LogScale.leaf_values)


def innermost(objective: Objective) -> Objective:
    return innermost(objective.inner) if isinstance(objective, Wrapped) else objective
