# Every network with every loss, over ten seeds: 120 trainings of the DQN in the twin.
settings:
  agent: dqn
  sim: twin
grid:
  network: [relu, sigmoid, rbf]
  loss: [mse, absolute, huber, unbalanced]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
tracks: [default]
rank_by: mean_deviation_m
