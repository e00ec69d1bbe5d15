"""Training k-mer vectors with gensim's skip-gram model."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event

import numpy as np
from gensim.models import Word2Vec

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.limits import MAX_EMBEDDING_NUMBERS
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.vectors.embedding import Embedding, models
from q2_its2vec.core.vectors.kmers import Vocabulary, Words, count_kmers
from q2_its2vec.core.vectors.table import Table, UnroundedTable

logger = logging.getLogger(__name__)

# gensim ignores the rest of a sentence after 10,000 words.
_LONGEST_SENTENCE = 10_000
_SEQUENCES_BETWEEN_REPORTS = 10_000


def train_embedding(
    sequences: Sequences, settings: EmbeddingSettings, n_jobs: int = 1, rounded: bool = True
) -> Embedding:
    """Learn a vector for each k-mer from the k-mers around it.

    Parameters
    ----------
    sequences
        The corpus. Its order decides nothing.
    settings
        One model is trained for each k and direction.
    n_jobs
        How many models are trained at once. Each has one worker, since gensim is not repeatable
        with more.
    rounded
        Whether the vectors are kept in four bits a number.
    """
    rows = list(sequences.rows())
    in_order = np.array(sorted(range(len(rows)), key=rows.__getitem__), np.int64)
    del rows
    corpus = sequences.take(np.random.RandomState(settings.seed).permutation(in_order))
    vocabularies = {k: _vocabulary(corpus, k, settings) for k in settings.k}
    stop = Event()

    def train(model: tuple[int, str]) -> Table | UnroundedTable:
        k, direction = model
        vectors = skip_gram(corpus, vocabularies[k], direction, settings, stop)
        return Table.pack(vectors) if rounded else UnroundedTable(vectors)

    # The longest k-mers take longest, so they start first.
    queue = models(settings)[::-1]
    with ThreadPoolExecutor(n_jobs) as pool:
        try:
            tables = dict(zip(queue, pool.map(train, queue), strict=True))
        finally:
            # Leaving the pool waits for its threads, so an interrupt must end their training.
            stop.set()
    return Embedding(settings, vocabularies, tables)


def skip_gram(
    corpus: Sequences,
    vocabulary: Vocabulary,
    direction: str,
    settings: EmbeddingSettings,
    stop: Event,
) -> np.ndarray:
    """Train one model, and return a vector for each row of the vocabulary.

    A word is known by its row. Reverse-complementing every k-mer only renames the words, so the
    reverse model reads the same rows backwards, and a k-mer's row serves both directions.
    """
    words = vocabulary.rows(corpus, settings.stride)
    backwards = direction == "reverse"
    model = Word2Vec(
        sg=1,
        vector_size=settings.dimensions,
        window=settings.window,
        min_count=1,
        workers=1,
        # gensim confuses whole-number words with their places, so the two must be the same.
        sorted_vocab=0,
        seed=2 * settings.seed + backwards,
    )
    model.build_vocab_from_freq(dict(enumerate(np.bincount(words.values).tolist())))
    name = f"{direction} {vocabulary.k}-mer vectors"
    sentences = _Sentences(words, backwards, name, settings.epochs, stop)
    model.train(sentences, total_words=len(words.values), epochs=settings.epochs)
    vectors: np.ndarray = model.wv.vectors
    return vectors


def _vocabulary(corpus: Sequences, k: int, settings: EmbeddingSettings) -> Vocabulary:
    kmers, _ = count_kmers(corpus, k, settings.stride, settings.min_count)
    if len(kmers) * settings.dimensions > MAX_EMBEDDING_NUMBERS:
        raise InputError(
            f"{len(kmers):,} different {k}-mers of {settings.dimensions:,} dimensions are over "
            f"the limit of {MAX_EMBEDDING_NUMBERS:,} numbers in one model. Lower k or dimensions, "
            "or raise min_count."
        )
    return Vocabulary(k, kmers)


class _Sentences:
    """The corpus as gensim reads it, once an epoch."""

    def __init__(self, words: Words, backwards: bool, name: str, epochs: int, stop: Event) -> None:
        self._words, self._step = words, -1 if backwards else 1
        self._name, self._epochs, self._stop = name, epochs, stop
        self._epoch = 0

    def __iter__(self) -> Iterator[list[int]]:
        self._epoch += 1
        values, offsets = self._words
        for number, (start, end) in enumerate(pairwise(offsets)):
            if self._stop.is_set():
                return
            if number % _SEQUENCES_BETWEEN_REPORTS == 0:
                done = 100 * number // (len(offsets) - 1)
                progress = self._name, self._epoch, self._epochs, done
                logger.info("Training %s: epoch %d of %d, %d%%", *progress)
            sentence = values[start:end][:: self._step].tolist()
            for first in range(0, len(sentence), _LONGEST_SENTENCE):
                yield sentence[first : first + _LONGEST_SENTENCE]
