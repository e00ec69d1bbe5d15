"""add-references: a lab's own strains, or type material, added to a reference by name."""

from pathlib import Path
from typing import Any

from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy, TSVTaxonomyFormat

from q2_its2vec.core.reference.downloads import Labelled, read_labelled
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.threads import thread_count
from q2_its2vec.plugin import examples
from q2_its2vec.plugin.actions.split_reference import write_reference
from q2_its2vec.plugin.compat import Artifact, Metadata
from q2_its2vec.plugin.parameters import DEFAULT_JOBS, N_JOBS, registration
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.curation_report import CurationReport
from q2_its2vec.plugin.types.feature_data import lineages_of
from q2_its2vec.plugin.types.labelled_sequences import LabelledFASTAFormat, LabelledSequence


def add_references(
    reference_reads: Sequences,
    reference_taxonomy: TSVTaxonomyFormat,
    additions: LabelledFASTAFormat,
    n_jobs: int = DEFAULT_JOBS,
) -> (DNAFASTAFormat, TSVTaxonomyFormat, Metadata):  # type: ignore[syntax]
    from q2_its2vec.core.reference.additions import add

    reference = Labelled(reference_reads, lineages_of(reference_reads, reference_taxonomy))
    given = Labelled.concatenate(read_labelled(Path(str(additions))))
    added, report = add(reference, given, thread_count(n_jobs))
    return *write_reference([reference, added]), Metadata(report)


def _strains() -> Any:
    sequences, lineages = simulate_reference(n_species=2, strains=1)
    genus = lineages[0].rpartition("g__")[2].partition(";")[0]
    fasta = LabelledFASTAFormat()
    Path(str(fasta)).write_text(f">LAB1 {genus} novus\n{sequences.strings()[0]}\n")
    return Artifact.import_data("FeatureData[LabelledSequence]", fasta)


def own_strains(use: Any) -> None:
    reads, lineages = examples.reference(use)
    strains = use.init_artifact("strains", _strains)
    _, taxonomy, _ = use.action(
        use.UsageAction("its2vec", "add_references"),
        use.UsageInputs(reference_reads=reads, reference_taxonomy=lineages, additions=strains),
        use.UsageOutputNames(sequences="all_seqs", taxonomy="all_taxonomy", report="report"),
    )
    taxonomy.assert_has_line_matching("taxonomy.tsv", r"LAB1\tk__Fungi;.*;s__\w+_novus")


plugin.methods.register_function(
    function=add_references,
    inputs={
        "reference_reads": FeatureData[Sequence],
        "reference_taxonomy": FeatureData[Taxonomy],
        "additions": FeatureData[LabelledSequence],
    },
    outputs=[
        ("sequences", FeatureData[Sequence]),
        ("taxonomy", FeatureData[Taxonomy]),
        ("report", CurationReport),
    ],
    **registration({"n_jobs": N_JOBS}),
    input_descriptions={
        "reference_reads": "Reference sequences.",
        "reference_taxonomy": "A lineage for every reference sequence.",
        "additions": "An imported FASTA file with headers such as '>id Genus species'.",
    },
    output_descriptions={
        "sequences": "The reference's sequences, then every addition.",
        "taxonomy": "Their lineages.",
        "report": (
            "How each addition was placed, any ID that clashed, and any identical reference of "
            "another name. `qiime metadata tabulate` shows it."
        ),
    },
    name="Add your own strains to a reference",
    description=(
        "Give each addition the lineage that the reference has for its species or genus. A genus "
        "that the reference lacks is placed by its sequences, as deep as is sure."
    ),
    examples={"own_strains": own_strains},
)
