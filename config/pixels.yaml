# From the picture alone: PPO learns the three default actions in the twin, with randomised looks.
agent: ppo
retina: true
retina_size: [16, 32]
look_ahead_m: [0.6]  # of the true line, for the reward: any further, and it cuts corners
training:
  sim: twin
  num_envs: 128
  track: [hairpins, eight]
  delay_s: 0.035  # or it learns to steer so sharply that it weaves in real time
  start_error_m: 0.3
  start_error_rad: 0.3
  steps: 204800
  check_interval: 800
  exploration_steps: 163840
ppo:
  network: relu
  hidden_layers: [32, 32]
  learning_rate: 0.002
  n_steps: 16
  n_epochs: 2
  batch_size: 256
