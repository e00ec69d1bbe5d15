"""Lineages and references as they come give the same classifier as clean ones, or a sound one."""

import re

import numpy as np
import pytest

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.core.taxonomy.lineages import split_lineage

SEQUENCES, LINEAGES = simulate_reference(n_species=16, strains=4, seed=3)
READS, TRUTH = simulate_reads(SEQUENCES, LINEAGES, len(SEQUENCES), "full", seed=1)
FIRST = LINEAGES[0]


@pytest.fixture(scope="module", params=["verified", "hftc"])
def name(request):
    """Fit on a reference and classify reads with it."""
    quick = {"k": 6, "k_higher": 6, "dimensions": 16, "epochs": 1, "trees": 20}
    settings = FitSettings.resolve(request.param, **quick)

    def fit_and_classify(sequences=SEQUENCES, lineages=LINEAGES, reads=READS, confidence=0.7):
        return Classifier.fit(sequences, lineages, settings).classify(reads, confidence)

    return fit_and_classify


@pytest.fixture(scope="module")
def clean(name):
    result = name()
    assert right(result, TRUTH) >= 0.8
    return result


def right(result, truth):
    return np.mean(result["Taxon"].to_numpy() == np.array(truth))


def upper(lineage, depth):
    return ";".join(split_lineage(lineage)[:depth])


def renamed(lineage, rank, new):
    names = split_lineage(lineage)
    return ";".join([*names[:rank], new, *names[rank + 1 :]])


SPELLINGS = {
    "no prefixes": lambda text: re.sub("[a-z]__", "", text),
    "blanks and a last semicolon": lambda text: f" {text.replace(';', '; ')}; ",
    "non-ASCII": lambda text: text.replace("ensis", "ënsis 菌"),
    "another kingdom": lambda text: text.replace("k__Fungi", "d__Bacteria"),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_spelling_changes_only_the_spelling(name, clean, spell):
    result = name(lineages=list(map(spell, LINEAGES)))
    assert result["Taxon"].tolist() == [";".join(split_lineage(spell(t))) for t in clean["Taxon"]]
    assert result["Confidence"].equals(clean["Confidence"])


def test_ragged_lineages_shift_no_rank_and_act_like_padded_ones(name):
    genus = upper(FIRST, 6)
    ragged = name(lineages=[genus if text == FIRST else text for text in LINEAGES])
    assert right(ragged, [genus if text == FIRST else text for text in TRUTH]) >= 0.8
    for padding in (";s__", ";s__unidentified"):
        padded = name(lineages=[genus + padding if text == FIRST else text for text in LINEAGES])
        assert padded.equals(ragged)


DEPTHS = {
    "one rank": lambda text: split_lineage(text)[1],
    "six ranks": lambda text: upper(text, 6),
    "UNITE's eighth rank": lambda text: f"{text};sh__SH{LINEAGES.index(text):07}.10FU",
    "twelve ranks": lambda text: f"a;b;c;d;e;{text}",
    "an empty rank": lambda text: renamed(text, 3, ""),
    "an empty first rank": lambda text: renamed(text, 0, ""),
}


@pytest.mark.parametrize("change", DEPTHS.values(), ids=DEPTHS)
def test_any_depth_and_empty_ranks_come_back_as_given(name, change):
    result = name(lineages=list(map(change, LINEAGES)))
    assert right(result, list(map(change, TRUTH))) >= 0.8


def test_ambiguous_bases_and_a_long_run_of_n(name):
    rows = [re.sub("GAC", "GRC", row[:50]) + "N" + row[51:] for row in SEQUENCES.strings()]
    rows[0] = rows[0][:60] + "N" * 300 + rows[0][360:]
    assert right(name(Sequences.from_strings(rows), confidence=None), TRUTH) >= 0.95


def test_a_gene_that_is_not_its_with_references_on_both_strands(name):
    rng = np.random.default_rng(0)
    ancestor = Sequences.from_strings(["".join(rng.choice(list("ACGT"), 900))])
    genera = mutate(ancestor.take([0] * 12), 0.08, rng)
    members = np.repeat(np.arange(12), 4)
    sequences = Sequences.from_strings(mutate(genera.take(members), 0.01, rng).strings())
    lineages = [f"Bacteria;P;C;O;F{genus // 3};G{genus}" for genus in members]
    reads = mutate(sequences, 0.003, rng)
    result = name(sequences.flipped(np.arange(48) % 5 == 0), lineages, reads, confidence=None)
    assert right(result, lineages) >= 0.95
