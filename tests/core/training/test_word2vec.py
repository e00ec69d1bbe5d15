import logging
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from gensim.models import Word2Vec

from q2_its2vec.core import storage
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.training.word2vec import skip_gram, train_embedding
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.vectors.kmers import Vocabulary, count_kmers

SETTINGS = EmbeddingSettings.resolve(k=(4, 6), dimensions=9, epochs=1, directions="both", seed=3)


@pytest.fixture(scope="module")
def corpus(simulated):
    return simulated[0].take(range(0, 150, 10))


@pytest.fixture(scope="module")
def embedding(corpus):
    return train_embedding(corpus, SETTINGS)


@pytest.mark.parametrize(("direction", "seed"), [("forward", 6), ("reverse", 7)])
def test_vectors_are_those_of_gensim_on_words_of_text(corpus, direction, seed):
    """The reverse model is the one trained on the reverse complements' own k-mers."""
    k, backwards = 5, direction == "reverse"
    kmers, counts = count_kmers(corpus, k, 1, 1)
    spelled = ["".join("ACGT"[kmer >> 2 * i & 3] for i in reversed(range(k))) for kmer in kmers]
    words = Sequences.from_strings(spelled).flipped(backwards).strings()
    sentences = [
        [read[start : start + k] for start in range(len(read) - k + 1)]
        for read in corpus.flipped(backwards).strings()
    ]
    oracle = Word2Vec(
        sg=1, vector_size=9, window=4, min_count=1, workers=1, sorted_vocab=0, seed=seed
    )
    oracle.build_vocab_from_freq(dict(zip(words, counts.tolist(), strict=True)))
    oracle.train(sentences, total_words=counts.sum(), epochs=1)

    ours = skip_gram(corpus, Vocabulary(k, kmers), direction, SETTINGS, threading.Event())
    np.testing.assert_array_equal(ours, oracle.wv[words])


def test_threads_and_input_order_change_nothing_but_the_seed_does(corpus, embedding):
    expected = embedding.transform(corpus)
    again = train_embedding(corpus.take(range(len(corpus))[::-1]), SETTINGS, n_jobs=2)
    np.testing.assert_array_equal(again.transform(corpus, n_jobs=2), expected)
    other = train_embedding(corpus, replace(SETTINGS, seed=4))
    assert not np.array_equal(other.transform(corpus), expected)


def test_another_process_trains_the_same_vectors(corpus, embedding, tmp_path):
    script = f"""
from q2_its2vec.core import storage
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.training.word2vec import train_embedding
embedding = train_embedding(Sequences.from_strings({corpus.strings()!r}), {SETTINGS!r})
storage.save({str(tmp_path)!r}, "embedding", embedding.parts())
"""
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True
    )
    loaded = Embedding.from_stored(storage.load(tmp_path, "embedding"))
    assert loaded.settings == SETTINGS
    np.testing.assert_array_equal(loaded.transform(corpus), embedding.transform(corpus))


def test_a_mixture_is_its_single_lengths_side_by_side(corpus, embedding):
    singles = [train_embedding(corpus, replace(SETTINGS, k=(k,))) for k in SETTINGS.k]
    expected = np.hstack([single.transform(corpus) for single in singles])
    assert expected.shape == (len(corpus), 2 * 2 * 9)
    np.testing.assert_array_equal(embedding.transform(corpus), expected)
    np.testing.assert_array_equal(Embedding.combine(singles[::-1]).transform(corpus), expected)
    forward_6 = embedding.select([6], "forward").transform(corpus)
    np.testing.assert_array_equal(forward_6, expected[:, 18:27])


def test_sequences_without_a_known_kmer_get_zeros(embedding):
    assert not embedding.transform(Sequences.from_strings(["", "ACG", "N" * 30])).any()
    assert embedding.transform(Sequences.from_strings([])).shape == (0, embedding.width)


def test_the_end_of_a_very_long_sequence_is_trained_too():
    random = np.random.default_rng(0)
    corpus = Sequences.from_strings(["".join(random.choice(list("ACG"), 12_000)) + "T" * 40])
    vocabulary = Vocabulary(8, count_kmers(corpus, 8, 1, 1)[0])
    stopped = threading.Event()
    trained = skip_gram(corpus, vocabulary, "forward", SETTINGS, stopped)
    stopped.set()
    untrained = skip_gram(corpus, vocabulary, "forward", SETTINGS, stopped)
    assert not np.array_equal(trained[-1], untrained[-1])


def test_a_model_too_large_to_train_is_refused_at_once():
    codes = np.random.default_rng(0).integers(4, size=1_100_000, dtype=np.uint8)
    corpus = Sequences(list("abcdefghijk"), codes, np.arange(12) * 100_000)
    with pytest.raises(InputError, match="Lower k or dimensions"):
        train_embedding(corpus, replace(SETTINGS, k=(15,), dimensions=1000))


def test_an_interrupt_ends_the_training_of_every_model(corpus, caplog):
    class Interrupter(logging.Handler):
        def emit(self, record):
            if "reverse 6-mer vectors: epoch 2 of" in record.getMessage():
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    logger, handler = logging.getLogger("q2_its2vec.core.training.word2vec"), Interrupter()
    logger.addHandler(handler)
    # A shell starts a background job with SIGINT ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with caplog.at_level(logging.INFO, logger.name), pytest.raises(KeyboardInterrupt):
            train_embedding(corpus, replace(SETTINGS, epochs=100), n_jobs=2)
    finally:
        signal.signal(signal.SIGINT, inherited)
        logger.removeHandler(handler)
    assert "epoch 100 of" not in caplog.text
    assert "4-mer" not in caplog.text


@pytest.mark.parametrize("part", ["k6.reverse.vectors", "k4.kmers", "k4.forward.scale"])
def test_a_table_of_the_wrong_size_is_refused(embedding, part):
    parts = embedding.parts()
    parts[part] = parts[part][:-1]
    with pytest.raises(InputError, match="damaged"):
        Embedding.from_stored(storage.Stored(parts))
