import gzip
from pathlib import Path

import pandas as pd
import pytest
from q2_types.feature_data import DNAFASTAFormat, TSVTaxonomyFormat

from q2_its2vec.plugin.compat import Artifact, Metadata, ValidationError
from q2_its2vec.plugin.plugin_setup import plugin

TYPE = "FeatureData[LabelledSequence]"
FOLDER_FORMAT = "FASTAWithTaxonomyDirectoryFormat"
STORED = Path(__file__).parent / "stored"
GENUS = "k__Fungi;p__Ficta;c__Fictomycetes;o__Fictales;f__Fictaceae;g__Fictus"
GENERAL = (
    f">Fictus_albus|ZZ000001|SH0000001.10FU|refs|{GENUS};s__Fictus_albus\nACGTACGT\n"
    f">Fictus_albus|ZZ000002|SH0000002.10FU|reps|{GENUS};s__Fictus_albus\nTTGGCCRN\n"
)
SEQUENCES = ">ZZ000001\nACGTACGT\n>ZZ000002\nTTGGCCRN\n"
TAXONOMY = (
    "Feature ID\tTaxon\n"
    f"ZZ000001\t{GENUS};s__Fictus_albus;sh__SH0000001.10FU\n"
    f"ZZ000002\t{GENUS};s__Fictus_albus;sh__SH0000002.10FU\n"
)


def texts(sequences, taxonomy):
    sequences.validate("max")
    taxonomy.validate("max")
    files = sequences.view(DNAFASTAFormat), taxonomy.view(TSVTaxonomyFormat)
    return tuple(Path(str(file)).read_text(encoding="utf-8") for file in files)


def split(reference):
    return plugin.methods["split_reference"](reference)


@pytest.fixture
def imported(tmp_path):
    def import_text(text, pack=bytes):
        path = tmp_path / "download"
        path.write_bytes(pack(text.encode()))
        return Artifact.import_data(TYPE, str(path))

    return import_text


@pytest.fixture
def release(tmp_path):
    """A developer pair of UNITE's QIIME release, with its lower-case letters and blanks."""
    ids = "SH0000001.10FU_ZZ000001_refs", "SH0000002.10FU_ZZ000002_reps"
    (tmp_path / "sh_refs_dev.fasta").write_text(f">{ids[0]}\nacgtAC GT\n>{ids[1]}\nttGGCCrn \n")
    rows = "".join(f"{name}\t{GENUS};s__Fictus_albus\n" for name in ids)
    (tmp_path / "sh_taxonomy_dev.txt").write_text(rows)
    return tmp_path


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_download_splits_by_accession_with_hypotheses_as_an_eighth_rank(imported, pack):
    assert texts(*split(imported(GENERAL, pack))) == (SEQUENCES, TAXONOMY)


def test_a_gzipped_download_exports_as_plain_fasta(imported, tmp_path):
    imported(GENERAL, gzip.compress).export_data(str(tmp_path / "out"))
    assert (tmp_path / "out" / "labelled-sequences.fasta").read_text() == GENERAL


def test_unites_developer_files_import_like_the_general_release(release):
    reference = Artifact.import_data(TYPE, str(release), FOLDER_FORMAT)
    assert texts(*split(reference)) == (SEQUENCES, TAXONOMY)


def test_a_folder_with_several_pairs_is_refused_by_name(release):
    (release / "sh_refs_97.fasta").write_text(SEQUENCES)
    with pytest.raises(ValidationError, match=r"one FASTA file.*'sh_refs_97\.fasta'"):
        Artifact.import_data(TYPE, str(release), FOLDER_FORMAT)


def test_a_sequence_missing_from_the_table_is_not_dropped_silently(release):
    with (release / "sh_refs_dev.fasta").open("a") as fasta:
        fasta.write(">orphan\nACGT\n")
    with pytest.raises(ValidationError, match=r"no lineage.*'orphan'"):
        Artifact.import_data(TYPE, str(release), FOLDER_FORMAT)


