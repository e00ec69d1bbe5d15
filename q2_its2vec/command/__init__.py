"""The `its2vec` command: fitting and classifying without QIIME 2."""
