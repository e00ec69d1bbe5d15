# The newest Python that gensim has a build for, which is conda-forge's; pip brings the rest.
# Each QIIME 2 release since 2024.10 has libraries between these and the oldest.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - gensim
  - pip
