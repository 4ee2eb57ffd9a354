skip_without_command()

own_draws <- advest_model(function(theta, n) rnorm(n, theta$mean, theta$sd), location_scale, "rng")
servers <- function() length(ps::ps_children(ps::ps_handle()))

test_that("a function may draw its own numbers, and the user's generator is left alone", {
  on.exit(RNGkind("default"))
  set.seed(5, "L'Ecuyer-CMRG")
  before <- .Random.seed
  fit <- advest(wish ~ 1, own_draws, few)
  expect_same_fit(fit, mean(few$wish), sd(few$wish) / sqrt(300))
  simulate(advest(wish ~ 1, normal, few), seed = 1)
  expect_identical(.Random.seed, before)

  RNGkind("default")
  rm(".Random.seed", envir = globalenv())
  expect_identical(coef(advest(wish ~ 1, own_draws, few)), coef(fit))
  expect_false(exists(".Random.seed", globalenv()))
  # Draws in an argument are the user's own, and must move the stream on.
  expect_false(identical(coef(advest(rnorm(50), normal)), coef(advest(rnorm(50), normal))))
})

test_that("the function's errors reach the user, unless the solver can step back", {
  failing <- function(fails) {
    advest_model(function(theta, z) {
      if (fails(theta, z)) stop(errorCondition("no equilibrium", class = "mine"))
      theta$mean + theta$sd * z
    }, location_scale, 1)
  }
  expect_error(advest(wish ~ 1, failing(function(...) TRUE), few),
               "no equilibrium.*mean = 0, sd = 1", class = "mine")
  expect_error(advest(wish ~ 1, failing(function(theta, z) nrow(z) > 199), few), class = "mine")
  calls <- 0
  fit <- advest(wish ~ 1, failing(function(...) (calls <<- calls + 1) == 15), few)
  expect_same_fit(fit, mean(few$wish), sd(few$wish) / sqrt(300))
  expect_match(fit$notes, "error in 1 of .*no equilibrium", all = FALSE)
})

test_that("an interrupt leaves no process and no file", {
  skip_if_not_installed("ps")
  during <- NULL
  interrupted <- advest_model(function(theta, z) {
    if (nrow(z) > 199) {
      during <<- servers()
      tools::pskill(Sys.getpid(), tools::SIGINT)
      Sys.sleep(5)
    }
    theta$mean + theta$sd * z
  }, location_scale, 1)
  expect_s3_class(tryCatch(advest(wish ~ 1, interrupted, few), interrupt = identity), "interrupt")
  expect_equal(c(during, servers()), c(1, 0))
  expect_length(list.files(tempdir(), "^advest-"), 0)
})

test_that("the waiting command keeps nothing of an earlier call", {
  skip_if_not_installed("ps")
  expect_equal(advest(few$wish, normal)$simulator, "traced")
  expect_equal(advest(few$wish, "normal")$simulator, "compiled")
  before <- setwd(tempdir())
  on.exit(setwd(before))
  truth <- list(model = "normal-mean", parameters = c(mean = 0))
  advest_study(list(n = 50, replications = 1, truth = truth, estimator = truth[1]), out = "here")
  expect_true(file.exists("here/summary.csv"))
  ps::ps_kill(ps::ps_children(ps::ps_handle())[[1]])
  while (servers() > 0) Sys.sleep(0.01)
  expect_true(advest(few$wish, "normal")$converged)
})

test_that("forked copies of R each run their own command", {
  fit <- function(shift) coef(advest(few$wish + shift, "normal", threads = 1))
  expected <- lapply(1:2, fit)
  expect_identical(parallel::mclapply(1:2, fit, mc.cores = 2), expected)
  expect_identical(fit(1), expected[[1]])
})

test_that("a missing or wrong command is explained", {
  before <- options(advest.command = "no-such-advest")
  on.exit(options(before))
  expect_false(advest_available())
  expect_error(advest(few$wish, "normal"), "cannot find the command.*pip")
  options(advest.command = "false")
  expect_error(advest(few$wish, "normal"), "is not the advest command")
})

test_that("text of any kind survives the way there and back", {
  name <- "hours, \"full\\time\""
  fit <- advest(stats::setNames(few["wish"], name), normal)
  expect_match(fit$details$table, name, fixed = TRUE)
  expect_identical(jsonlite::parse_json(encode("a\tb\"\\\u00e9")), "a\tb\"\\\u00e9")
})
