# Gazebo Harmonic for .ci/jazzy. conda-forge builds it for no later Python.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - gz-sim8-python
  - gz-math7-python
  - mesalib
  - sqlite>=3.52  # an older one overwrites the library that Gazebo needs
  - uv
  - pip:
      - hypothesis
      - psutil
      - pytest<9
