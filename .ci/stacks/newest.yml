# What a fresh `pip install .` gets. Each QIIME 2 release since 2024.10 has libraries between
# these and the oldest.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
