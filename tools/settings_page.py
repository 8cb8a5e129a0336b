"""Print docs/settings.md, whose tables come from f1_follow_line/settings/."""

from f1_follow_line.agents import agent_class
from f1_follow_line.settings import AGENTS, GROUPS, shown_default, usage
from f1_follow_line.sim import simulator_kinds

INTRODUCTION = """\
# Settings

<!-- Written by: ./run python tools/settings_page.py > docs/settings.md -->

A setting has one name everywhere:

| Where | How |
|---|---|
| Command line | `f1 train --look-ahead-m 1 2 --mirror false` |
| File or preset | `f1 train --config mine.yaml`, `--config original`, `--config race` |
| Launch | `ros2 launch f1_follow_line training.launch.py agent:=dqn learning_rate:=1e-3` |
| Gymnasium | `gymnasium.make(..., look_ahead_m=[1, 2])` |

The command line wins over the file, the file over a policy's own settings, and those over the
defaults. A run folder's `settings.yaml` is such a file, with every setting in it.

```yaml
look_ahead_m: [1.0, 2.0]
actions: [[4, 0], [3, 1], [3, -1]]
dqn:                    # only for this agent
  learning_rate: 1e-3
training:               # only when training, and not if you choose another sim
  sim: twin
  num_envs: 64
```

Files are UTF-8 YAML of up to 1 MB. Letter case in names does not matter. An unknown or repeated
name, a value out of range and a decimal comma (`1,5`) are errors that name the setting.

A flag, keyword, launch argument or swept setting that the command, the agent or the simulator would
ignore is an error. Files and node parameters serve several commands, so they may hold more.
Each command's `--help` lists what it takes, and [the last tables](#who-uses-what) show the rest.
"""
BOUNDS = {"gt": "over", "ge": "from", "lt": "to under", "le": "to"}


def listed(names: frozenset[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def page() -> str:
    lines = [INTRODUCTION]
    for group in GROUPS:
        lines += [
            f"## {group.__doc__}",
            "",
            "| Name | Default | Range | Meaning |",
            "|---" * 4 + "|",
        ]
        for name, field in group.model_fields.items():
            limits = {
                key: getattr(m, key) for m in field.metadata for key in BOUNDS if hasattr(m, key)
            }
            bounds = " ".join(f"{word} {limits[k]:,}" for k, word in BOUNDS.items() if k in limits)
            lines.append(
                f"| `{name}` | {shown_default(field.default)} | {bounds} | {field.description} |"
            )
        lines.append("")
    lines += ["## Who uses what", "", "| Agent | Its own defaults | Refuses |", "|---|---|---|"]
    for name in AGENTS:
        agent = agent_class(name)
        own = ", ".join(f"`{key}` {shown_default(value)}" for key, value in agent.defaults.items())
        lines.append(f"| `{name}` | {own} | {listed(usage.OF_AGENTS - agent.uses)} |")
    lines += ["", "| `sim` | Refuses |", "|---|---|"]
    for name, kind in simulator_kinds().items():
        lines.append(f"| `{name}` | {listed(usage.OF_SIMULATORS - kind.honours)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
