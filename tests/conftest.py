import os

import pytest
from containers import CONTAINERS, ENTRIES
from hypothesis import HealthCheck, settings

collect_ignore = [
    "containers.py",
    "helpers.py",
    "real_tables.py",
    "student.py",
    "lessons/submissions",
    "version_1_cases.py",
]
os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("deep", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile("quick")


@pytest.fixture(params=["numpy", "numba"])
def engine(request):
    if request.param == "numba":
        pytest.importorskip("numba")
    return request.param


@pytest.fixture(params=CONTAINERS)
def container(request):
    return CONTAINERS[request.param]


@pytest.fixture(params=ENTRIES)
def entry(request):
    return ENTRIES[request.param]
