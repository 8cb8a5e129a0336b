"""`f1 drive`: the nodes of inference.launch.py, without `launch`."""

import time
from contextlib import closing
from typing import Any

from f1_follow_line.nodes.plan import plan_drive
from f1_follow_line.ros.node_group import NodeGroup


def drive(policy: str, config: str | None, given: dict[str, Any]) -> None:
    """Drive until KeyboardInterrupt, or raise an F1Error when a node ends."""
    names, parameters = plan_drive(policy, config, given)
    print(f"sim={parameters['sim']}, under {parameters['namespace']}. Ctrl-C stops.", flush=True)
    with closing(NodeGroup()) as nodes:
        for name in names:
            nodes.start(name, parameters)
        while True:
            nodes.check()
            time.sleep(0.1)
