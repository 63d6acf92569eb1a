# The baselines in R. Usage: Rscript baselines.R PACKAGE FILE ROWS [NUMBERS...]
# FILE holds a matrix of doubles by column. Prints the least time of a call, then the
# results; or nothing, if the package is not installed.

arguments <- commandArgs(trailingOnly = TRUE)
if (!requireNamespace(arguments[1], quietly = TRUE)) quit()
doubles <- readBin(arguments[2], "double", file.size(arguments[2]) / 8)
table <- matrix(doubles, nrow = as.integer(arguments[3]))
numbers <- as.numeric(arguments[-(1:3)])
set.seed(0)

repeated <- function(calls, job) {
  runs <- lapply(seq_len(calls), function(call) {
    start <- Sys.time()
    answer <- job()
    list(seconds = as.numeric(Sys.time() - start, units = "secs"), answer = answer)
  })
  list(seconds = min(sapply(runs, `[[`, "seconds")), answers = lapply(runs, `[[`, "answer"))
}

results <- switch(arguments[1],
  # Columns: y, then X. Results: the posterior means and standard deviations.
  BMS = {
    frame <- as.data.frame(table)
    runs <- repeated(30, function() {
      model <- BMS::zlm(frame, g = "hyper=3")
      means <- model$coefficients[-1]
      c(means, sqrt(model$coef2moments[-1] - means^2))
    })
    c(runs$seconds, runs$answers[[1]])
  },
  # Columns: n, p, R squared. Results: Zellner-Siow log Bayes factors.
  BayesFactor = {
    one <- function(row) {
      BayesFactor::linearReg.R2stat(row[1], row[2], row[3], rscale = 1)$bf
    }
    runs <- repeated(3, function() apply(table, 1, one))
    c(runs$seconds, runs$answers[[1]])
  },
  # A correlation matrix. Numbers: how many calls to make, the degrees of freedom, then
  # the box's half-widths. Results: the probability outside, and its standard error:
  # the spread of the calls, or what a lone call claims (it reports 3.5 of them).
  mvtnorm = {
    half <- numbers[-(1:2)]
    runs <- repeated(numbers[1], function() {
      mvtnorm::pmvt(-half, half, df = numbers[2], corr = table)
    })
    first <- runs$answers[[1]]
    error <- if (numbers[1] > 1) sd(unlist(runs$answers)) else attr(first, "error") / 3.5
    c(runs$seconds, 1 - first, error)
  }
)
cat(format(results, digits = 17), "\n")
