import pytest
from hypothesis import settings

import rescorer

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

FEWEST_ACCEPTED = 3  # Hypothesis always tries the simplest input, which is often an undamaged one
_acceptances = []


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="a test that is skipped fails, as it should in CI")


def _failed_if_skipped(report, config):
    if report.skipped and config.getoption("--fail-on-skip"):
        report.outcome, report.longrepr = "failed", f"no test may be skipped in this run: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _failed_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _failed_if_skipped((yield), collector.config)


@pytest.fixture(scope="session")
def accepted():
    """A fuzz test calls this for each input that was not refused, and fails if hardly any was."""
    return lambda: _acceptances.append(True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    _acceptances.clear()
    yield
    if "accepted" in item.fixturenames and len(_acceptances) < FEWEST_ACCEPTED:
        pytest.fail(f"only {len(_acceptances)} inputs were accepted, so the test shows little")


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
