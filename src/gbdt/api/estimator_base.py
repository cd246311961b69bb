"""An estimator's arguments, kept as scikit-learn expects, even if they are keywords or come from a subclass."""

import inspect
from collections.abc import Callable, Set
from functools import wraps
from typing import TYPE_CHECKING, Any, Self

from gbdt.optional import require

if not TYPE_CHECKING:
    require("sklearn", "an estimator")

from sklearn.base import BaseEstimator, clone


class TakesKeywords(BaseEstimator):
    _defaults: dict[str, Any]  # of the named arguments
    _keywords: list[str]  # the names of the others
    _passed: Set[str]  # what the caller gave to the outermost constructor
    _preset: Set[str] = frozenset()  # what a subclass's constructor gives itself, and so cannot be given
    _set_later: Set[str] = frozenset()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._passed = set(kwargs)
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments that this class's constructor can be given."""
        arguments = inspect.signature(type(self).__init__).parameters.values()
        takes_keywords = any(each.kind is each.VAR_KEYWORD for each in arguments)
        names = [name for name in [*self._defaults, *self._keywords] if takes_keywords and name not in self._preset]
        return {name: getattr(self, name) for name in names} | super().get_params(deep)

    def set_params(self, **params: Any) -> Self:
        self._assign(params)
        self._set_later = self._set_later | params.keys()
        derived = self._preset - self._set_later
        if derived and params.keys() & self._get_param_names():  # a subclass may work them out from its own
            fresh = type(self)(**self.get_params(deep=False))
            self._assign({name: getattr(fresh, name) for name in derived})
        return self

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        lost = self._set_later - self.get_params(deep=False).keys()
        return twin.set_params(**{name: clone(getattr(self, name), safe=False) for name in lost}) if lost else twin

    def _assign(self, params: dict[str, Any]) -> None:
        self.__dict__.update(params)
        self._keywords = [*self._keywords, *sorted(params.keys() - {*self._defaults, *self._keywords})]


def stores_arguments[**Arguments](declaration: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Makes a constructor from its signature. Unlike a plain one, it can tell what was given from a default."""

    @wraps(declaration)
    def constructor(self: TakesKeywords, /, **given: Any) -> None:
        self._keywords = []
        self._preset = given.keys() - self._passed
        # A subclass may have stored some already.
        stored = {name: getattr(self, name, default) for name, default in self._defaults.items()}
        self._assign(stored | given)

    return constructor  # type: ignore[return-value]
