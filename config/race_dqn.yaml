# A DQN racer with 33 actions. `race` is quicker to train, and quicker round the track.
agent: dqn
training:
  sim: twin
  num_envs: 256
  generated_tracks: 400
  variation: 1.25
look_ahead_m: [1.2, 2.0, 3.0, 4.0, 5.2, 6.5, 8.0]
observe_speed: true
observe_turn: true
# Three speeds, each straight on and with five curves either way.
actions: [
  [12, 0], [12, 0.18], [12, -0.18], [12, 0.48], [12, -0.48], [12, 0.84], [12, -0.84],
  [12, 1.32], [12, -1.32], [12, 2.16], [12, -2.16],
  [8, 0], [8, 0.24], [8, -0.24], [8, 0.56], [8, -0.56], [8, 0.96], [8, -0.96],
  [8, 1.52], [8, -1.52], [8, 2.24], [8, -2.24],
  [4, 0], [4, 0.2], [4, -0.2], [4, 0.44], [4, -0.44], [4, 0.8], [4, -0.8],
  [4, 1.2], [4, -1.2], [4, 1.8], [4, -1.8],
]
image_width: 320
image_height: 240
reward: race
episode_steps: 400
start_error_m: 0.5
start_error_rad: 0.25
steps: 20480000
exploration_steps: 7000000
check_interval: 4000
epsilon_start: 0.5
epsilon_end: 0.03
gamma: 0.96
hidden_layers: [64, 64]
dueling: true
action_gap: 0.8
learning_rate: 0.002
batch_size: 128
buffer_size: 2000000
learning_starts: 20000
updates_per_step: 0.0625
target_update_interval: 250
