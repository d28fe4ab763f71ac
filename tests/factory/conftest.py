import pytest

from tests.cli.conftest import cli
from tests.factory.drafts import write_source
from tests.models.conftest import endpoint

__all__ = ["cli", "endpoint"]


@pytest.fixture
def source(tmp_path):
    return write_source(tmp_path / "walks")
