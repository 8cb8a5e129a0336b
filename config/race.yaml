# Racing: a DQN that sees further, knows its speed, and trains in the twin on generated circuits.
agent: dqn
generated_tracks: 400
look_ahead_m: [1.5, 3.0, 4.5, 6.0, 8.0]
observe_speed: true
# Three speeds, each with the same eleven curvatures, from 0 to 0.4 per metre either way.
actions: [
  [12, 0], [12, 0.24], [12, -0.24], [12, 0.6], [12, -0.6], [12, 1.2], [12, -1.2],
  [12, 2.4], [12, -2.4], [12, 4.8], [12, -4.8],
  [8, 0], [8, 0.16], [8, -0.16], [8, 0.4], [8, -0.4], [8, 0.8], [8, -0.8],
  [8, 1.6], [8, -1.6], [8, 3.2], [8, -3.2],
  [5, 0], [5, 0.1], [5, -0.1], [5, 0.25], [5, -0.25], [5, 0.5], [5, -0.5],
  [5, 1.0], [5, -1.0], [5, 2.0], [5, -2.0],
]
image_width: 320
image_height: 240
reward: race
episode_steps: 400
variation: 1.5
num_envs: 256
steps: 10240000
exploration_steps: 2500000
check_interval: 2000
epsilon_end: 0.02
gamma: 0.95
hidden_layers: [64, 64]
loss: mse
dueling: true
action_gap: 0.7
learning_rate: 0.001
batch_size: 128
buffer_size: 1000000
learning_starts: 20000
updates_per_step: 0.05
target_update_interval: 500
