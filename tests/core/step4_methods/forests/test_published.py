"""The papers' recipes, against a plain gensim and scikit-learn version of each."""

import numpy as np
import pandas as pd
import pytest
from gensim.models import Word2Vec
from sklearn.ensemble import RandomForestClassifier

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reference

SMALL = {"k": 4, "dimensions": 24, "epochs": 2, "trees": 40}
MIN_CLASSES = 15
SEEDS = range(4)
COMPLEMENT = str.maketrans("ACGT", "TGCA")


@pytest.fixture(scope="module")
def task():
    """Reads distant enough that a good part of them is missed."""
    sequences, lineages = simulate_reference(n_species=80, strains=1, seed=3)
    reads = mutate(sequences.take(np.tile(np.arange(80), 4)), 0.02, np.random.default_rng(0))
    return sequences, np.array(lineages), reads, np.tile(lineages, 4)


def mean_vectors(references, reads, k, reverse, seed, sizes=SMALL):
    def words(string):
        kmers = [string[start : start + k] for start in range(len(string) - k + 1)]
        return [kmer[::-1].translate(COMPLEMENT) for kmer in kmers] if reverse else kmers

    options = {"sg": 1, "window": 4, "min_count": 1, "workers": 1, "seed": 2 * seed + reverse}
    sentences = list(map(words, references))
    model = Word2Vec(sentences, vector_size=sizes["dimensions"], epochs=sizes["epochs"], **options)
    means = [
        model.wv.get_mean_vector(words(each), pre_normalize=False) for each in references + reads
    ]
    return np.array(means)


def choose(vectors, labels, asked, max_features, seed, sizes=SMALL):
    forest = RandomForestClassifier(sizes["trees"], max_features=max_features, random_state=seed)
    shares = forest.fit(vectors, labels).predict_proba(asked)
    return forest.classes_[shares.argmax(axis=1)], shares


def plain_its2vec(references, lineages, reads, seed):
    vectors = mean_vectors(references, reads, 4, False, seed)
    names, shares = choose(vectors[:80], lineages, vectors[80:], 2, seed)
    return names, shares.max(axis=1)


def plain_hftc(references, lineages, reads, seed):
    species, higher = (
        np.hstack([mean_vectors(references, reads, k, reverse, seed) for reverse in (False, True)])
        for k in (4, 5)
    )
    ranks = np.array([lineage.split(";") for lineage in lineages])
    names, confidences = np.empty(len(reads), object), np.ones(len(reads))

    def descend(rows, asked, rank):
        if not len(asked):
            return
        taxa, sizes = np.unique(ranks[rows, rank], return_counts=True)
        large = (sizes >= MIN_CLASSES) & (rank < 5)
        if not large.any():
            names[asked], shares = choose(
                species[rows], lineages[rows], species[80 + asked], "sqrt", seed
            )
            confidences[asked] *= shares.max(axis=1)
            return
        won, shares = choose(higher[rows], ranks[rows, rank], higher[80 + asked], "sqrt", seed)
        for branch in [*taxa[large, None], taxa[~large]]:
            sent = np.isin(won, branch)
            confidences[asked[sent]] *= shares[sent][:, np.isin(taxa, branch)].sum(axis=1)
            below = rank + 1 if np.isin(branch, taxa[large]).any() else 5
            descend(rows[np.isin(ranks[rows, rank], branch)], asked[sent], below)

    descend(np.arange(80), np.arange(len(reads)), 1)
    return names, confidences


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(
    ("method", "plain", "more"),
    [
        ("its2vec", plain_its2vec, {}),
        ("hftc", plain_hftc, {"k_higher": 5, "min_classes": MIN_CLASSES}),
    ],
)
def test_accuracy_and_confidence_are_the_plain_versions(task, method, plain, more):
    sequences, lineages, reads, truth = task
    ours, theirs = [], []
    for seed in SEEDS:
        settings = FitSettings.resolve(method, as_published=True, seed=seed, **SMALL | more)
        table = Classifier.fit(sequences, list(lineages), settings).classify(reads, 0)
        ours.append([np.mean(table["Taxon"] == truth), table["Confidence"].mean()])
        names, confidences = plain(sequences.strings(), lineages, reads.strings(), seed)
        theirs.append([np.mean(names == truth), confidences.mean()])
    assert 0.2 < np.mean(theirs, axis=0)[0] < 0.9
    # Three standard errors of the difference between two means.
    noise = 3 * np.sqrt((np.var(ours, 0, ddof=1) + np.var(theirs, 0, ddof=1)) / len(SEEDS))
    assert np.all(np.abs(np.mean(ours, axis=0) - np.mean(theirs, axis=0)) <= noise)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_its2vec_at_the_papers_settings_is_the_plain_version_on_real_spacers(shared):
    """Long k-mers have vectors of very unequal lengths, which rounding would even out."""
    case = shared / "data/cases/cbs-its2"
    sequences = read_fasta(case / "reference.fasta.gz")
    taxa = pd.read_csv(case / "reference.tsv.gz", sep="\t", index_col=0)["Taxon"]
    lineages = taxa[sequences.ids].tolist()
    rows = pd.Series(lineages).groupby(lineages).indices.values()
    training, test = np.array([each for each in rows if len(each) == 2]).T
    lineages, reads = np.array(lineages), sequences.take(test)
    settings = FitSettings.resolve("its2vec", as_published=True)
    classifier = Classifier.fit(sequences.take(training), list(lineages[training]), settings)
    species = classifier.classify(reads, None)["Taxon"].str.rpartition(";")[2]
    ours = np.mean(list(map(str.endswith, lineages[test], species)))
    paper = {"dimensions": 100, "epochs": 5, "trees": 100}
    vectors = mean_vectors(sequences.take(training).strings(), reads.strings(), 9, False, 0, paper)
    names, _ = choose(vectors[: len(test)], lineages[training], vectors[len(test) :], 2, 0, paper)
    assert ours == pytest.approx(np.mean(names == lineages[test]), abs=0.03)


@pytest.mark.parametrize("as_published", [False, True])
def test_a_foreign_read_is_named_only_as_published(task, as_published, tmp_path):
    settings = FitSettings.resolve("hftc", as_published=as_published, k_higher=5, **SMALL)
    Classifier.fit(task[0], list(task[1]), settings).save(tmp_path)
    foreign = map("".join, np.random.default_rng(0).choice(list("ACGT"), (20, 300)))
    taxa = Classifier.load(tmp_path).classify(Sequences.from_strings(foreign), None)["Taxon"]
    assert set(taxa.str.contains("s__")) == {as_published}
