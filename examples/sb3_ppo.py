"""Train Stable-Baselines3's PPO in the twin, and save it as a policy that `f1` can drive.

python examples/sb3_ppo.py
f1 evaluate ppo.onnx --out report
"""

import torch
from stable_baselines3 import PPO

from f1_follow_line.sb3 import make_vec_env

torch.set_num_threads(1)  # the quickest, for a network this small
env = make_vec_env(64, sim="twin", variation=1)
model = PPO("MlpPolicy", env, n_steps=32, batch_size=256, n_epochs=4, gamma=0.9, seed=0, verbose=1)
model.learn(60_000, log_interval=10)
env.close()

# The actor alone: a value for each action or, with continuous=True, the two numbers.
actor = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
observations = torch.zeros(1, *env.observation_space.shape)
torch.onnx.export(actor.cpu().eval(), (observations,), "ppo.onnx", external_data=False)
