"""An F1 car learns to follow a red line from its camera."""

import gymnasium

gymnasium.register(
    "F1FollowLine-v0",
    entry_point="f1_follow_line.env:FollowLineEnv",
    vector_entry_point="f1_follow_line.env:FollowLineVectorEnv",
)
