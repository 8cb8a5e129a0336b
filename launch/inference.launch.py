"""Drive a policy in real time. `--show-args` lists the arguments; an empty one is not given."""

from f1_follow_line.nodes.launching import describe
from f1_follow_line.nodes.plan import DEFAULT_POLICY, plan_drive
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe(
        __file__,
        lambda given: plan_drive(
            given.pop("policy", DEFAULT_POLICY), given.pop("config", None), given
        ),
        policy=f"a run folder, a checkpoint or a shipped policy's name [{DEFAULT_POLICY}]",
        sim="realtime starts Gazebo, and ros joins another robot [realtime]",
    )
