import math
import shutil
from types import SimpleNamespace

import pytest

from benchmarks.accuracy import peer_answers
from benchmarks.accuracy.comparisons import wrong_ratio
from benchmarks.common.cases import DOWNLOAD, Case, read_case, read_reference
from q2_its2vec.core.simulation import simulate_reference


def test_a_download_is_split_into_a_reference_and_reads_that_it_lacks(tmp_path):
    sequences, lineages = simulate_reference(n_species=100, strains=3, seed=0)
    records = list(zip(sequences.ids, lineages, sequences.strings(), strict=True))
    download = tmp_path / "download.fasta"
    download.write_text("".join(f">{name} {taxon}\n{bases}\n" for name, taxon, bases in records))
    case = read_case(download, DOWNLOAD)
    sources = {name: (taxon, bases) for name, taxon, bases in records}
    assert case.lineages == [sources[name][0] for name in case.sequences.ids]
    assert set(case.truth["Region"]) == {"full", "its1", "its2"}
    for name, read in zip(case.queries.ids, case.queries.strings(), strict=True):
        source = name.rpartition("_")[0]
        assert source not in case.sequences.ids
        assert case.truth.loc[name, "Taxon"] == sources[source][0]
        assert read in sources[source][1]


def test_a_download_gets_seven_ranks_and_whole_species_names(tmp_path):
    download = tmp_path / "download.fasta"
    download.write_text(">Fungi;P;C;O;F;Amanita;alba;\nACGT\n>Fungi;P;\nACGT\n")
    assert read_reference(download, DOWNLOAD)[1] == [
        "k__Fungi;p__P;c__C;o__O;f__F;g__Amanita;s__Amanita_alba",
        "k__Fungi;p__P;" + ";".join(f"{rank}__unidentified" for rank in "cofgs"),
    ]


@pytest.mark.skipif(
    not all(map(shutil.which, ("kraken2", "vsearch", "time"))), reason="needs the peers"
)
def test_kraken_gives_back_our_lineages_and_runs_once_for_the_same_data(tmp_path, monkeypatch):
    sequences, lineages = simulate_reference(n_species=10, strains=1, seed=0)
    case = Case(sequences, lineages, sequences.take([3, 7]), None)
    # A test installs nothing.
    monkeypatch.setattr(peer_answers.peers, "install_peers", lambda: None)
    first = peer_answers.peer_answers("Kraken 2", case, tmp_path)
    assert first["Taxon"].to_dict() == {sequences.ids[row]: lineages[row] for row in (3, 7)}
    monkeypatch.setenv("PATH", "")
    assert peer_answers.peer_answers("Kraken 2", case, tmp_path).equals(first)
    renamed = case._replace(lineages=lineages[::-1])
    assert not peer_answers.cache_path("Kraken 2", renamed, tmp_path).exists()


@pytest.mark.parametrize(("its_right", "ratio"), [(2, 0), (3, 0.25), (4, 0.75), (5, math.inf)])
def test_wrong_names_are_compared_where_the_right_ones_first_match(its_right, ratio):
    right, wrong = [0.9, 0.8, 0.6, 0.3], [0.7, 0.5, 0.4, 0.2]

    def scores(right, wrong):
        return {"full": {"genus": {"right": right, "wrong": wrong}}}

    evaluator = SimpleNamespace(
        ours=lambda _, cut: scores(*(sum(c >= cut for c in each) for each in (right, wrong))),
        peer=lambda name, _: scores(its_right, 4) if name == "answered" else None,
    )
    assert wrong_ratio(evaluator, ["answered", "not run"], "peer", "genus") == ratio
