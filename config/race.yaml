# Racing: PPO sees further, knows its speed, and trains in the twin on generated circuits.
agent: ppo
training:
  sim: twin
  num_envs: 512
  generated_tracks: 150
  variation: 1.0
  hazards: 0.12
look_ahead_m: [0.9, 1.5, 2.2, 3.0, 3.9, 4.9, 6.0, 7.2, 8.5, 9.9, 11.4]
observe_speed: true
observe_turn: true
continuous: true
actions: [[12, 4]]
image_width: 480
image_height: 360
reward: corridor
episode_steps: 400
start_error_m: 0.5
start_error_rad: 0.25
steps: 20480000
exploration_steps: 16384000
check_interval: 10000
gamma: 0.98
hidden_layers: [64, 64]
learning_rate: 0.003
n_steps: 32
n_epochs: 2
batch_size: 2048
ent_coef: 0.006
