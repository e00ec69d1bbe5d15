import numpy as np
import pytest

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.training.forests import training_corpus
from q2_its2vec.core.training.word2vec import train_embedding

QUICK = {"epochs": 1, "dimensions": 24, "trees": 30}
VARIANTS = {
    "its2vec": {"method": "its2vec"},
    "hftc": {"method": "hftc"},
    "mixture": {"method": "hftc", "k": (6, 7), "k_higher": (7, 12), "directions": "forward"},
    "frequency": {"method": "hftc", "features": "frequency", "k": 5, "k_higher": 8},
}


def fit(sequences, lineages, method="hftc", embedding=None, n_jobs=1, **given):
    settings = FitSettings.resolve(method, **QUICK | given)
    return Classifier.fit(sequences, lineages, settings, embedding, n_jobs=n_jobs)


def accuracy(model, reads, truth, strand=0):
    names = map(model.reference.taxonomy.lineage, model.assess(reads, strand).nodes)
    return np.mean([name == lineage for name, lineage in zip(names, truth, strict=True)])


def trimmed(sequences, spacer):
    return sequences.cut(*find_spacers(sequences).spans[:, spacer].T)


def assert_same(first, second):
    for ours, theirs in zip(first, second, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.fixture(scope="module", params=VARIANTS)
def model(request, simulated):
    return fit(*simulated, **VARIANTS[request.param])


@pytest.fixture(scope="module")
def reads(simulated):
    return simulate_reads(*simulated, 60, "full", seed=1)


@pytest.mark.parametrize("region", ["full", "ITS1", "ITS2"])
def test_one_model_names_every_region_with_its_flanks(model, simulated, region):
    assert accuracy(model, *simulate_reads(*simulated, 60, region, seed=2)) >= 0.9


@pytest.mark.parametrize("spacer", [0, 1])
def test_strand_and_region_are_found_without_motifs(model, reads, spacer):
    bare, turned = trimmed(reads[0], spacer), np.arange(60) % 2 == 1
    assert not find_spacers(bare).strands.any()
    mixed = model.assess(bare.flipped(turned), 0)
    np.testing.assert_array_equal(mixed.strands, np.where(turned, -1, 1))
    assert_same(mixed[:2], model.assess(bare, 1)[:2])
    assert accuracy(model, bare, reads[1]) >= 0.9


@pytest.mark.parametrize("part", [slice(90), slice(-90, None), slice(40, 130)])
def test_part_of_a_spacer_keeps_its_genus(model, reads, part):
    pieces = Sequences.from_strings(each[part] for each in trimmed(reads[0], 0).strings())
    taxa = model.classify(pieces)["Taxon"]
    genera = [lineage.rpartition(";")[0] for lineage in reads[1]]
    assert np.mean(list(map(str.startswith, taxa, genera))) >= 0.9


def test_a_given_strand_is_obeyed(model, reads):
    backwards = reads[0].flipped(True)
    assert_same(model.assess(backwards, -1)[:2], model.assess(reads[0], 0)[:2])
    assert accuracy(model, backwards, reads[1], strand=1) < 0.2


def test_reads_without_enough_bases_are_unassigned_beside_good_ones(model, reads):
    poor = Sequences.from_strings(["", "ACGTTGCATGCAAGT", "N" * 300, "ACGTN" * 60])
    assessment = model.assess(Sequences.concatenate([poor, reads[0]]), 0)
    assert not assessment.nodes[:4].any() and not assessment.confidences[:4].any()
    assert_same([column[4:] for column in assessment], model.assess(reads[0], 0))
    assert len(model.assess(poor.take([]), 0).nodes) == 0


def test_saving_and_loading_change_nothing(model, reads, tmp_path):
    model.save(tmp_path)
    loaded = Classifier.load(tmp_path)
    assert_same(loaded.assess(reads[0], 0), model.assess(reads[0], 0))


def test_each_sub_classifier_is_tested_on_the_sequences_it_was_trained_on(model):
    reference = model.reference
    tested, right = model.model.voter.score_steps(
        model.examine(reference.sequences).hits, reference.nodes
    ).T
    assert tested.tolist() == [row["sequences"] for row in model.model.sub_classifiers()]
    assert np.all(right >= 0.95 * tested)
    assert (len(tested) == 1) == (model.settings.method == "its2vec")


def test_a_shared_embedding_more_threads_and_more_trees_give_the_same_model(simulated, reads):
    own = fit(*simulated, "its2vec", k=6)
    wider = FitSettings.resolve("hftc", k=6, k_higher=4, **QUICK).embedding
    embedding = train_embedding(training_corpus(own.searcher, own.settings), wider)
    other = fit(*simulated, "its2vec", embedding, n_jobs=2, k=6, trees=40)
    voter, hits = other.model.voter.first_trees(30), own.examine(reads[0]).hits
    assert voter.settings == own.settings
    assert_same(voter.vote(hits)[1], own.model.voter.vote(hits)[1])


def test_a_trimmed_its2_reference_names_reads_with_flanks_and_with_its1(simulated, reads):
    model = fit(trimmed(simulated[0], 1), simulated[1], k_higher=7)
    assert accuracy(model, *reads) >= 0.9
    assert accuracy(model, *simulate_reads(*simulated, 60, "ITS2", seed=2)) >= 0.9


def test_a_read_of_a_spacer_that_the_reference_lacks_is_unassigned(simulated):
    model = fit(*simulate_reads(*simulated, 60, "ITS2", seed=2), k_higher=7)
    assessment = model.assess(simulate_reads(*simulated, 20, "ITS1", seed=3)[0], 0)
    assert not assessment.nodes.any()


def test_trimmed_references_among_full_ones_join_their_spacer(simulated):
    sequences, lineages = simulated
    parts = [sequences.take(range(90)), trimmed(sequences.take(range(90, 150)), 1)]
    model = fit(Sequences.concatenate(parts), lineages, k_higher=7)
    assert (
        accuracy(
            model,
            *simulate_reads(sequences.take(range(90, 150)), lineages[90:], 40, "ITS2", seed=2),
        )
        >= 0.9
    )


def test_another_marker_with_one_sequence_a_species(simulated):
    random = np.random.default_rng(0)
    genes = Sequences.from_strings("".join(random.choice(list("ACGT"), 1400)) for _ in range(12))
    lineages = sorted(set(simulated[1]))[:12]
    model = fit(genes, lineages, "its2vec", k=6)
    assert accuracy(model, mutate(genes, 0.002, random).flipped(np.arange(12) < 6), lineages) == 1


def test_two_species_with_one_sequence_tie_and_are_both_candidates(simulated):
    sequences, lineages = simulated
    twin = lineages[0].rpartition(";")[0] + ";s__Twin_geminus"
    read = sequences.take([0])
    model = fit(Sequences.from_strings(sequences.strings() + read.strings()), [*lineages, twin])
    row = model.classify(read).iloc[0]
    assert (row["Taxon"], row["Stop reason"]) == (twin.rpartition(";")[0], "tie")
    assert row["Confidence (species)"] < 0.5
    assert all(name.rpartition("_")[2] in row["Candidates"] for name in (twin, lineages[0]))


@pytest.mark.parametrize("method", ["its2vec", "hftc"])
def test_a_single_reference_names_its_reads(simulated, method):
    one = simulated[0].take([0]), simulated[1][:1]
    assert accuracy(fit(*one, method), *simulate_reads(*one, 5, "ITS1", seed=2)) == 1


def test_references_too_short_to_train_on_are_named(simulated, caplog):
    stub = Sequences.from_strings(["ACGTACGTAC"], ["stub"])
    with pytest.raises(InputError, match="too small"):
        fit(stub, simulated[1][:1])
    fit(Sequences.concatenate([stub, simulated[0].take([1])]), simulated[1][:2])
    assert "'stub'" in caplog.text
