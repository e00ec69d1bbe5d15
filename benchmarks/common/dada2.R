# assignTaxonomy at its defaults, on one thread. Arguments: reads, reference, output.
paths <- commandArgs(trailingOnly = TRUE)
set.seed(1)
found <- dada2::assignTaxonomy(paths[1], paths[2], outputBootstraps = TRUE)
depths <- rowSums(!is.na(found$tax))
lineages <- apply(found$tax, 1, function(names) paste(na.omit(names), collapse = ";"))
support <- found$boot[cbind(seq_along(depths), pmax(depths, 1))] / 100
answers <- data.frame(
  Taxon = ifelse(depths > 0, lineages, "Unassigned"),
  Confidence = ifelse(depths > 0, support, -1),
  row.names = NULL
)
write.table(answers, paths[3], sep = "\t", quote = FALSE, row.names = FALSE)
