"""Bounds on input, set well above real use."""

SHORTEST_READ = 30
MAX_SEQUENCE_LENGTH = 100_000
MAX_RANKS = 32
MAX_K = 15
MAX_DIMENSIONS = 1_000
# K-mers times dimensions in one word2vec model, which takes 8 bytes a number to train.
MAX_EMBEDDING_NUMBERS = 1_000_000_000
MAX_WINDOW = 1_000
MAX_EPOCHS = 1_000
MAX_TREES = 10_000
MAX_SEED = 2**31 - 1
MAX_HEADER_LENGTH = 5_000
MAX_DISTANCE_MATRIX_SIZE = 10_000
MAX_MAPPED_READS = 10_000
MAX_INSPECTED_READS = 5_000
MAX_FOLDS = 100
# A class weight of zero is raised to this, so that a read with only such hits has an answer.
LEAST_WEIGHT = 1e-12
