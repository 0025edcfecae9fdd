import pytest

from rescorer import Corrector


@pytest.fixture(scope="session")
def corrector():
    return Corrector(fast=True, glossary_only=True, threads=1)


@pytest.fixture(scope="session")
def fix(corrector):
    return lambda text, *terms, **options: corrector.correct(text, terms, **options).text
