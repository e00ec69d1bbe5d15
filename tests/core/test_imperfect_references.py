"""A reference's flaws do not become confident wrong names, nor cost the right ones."""

import numpy as np
import pandas as pd
import pytest

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.genes import known_genes

SETTINGS = FitSettings.resolve(dimensions=32)


def answers(references, lineages, reads, **options):
    classifier = Classifier.fit(Sequences.from_strings(references), lineages, SETTINGS, **options)
    return classifier.classify(Sequences.from_strings(reads))


def genus(lineage):
    return ";".join(lineage.split(";")[:6])


@pytest.fixture(scope="module")
def species(simulated):
    return simulated[0].strings()[::3], simulated[1][::3]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda its: its[:40] + "N" * 30 + its[70:400] + "N" * 30 + its[430:],
        lambda its: its[:230],
        lambda its: its[-220:],
        lambda its: its[-165:],
    ],
    ids=["runs of N", "ITS1", "ITS2", "bare ITS2"],
)
def test_an_incomplete_reference_among_whole_ones_gets_its_reads(species, spoil):
    whole, lineages = species
    references = [spoil(its) if row % 5 == 0 else its for row, its in enumerate(whole)]
    assert np.mean(answers(references, lineages, whole[::5])["Taxon"] == lineages[::5]) >= 0.9


def test_a_reference_that_is_mostly_n_draws_in_nothing(species):
    whole, lineages = species
    reads = ["".join(np.random.default_rng(seed).choice(list("ACGT"), 200)) for seed in range(20)]
    hollow = reads[0][:40] + "N" * 380 + reads[1][:40]
    table = answers([*whole, hollow], [*lineages, lineages[0]], reads[2:])
    assert set(table["Taxon"]) == {"Unassigned"}


def test_rrna_inside_a_reference_names_no_read(species):
    whole, lineages = species
    small, large = known_genes().strings()[:2]
    references = [whole[0] + large[300:900], small[900:1500] + whole[1], *whole[2:]]
    table = answers(references, lineages, [large[400:700], small[1000:1300], *whole[:2]])
    assert table["Taxon"].tolist() == ["Unassigned", "Unassigned", *lineages[:2]]


def test_a_reference_of_another_rrna_gene_is_compared_whole(species):
    rng, lineages = np.random.default_rng(0), species[1][:12]
    genes = mutate(known_genes().take([2] * 12).cut(500, 1000), 0.05, rng)
    table = answers(genes.strings(), lineages, genes.flipped(np.arange(12) % 2).strings())
    assert table["Taxon"].tolist() == lineages


@pytest.mark.parametrize("chimeric", [False, True])
def test_one_wrong_label_among_many_right_ones_counts_for_little(species, chimeric):
    whole, lineages = species
    odd = whole[-1][:270] + whole[0][270:] if chimeric else whole[0]
    references, labels = (
        [*whole, *[whole[0]] * 39, odd],
        [*lineages, *[lineages[0]] * 39, lineages[-1]],
    )
    assert answers(references, labels, [whole[0][-220:]])["Taxon"].item() == lineages[0]


def test_a_sibling_species_and_a_renamed_genus_stay_ties(species):
    whole, lineages = species
    sibling = genus(lineages[0]) + ";s__Sibling_soror"
    family, epithet = lineages[9].rsplit(";", 2)[0], lineages[9].rpartition("_")[2]
    references = [*whole, *[whole[0]] * 40, *[whole[9]] * 40]
    labels = [
        *lineages,
        *[lineages[0]] * 39,
        sibling,
        *[lineages[9]] * 39,
        f"{family};g__Nova;s__Nova_{epithet}",
    ]
    table = answers(references, labels, [whole[0], whole[9]])
    assert table["Taxon"].tolist() == [genus(lineages[0]), family]
    assert set(table["Stop reason"]) == {"tie"}
    assert "s__Sibling_soror (0." in table["Candidates"].iloc[0]


def test_a_named_species_beats_an_unnamed_hypothesis_as_near(species):
    whole, lineages = species
    labels = [f"{lineage};sh__SH{row:07}.10FU" for row, lineage in enumerate(lineages)]
    for row in range(0, 50, 5):
        labels[row] = f"{genus(lineages[row])};s__unidentified;sh__SH{row:07}.10FU"
    table = answers([*whole, whole[0]], [*labels, lineages[0]], [whole[0], whole[5]])
    assert table["Taxon"].tolist() == [lineages[0], labels[5]]
    assert table["Stop reason"].iloc[1] == "unnamed hypothesis"
    assert table["Confidence (species)"].iloc[1] == 0


@pytest.mark.parametrize("width", [2, 12, 60])
def test_a_heavy_class_weight_settles_a_tie_however_wide(species, width):
    whole, lineages = species
    twins = [f"{genus(lineages[0])};s__Twin_n{'x' * number}" for number in range(1, width)]
    references, labels = [*whole, *[whole[0]] * len(twins)], [*lineages, *twins]
    weights = dict.fromkeys(labels, 1) | {twins[-1]: 1000}
    assert answers(references, labels, whole[:1], class_weight=weights)["Taxon"].item() == twins[-1]


def test_a_reference_of_one_genus_does_not_claim_its_neighbours(simulated):
    strings, lineages = simulated[0].strings(), simulated[1]
    genera = list(map(genus, lineages))
    own = np.array(genera) == max(set(genera), key=lambda name: (genera.count(name), name))
    kept = [lineage for lineage, chosen in zip(lineages, own, strict=True) if chosen]
    table = answers(list(np.array(strings)[own]), kept, strings)
    assert table["Taxon"][own].tolist() == kept
    assert not table["Taxon"][~own].str.contains("g__").any()


def test_a_real_chimeric_reference_does_not_cost_cladosporium_its_order(shared):
    case = shared / "data/cases/unite"
    taxa = pd.read_csv(case / "reference.tsv.gz", sep="\t", index_col=0)["Taxon"]
    sequences = read_fasta(case / "reference.fasta.gz")
    taxa = taxa[sequences.ids]
    rows = np.flatnonzero(taxa.str.contains("o__Capnodiales|c__Tremellomycetes"))
    classifier = Classifier.fit(sequences.take(rows), taxa.iloc[rows].tolist(), SETTINGS)
    reads = read_fasta(shared / "data/real/gut-its1-asvs.fasta")
    table = classifier.classify(reads)
    (odd,) = (
        row for row, name in enumerate(classifier.reference.sequences.ids) if "HG936980" in name
    )
    hits = classifier.examine(reads).hits
    identical = ((hits.rows == odd) & (hits.distances == 0)).any(axis=1)
    assert identical.any()
    assert table["Taxon"][identical].str.contains("o__Capnodiales").all()
