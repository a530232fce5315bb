# Rscript glasso.R FILE P ALPHA: solves the p×p doubles in FILE with glassoFast, writes the precision
# over them, and prints the best of three times.
arguments <- commandArgs(trailingOnly = TRUE)
p <- as.integer(arguments[2])
S <- matrix(readBin(arguments[1], "double", p * p), p, p)
penalties <- matrix(as.numeric(arguments[3]), p, p)
diag(penalties) <- 0
best <- Inf
for (round in seq_len(if (p > 2000) 1 else 3)) {
  best <- min(best, system.time(fit <- glassoFast::glassoFast(S, penalties))[["elapsed"]])
}
writeBin(as.vector(fit$wi), arguments[1])
cat(best)
