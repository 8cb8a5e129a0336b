"""Make the environment that `./run` uses."""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler
import yaml


def main(specification: Path, prefix: Path) -> None:
    wanted = yaml.safe_load(specification.read_text())
    conda = [item for item in wanted["dependencies"] if isinstance(item, str)]
    pip = next(item["pip"] for item in wanted["dependencies"] if isinstance(item, dict))

    machine = rattler.VirtualPackage.detect()
    records = asyncio.run(rattler.solve(wanted["channels"], conda, virtual_packages=machine))
    asyncio.run(rattler.install(records, prefix, show_progress=sys.stderr.isatty()))
    install = [f"{prefix}/bin/uv", "pip", "install", "--quiet", "--compile-bytecode"]
    subprocess.run([*install, "--python", f"{prefix}/bin/python", *pip], check=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
