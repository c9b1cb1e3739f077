# For machines whose Python is too old: conda env create -f envs/environment.yaml
name: vidrel
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable ..
