library(testthat)
library(advest)

# The project's own test runner counts these tests one by one, from a file that it names.
record <- Sys.getenv("ADVEST_R_JUNIT")
reporters <- c(CheckReporter$new(), if (nzchar(record)) JunitReporter$new(file = record))
test_check("advest", reporter = MultiReporter$new(reporters))
