"""Make or update the environment that `./run` uses, and write the script that activates it."""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler
import yaml
from rattler.shell import ActivationVariables, PathModificationBehavior, Shell, activate


def main(specification: Path, prefix: Path, activation: Path) -> None:
    wanted = yaml.safe_load(specification.read_text())
    conda = [item for item in wanted["dependencies"] if isinstance(item, str)]
    pip = next(item["pip"] for item in wanted["dependencies"] if isinstance(item, dict))

    machine = rattler.VirtualPackage.detect()
    records = asyncio.run(rattler.solve(wanted["channels"], conda, virtual_packages=machine))
    asyncio.run(rattler.install(records, prefix, show_progress=sys.stderr.isatty()))
    install = [f"{prefix}/bin/uv", "pip", "install", "--quiet", "--compile-bytecode"]
    subprocess.run([*install, "--python", f"{prefix}/bin/python", *pip], check=True)

    variables = ActivationVariables(None, [], PathModificationBehavior.Prepend)
    activation.write_text(activate(prefix, variables, Shell.bash).script)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
