import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    folder = os.environ.get("FAULTSHOT_DATA")
    if not folder:
        pytest.skip("FAULTSHOT_DATA does not name a folder of real recordings")
    return Path(folder).resolve()
