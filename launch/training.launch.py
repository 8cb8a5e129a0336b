"""Train an agent, then shut down. `--show-args` lists the arguments; an empty one is not given."""

from f1_follow_line.nodes.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe(
        __file__,
        lambda given: {"trainer": given},
        sim="gazebo, realtime, ros or twin [gazebo]",
        out="the run folder to make",
        resume="a run folder to carry on from",
    )
