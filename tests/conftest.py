import os

import pytest
from hypothesis import settings

import stan_irt_tutor as tutor

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Results must not depend on what this machine has built. Tests of CmdStan ask for it by name.
os.environ["STAN_IRT_TUTOR_ENGINE"] = "embedded"


@pytest.fixture
def any_engine(monkeypatch):
    monkeypatch.delenv("STAN_IRT_TUTOR_ENGINE")


@pytest.fixture(scope="session")
def lsat_fit():
    return tutor.fit_irt(tutor.load_dataset("lsat6"), "2pl", seed=1)


@pytest.fixture(scope="session")
def guessing_fit():
    data = tutor.simulate("3pl", 300, 8, missing=0.1, seed=1)
    return tutor.fit_irt(data, "3pl", seed=1)


@pytest.fixture(scope="session")
def two_dimensional_fit():
    data = tutor.simulate("m2pl", 150, 8, missing=0.05, seed=1)
    return tutor.fit_irt(data, "m2pl", draws=200, seed=1)


@pytest.fixture(params=["lsat_fit", "guessing_fit", "two_dimensional_fit"])
def each_fit(request):
    return request.getfixturevalue(request.param)
