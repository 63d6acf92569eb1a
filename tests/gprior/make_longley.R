# Writes longley.csv. Usage, from the repository: Rscript tests/gprior/make_longley.R

file <- "tests/gprior/longley.csv"
writeLines(c(
  "# J. W. Longley (1967), An appraisal of least-squares programs from the point of view",
  "# of the user, Journal of the American Statistical Association 62, 819-841.",
  "# Copied from R's datasets package by make_longley.R.",
  paste("#", paste(names(datasets::longley), collapse = ","))
), file)
write.table(
  datasets::longley, file,
  append = TRUE, sep = ",", row.names = FALSE, col.names = FALSE
)
