"""Optional packages are imported on first use, through here."""

from importlib import import_module
from typing import Any


def require(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        package = {"sklearn": "scikit-learn"}.get(name := module.split(".")[0], name)
        raise ImportError(f"{purpose} needs the package {package} (pip install {package}): {error}") from error
