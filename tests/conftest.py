import pytest
from hypothesis import settings

import rescorer

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def fast():
    return rescorer.Corrector(fast=True)


@pytest.fixture(scope="session")
def two_pass():
    """The default corrector. It needs the default neural model, which is downloaded once."""
    corrector = rescorer.Corrector()
    if corrector.neural is None:
        pytest.skip("the default neural model cannot be had")
    return corrector
