# The settings of the original experiment, on this car. docs/agents.md lists what still differs.
image_width: 640
image_height: 480
camera_height_m: 0.11
camera_pitch_rad: 0.0
look_ahead_m: [3.35]  # row 250
reward: original
max_offset: 0.9
max_gap_s: 0.0
mirror: false
settle: false
double: false
network: relu
loss: mse
gamma: 0.9
qlearning:
  exploration_steps: 3200  # half of the default budget's learning steps
dqn:
  epsilon_start: 0.99
  epsilon_decay: 0.9986
