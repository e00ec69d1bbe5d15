"""split-reference: a downloaded reference as QIIME 2's usual two artifacts."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy, TSVTaxonomyFormat

from q2_its2vec.core.reference.downloads import Labelled, read_labelled
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.step5_naming.table import FEATURE_ID, TAXON, tsv_lines
from q2_its2vec.plugin.compat import Artifact
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.labelled_sequences import LabelledFASTAFormat, LabelledSequence


def split_reference(reference: LabelledFASTAFormat) -> (DNAFASTAFormat, TSVTaxonomyFormat):  # type: ignore[syntax]
    return write_reference(read_labelled(Path(str(reference))))


def write_reference(batches: Iterable[Labelled]) -> tuple[DNAFASTAFormat, TSVTaxonomyFormat]:
    """Write both files as the batches come."""
    sequences, taxonomy = DNAFASTAFormat(), TSVTaxonomyFormat()
    with open(str(sequences), "w", encoding="utf-8") as fasta, open(str(taxonomy), "wb") as table:
        table.write(tsv_lines([[FEATURE_ID], [TAXON]]))
        for batch, lineages in batches:
            if lineages:
                fasta.writelines(map(">{}\n{}\n".format, batch.ids, batch.strings()))
                table.write(tsv_lines([batch.ids, lineages]))
    return sequences, taxonomy


def _general_release() -> Any:
    sequences, lineages = simulate_reference(n_species=20, strains=1)
    fasta = LabelledFASTAFormat()
    with open(str(fasta), "w", encoding="utf-8") as output:
        for row, (letters, lineage) in enumerate(zip(sequences.strings(), lineages, strict=True)):
            species = lineage.rpartition("__")[2]
            output.write(f">{species}|SIM{row:05}|SH{row:07}.10FU|reps|{lineage}\n{letters}\n")
    return Artifact.import_data("FeatureData[LabelledSequence]", fasta)


def unite_general_release(use: Any) -> None:
    sequences, taxonomy = use.action(
        use.UsageAction("its2vec", "split_reference"),
        use.UsageInputs(reference=use.init_artifact("unite", _general_release)),
        use.UsageOutputNames(sequences="ref_seqs", taxonomy="ref_taxonomy"),
    )
    sequences.assert_output_type("FeatureData[Sequence]")
    taxonomy.assert_has_line_matching("taxonomy.tsv", r"SIM00001\tk__Fungi;.*;sh__SH0000001\.10FU")


plugin.methods.register_function(
    function=split_reference,
    inputs={"reference": FeatureData[LabelledSequence]},
    parameters={},
    outputs=[("sequences", FeatureData[Sequence]), ("taxonomy", FeatureData[Taxonomy])],
    input_descriptions={"reference": "An imported download, such as UNITE, or named strains."},
    output_descriptions={
        "sequences": "The sequences in capital letters, each named by its accession.",
        "taxonomy": "Their lineages, with any species hypothesis as the last rank.",
    },
    name="Step 1: prepare a downloaded reference",
    description=(
        "Turn a FASTA file with lineages in its headers into the two artifacts that "
        "fit-classifier takes. Every record is kept, and names are spelled as in the file."
    ),
    examples={"unite_general_release": unite_general_release},
)
