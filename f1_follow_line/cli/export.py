"""`f1 export`."""

from pathlib import Path

from f1_follow_line.errors import SettingsError
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.policies.onnx_export import to_onnx
from f1_follow_line.system.files import write_atomically


def export(policy: str, out: Path) -> None:
    if out.suffix != ".onnx":
        raise SettingsError(f"{out}: the name must end in .onnx.")
    content = to_onnx(load_policy(policy))
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, content)
    print(f"Wrote {out}.")
