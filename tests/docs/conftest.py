"""Small simulated stand-ins for the downloads and artifacts that the manual's commands name."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest
from q2_types.per_sample_sequences import CasavaOneEightSingleLanePerSampleDirFmt

from q2_its2vec.core.samples.simulation import Sequencer
from q2_its2vec.core.sequences.fasta import write_fasta
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.plugin.compat import Artifact, framework


def fasta(headers, sequences):
    records = zip(headers, sequences.strings(), strict=True)
    return "".join(f">{header}\n{letters}\n" for header, letters in records)


def records(lineages):
    """Each sequence's accession, species, species hypothesis and lineage."""
    hypotheses, _ = pd.factorize(pd.Series(lineages))
    for row, (number, lineage) in enumerate(zip(hypotheses, lineages, strict=True)):
        yield f"AB{row:06}", lineage.rpartition("__")[2], f"SH{1_000_001 + number}.10FU", lineage


def write_downloads(folder, sequences, lineages):
    rows = list(records(lineages))
    general = fasta([f"{sp}|{acc}|{sh}|refs|{taxon}" for acc, sp, sh, taxon in rows], sequences)
    (folder / "unite.fasta").write_text(general)
    (folder / "unite.fasta.gz").write_bytes(gzip.compress(general.encode()))

    (folder / "strains.fasta").write_text(fasta([f"LAB1 {rows[0][1]}"], sequences.take([0])))
    (folder / "doubtful-labels.tsv").write_text(f"Feature ID\tRank\n{rows[0][0]}\tgenus\n")

    taxa = {f"{sh}_{acc}_refs": f"{taxon};sh__{sh}" for acc, _, sh, taxon in rows}
    (folder / "unite-qiime").mkdir()
    (folder / "unite-qiime/unite.fasta").write_text(fasta(taxa, sequences).replace("ACG", "acg"))
    taxonomy(taxa, taxa.values()).to_csv(folder / "unite-qiime/unite.txt", sep="\t")

    # Hypotheses of 40 and of 5 sequences, as the papers' data sets need.
    sequences, lineages = simulate_reference(n_species=8, strains=40)
    kept = [row for row in range(len(lineages)) if row < 160 or row % 40 < 5]
    headers = [f"{acc}|{taxon}|{sh}" for acc, _, sh, taxon in records([lineages[i] for i in kept])]
    insd = fasta(headers, sequences.take(kept))
    (folder / "unite-insd.fasta.gz").write_bytes(gzip.compress(insd.encode()))


def taxonomy(ids, lineages):
    return pd.Series(list(lineages), pd.Index(list(ids), name="Feature ID"), name="Taxon")


def write_artifacts(folder, sequences, lineages):
    def save(name, semantic_type, data):
        artifact = Artifact.import_data(semantic_type, data)
        artifact.save(str(folder / name))
        return artifact

    reads, truth = simulate_reads(sequences, lineages, n_reads=30)
    write_fasta(sequences, folder / "ref-seqs.fasta")
    write_fasta(reads, folder / "rep-seqs.fasta")
    names = taxonomy(sequences.ids, lineages)
    names.to_csv(folder / "ref-taxonomy.tsv", sep="\t")
    ref_seqs = save("ref-seqs", "FeatureData[Sequence]", folder / "ref-seqs.fasta")
    ref_taxonomy = save("ref-taxonomy", "FeatureData[Taxonomy]", names)
    rep_seqs = save("rep-seqs", "FeatureData[Sequence]", folder / "rep-seqs.fasta")
    save("expected", "FeatureData[Taxonomy]", taxonomy(reads.ids, truth))
    genera = taxonomy(reads.ids, (lineage.rpartition(";")[0] for lineage in truth))
    save("other-taxonomy", "FeatureData[Taxonomy]", genera.to_frame().assign(Confidence="0.9"))

    sites = pd.Series(["forest", "meadow"] * 2, pd.Index(list("ABCD"), name="sample-id"))
    sites.rename("site").to_csv(folder / "metadata.tsv", sep="\t")
    counts = np.random.default_rng(0).integers(1, 200, (len(sites), len(reads)))
    save("table", "FeatureTable[Frequency]", pd.DataFrame(counts, sites.index, reads.ids))

    (folder / "demux").mkdir()
    for seed, sample in enumerate(sites.index):
        text = Sequencer(0.03).fastq(reads.take(np.arange(60) % 3), np.random.default_rng(seed))
        (folder / f"demux/{sample}_0_L001_R1_001.fastq.gz").write_bytes(gzip.compress(text))
    demux = CasavaOneEightSingleLanePerSampleDirFmt(folder / "demux", "r")
    save("demux", "SampleData[SequencesWithQuality]", demux)

    actions = framework.sdk.PluginManager().plugins["its2vec"].actions
    (classifier,) = actions["fit_classifier"](ref_seqs, ref_taxonomy)
    classifier.save(str(folder / "classifier"))
    actions["classify"](rep_seqs, classifier).classification.save(str(folder / "taxonomy"))


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    reference = simulate_reference(n_species=20, strains=5)
    write_downloads(folder, *reference)
    write_artifacts(folder, *reference)
    return folder


@pytest.fixture
def readers_folder(stand_ins, tmp_path):
    """A working folder that holds its own copy of the stand-ins."""
    return shutil.copytree(stand_ins, tmp_path / "work")
