import os

import pytest
from ros_probe import new_probe

os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")


@pytest.fixture
def probe():
    with new_probe() as probe:
        yield probe
