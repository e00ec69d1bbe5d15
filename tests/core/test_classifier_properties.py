"""What holds for every method, whatever the reads."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.limits import MAX_SEQUENCE_LENGTH
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import write_fasta
from q2_its2vec.core.sequences.mutation import mutate

seeds = st.integers(0, 2**32 - 1)
shares = st.floats(0, 1, allow_subnormal=False)
few = settings(max_examples=10)


def variants(reads, seed):
    """Fresh reads: edited, and half of them cut at both ends."""
    rng = np.random.default_rng(seed)
    edited = mutate(reads, rng.uniform(0, 0.03, len(reads)), rng)
    starts, trimmed = rng.integers(0, 120, (2, len(reads))) * (rng.random(len(reads)) < 0.5)
    return edited.cut(starts, edited.lengths - trimmed), rng


@few
@given(seed=seeds)
def test_the_other_strand_changes_only_the_strand(fitted, mixed_reads, seed):
    reads, _ = variants(mixed_reads, seed)
    forward, reverse = fitted.classify(reads), fitted.classify(reads.flipped(True))
    reverse["Strand"] = reverse["Strand"].replace({"forward": "reverse", "reverse": "forward"})
    assert_frame_equal(forward.drop(columns="Strand"), reverse.drop(columns="Strand"))
    named = forward["Taxon"] != "Unassigned"
    assert named.any() and forward["Strand"][named].equals(reverse["Strand"][named])


@few
@given(seed=seeds, size=st.integers(1, 40))
def test_order_and_batches_change_nothing(fitted, mixed_reads, seed, size):
    reads, rng = variants(mixed_reads, seed)
    shuffled = reads.take(rng.permutation(len(reads)))
    in_batches = pd.concat(map(fitted.classify, shuffled.batches(size)))
    assert_frame_equal(in_batches.loc[reads.ids], fitted.classify(reads), check_index_type=False)


@few
@given(seed=seeds, n_jobs=st.integers(2, 5))
def test_threads_change_nothing(fitted, mixed_reads, seed, n_jobs):
    reads, _ = variants(mixed_reads, seed)
    expected = fitted.classify(reads)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("q2_its2vec.core.classifier._READS_PER_TASK", 5)
        assert_frame_equal(fitted.classify(reads, n_jobs=n_jobs), expected)


@few
@given(seed=seeds, thresholds=st.tuples(shares, shares).map(sorted))
def test_raising_the_confidence_only_shortens(fitted, mixed_reads, seed, thresholds):
    reads, _ = variants(mixed_reads, seed)
    lax, strict = (fitted.classify(reads, threshold) for threshold in thresholds)
    named = strict["Taxon"] != "Unassigned"
    assert (strict["Confidence"][named] >= thresholds[1]).all()
    for longer, shorter in zip(lax["Taxon"][named], strict["Taxon"][named], strict=True):
        assert f"{longer};".startswith(f"{shorter};")
    by_rank = strict.filter(like="Confidence (").to_numpy()
    assert (np.diff(by_rank) <= 0).all()


@pytest.fixture(scope="module")
def reloaded(fitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    fitted.save(folder)
    return Classifier.load(folder)


@few
@given(seed=seeds)
def test_saving_and_loading_changes_nothing(fitted, reloaded, mixed_reads, seed):
    reads, _ = variants(mixed_reads, seed)
    assert_frame_equal(reloaded.classify(reads), fitted.classify(reads))


def test_a_stated_orientation_is_obeyed(fitted, small_reference):
    reads = small_reference[0].take(range(0, 60, 6))
    expected = fitted.classify(reads, 0.5)["Taxon"]
    for orientation, flip in [("same", False), ("reverse-complement", True), ("both", True)]:
        assert fitted.classify(reads.flipped(flip), 0.5, orientation)["Taxon"].equals(expected)
    assert not fitted.classify(reads.flipped(True), 0.5, "same")["Taxon"].equals(expected)


@pytest.mark.parametrize("confidence", [0.7, 0, None])
def test_short_and_empty_reads_are_unassigned(fitted, confidence):
    table = fitted.classify(Sequences.from_strings(["", "A", "ACGTACGTAC", "N" * 300]), confidence)
    assert table["Taxon"].tolist() == ["Unassigned"] * 4
    assert set(table["Stop reason"][:3]) == {"too short"}


def test_the_longest_read_allowed_is_classified(fitted, small_reference):
    its = small_reference[0].strings()[0]
    longest = (its * MAX_SEQUENCE_LENGTH)[:MAX_SEQUENCE_LENGTH]
    assert len(fitted.classify(Sequences.from_strings([longest]))) == 1


def test_a_streamed_file_holds_the_same_table(fitted, mixed_reads, tmp_path, monkeypatch):
    monkeypatch.setattr("q2_its2vec.core.sequences.fasta._BLOCK_BYTES", 2_000)
    write_fasta(mixed_reads, tmp_path / "reads.fasta")
    fitted.classify_file(tmp_path / "reads.fasta", tmp_path / "names.tsv", n_jobs=2)
    written = pd.read_csv(tmp_path / "names.tsv", sep="\t", dtype={"Feature ID": object})
    assert_frame_equal(written.set_index("Feature ID"), fitted.classify(mixed_reads))


@pytest.mark.parametrize("options", [{"confidence": 70}, {"orientation": "forward"}])
def test_an_option_out_of_range_is_named(fitted, mixed_reads, options):
    with pytest.raises(InputError, match=next(iter(options))):
        fitted.classify(mixed_reads, **options)


def test_class_weights_act_as_a_prior_and_are_saved(quick_fit, small_reference, tmp_path):
    sequences, lineages = small_reference
    twin = lineages[0].rpartition(";")[0] + ";s__Twin_geminus"
    doubled = Sequences.from_strings(sequences.strings() + sequences.strings()[:3])
    labels, read = lineages + [twin] * 3, sequences.take([0])
    for favoured in (twin, lineages[0]):
        weights = dict.fromkeys(labels, 1) | {favoured: 1_000}
        quick_fit(doubled, labels, class_weight=weights).save(tmp_path)
        assert Classifier.load(tmp_path).classify(read, None)["Taxon"].item() == favoured