def test_duplicate_ids_fail_at_import_however_late_in_the_file(imported):
    filler = "".join(f">A{number};k__Fungi\nACGT\n" for number in range(1500))
    with pytest.raises(ValidationError, match=r"repeat an earlier ID.*'ZZ000001'"):
        imported(GENERAL + filler + GENERAL)


def test_odd_ids_and_names_pass_through_both_actions(imported):
    names = {"001": '"Fungi";Ficta;a', "1e5": "Fungi;Fictë;b", "NA": "Fungi;Ficta, nova;c"}
    reference = imported("".join(f">{name} {text}\nACGT\n" for name, text in names.items()))
    sequences, taxonomy, _ = plugin.methods["curate_reference"](*split(reference))
    assert texts(sequences, taxonomy)[0] == ">001\nACGT\n>1e5\nACGT\n>NA\nACGT\n"
    assert taxonomy.view(pd.Series).tolist() == list(names.values())


def test_a_training_set_and_its_test_set_with_their_report(imported):
    records = (
        f">ZZ{n:06}|{GENUS};s__Fictus_{'albus' if n < 25 else 'sp'}|SH0000001.10FU\nA{'C' * n}\n"
        for n in range(28)
    )
    reference = split(imported("".join(records)))
    curate = plugin.methods["curate_reference"]
    training = curate(*reference, min_group_size=10, max_group_size=10)
    test = curate(*reference, training.curated_sequences, min_group_size=12, max_group_size=12)
    first, second = (
        set(result.curated_taxonomy.view(pd.Series).index) for result in (training, test)
    )
    assert (len(first), len(second), first & second) == (10, 12, set())
    assert set(test.curated_sequences.view(pd.Series).index) == second
    assert test.report.view(Metadata).to_dataframe()["removed"].to_dict() == {
        "input": 0,
        "unidentified": 3,
        "excluded": 10,
        "small-groups": 0,
        "large-groups": 3,
    }


def test_stored_artifacts_still_open():
    reference = Artifact.load(STORED / "labelled-sequences.qza")
    reference.validate("max")
    assert texts(*split(reference)) == (SEQUENCES, TAXONOMY)
    report = Artifact.load(STORED / "curation-report.qza")
    report.validate("max")
    assert report.view(Metadata).to_dataframe()["remaining"].tolist() == [2, 2, 1]


def test_a_summarys_doubtful_labels_are_removed_by_their_table(imported, simulated, tmp_path):
    sequences, lineages = simulated
    far = next(text for text in lineages if text.split(";")[1] != lineages[0].split(";")[1])
    records = zip(sequences.ids, [far, *lineages[1:]], sequences.strings(), strict=True)
    reference = split(imported("".join(">{} {}\n{}\n".format(*record) for record in records)))
    (classifier,) = plugin.methods["fit_classifier"](*reference)
    plugin.visualizers["summarize_classifier"](classifier)[0].export_data(str(tmp_path / "page"))
    doubtful = Metadata.load(str(tmp_path / "page" / "doubtful-labels.tsv"))
    curated = plugin.methods["curate_reference"](*reference, remove=doubtful)
    assert curated.curated_taxonomy.view(pd.DataFrame).index.tolist() == sequences.ids[1:]


def test_named_strains_follow_the_reference_and_are_reported(imported):
    strains = imported(">ZZ000001 Fictus niger CBS 1\nACGTACGT\n")
    *both, report = plugin.methods["add_references"](*split(imported(GENERAL)), strains)
    assert texts(*both) == (
        f"{SEQUENCES}>ZZ000001_added\nACGTACGT\n",
        f"{TAXONOMY}ZZ000001_added\t{GENUS};s__Fictus_niger\n",
    )
    report.validate("max")
    row = report.view(Metadata).to_dataframe().loc["ZZ000001_added"]
    assert row.tolist()[:3] == ["name of genus", "ZZ000001", "ZZ000001 (Fictus albus)"]
