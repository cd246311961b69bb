import os

import pytest
from hypothesis import HealthCheck, settings

collect_ignore = ["helpers.py", "real_tables.py", "version_1_cases.py"]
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
