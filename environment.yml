# The environment of `make setup`, through conda or micromamba. The packages are in pyproject.toml.
name: halluspan
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev,ray,serve]
