from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "f1_follow_line"
manifest = ElementTree.parse("package.xml")
shared = [
    (f"share/{NAME}/{path.parent}", [str(path)])
    for folder in ("config", "examples", "launch", "models", "worlds")
    for path in sorted(Path(folder).rglob("*"))
    if path.is_file() and path.suffix != ".pyc"
]

setup(
    name=NAME,
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["*.jinja"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        # Where ROS looks for nodes. As data they stay off the PATH, and `f1` stays on it.
        (f"lib/{NAME}", sorted(map(str, Path("scripts").iterdir()))),
        *shared,
    ],
    python_requires=">=3.11",
    install_requires=[
        "filelock",
        "gpxpy",
        "gymnasium>=1.1",
        "h5py",
        "jinja2",
        "keras>=3",
        "matplotlib",
        "numba",
        "numpy",
        "opencv-python-headless",
        "pillow",
        "pydantic>=2",
        "pyproj",
        "pyyaml",
        "scipy",
        "tensorboardX",
        "tensorflow>=2.16",
        "threadpoolctl",
        "tqdm",
    ],
    extras_require={
        "test": ["pytest", "hypothesis", "psutil"],
        "sweep": ["ray[tune]>=2.61,<2.62"],  # sweeps/tune.py patches a private method
        "bags": ["rosbags"],
        "onnx": ["onnx", "onnxruntime"],
        "sb3": ["stable-baselines3"],
        "benchmarks": ["psutil", "sbx-rl", "stable-baselines3"],
    },
    entry_points={"console_scripts": [f"f1 = {NAME}.cli.main:main"]},
)
