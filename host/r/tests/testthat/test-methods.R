skip_without_command()

fit <- advest(hours ~ educ + region, tobit, few)

test_that("intervals at other levels are those of the method", {
  mle <- advest(few$wish, "normal", method = "mle")
  expect_equal(confint(mle, level = 0.8), confint.default(mle, level = 0.8))
  expect_equal(unname(confint(fit, level = 0.95 + 1e-12)), unname(confint(fit)))
  expect_equal(dimnames(confint(fit, "s", 0.9)), list("s", c("5 %", "95 %")))
  resampled <- advest(few$wish, "normal", bootstrap = 19)
  estimates <- unlist(resampled$details$bootstrap$estimates[[1]])
  expect_equal(c(confint(resampled, 1, 0.5)), quantile(estimates, c(0.25, 0.75), names = FALSE))
})

test_that("broom tidies a fit", {
  skip_if_not_installed("broom")
  table <- broom::tidy(fit, conf.int = TRUE)
  expect_named(table, names(broom::tidy(lm(hours ~ educ, few), conf.int = TRUE)))
  expect_equal(table$std.error, unname(standard_errors(fit)))
  expect_equal(table$conf.high, unname(confint(fit)[, 2]))
  expect_equal(broom::glance(fit)[c("converged", "nobs")], data.frame(converged = TRUE, nobs = 300))
})

test_that("a fit prints and updates as lm does", {
  expect_output(print(fit), "advest\\(formula = hours ~ educ \\+ region.*b_regionw")
  expect_output(print(summary(fit)), "tobit fitted to hours.*97.5 %.*Test of fit")
  expect_equal(coef(summary(fit))[, "Estimate"], coef(fit))
  expect_named(coef(update(fit, . ~ 1)), c("a", "s"))
  expect_named(coef(update(fit, . ~ 0 + region, fix = c(a = 0)))[2:4],
               c("b_regionn", "b_regions", "b_regionw"))
})

test_that("simulate draws from the fitted model, at new covariates too", {
  draws <- simulate(fit, 2, seed = 3)
  expect_equal(dimnames(draws), list(rownames(few), c("sim_1", "sim_2")))
  expect_identical(draws, simulate(fit, 2, seed = 3))
  expect_false(identical(draws$sim_1, draws$sim_2))
  expect_false(identical(simulate(fit)$sim_1, simulate(fit)$sim_1))
  exact <- simulate(fit, newdata = data.frame(educ = 5, region = "w"), set = c(s = 1e-12))
  expect_equal(exact$sim_1, sum(coef(fit) * c(1, 5, 0, 1, 0)))
})

test_that("moments and figures set the data beside the model", {
  moments <- advest_moments(fit)
  expect_equal(moments$data[moments$moment == "mean of hours"], mean(few$hours))
  expect_lt(max(abs(moments$z), na.rm = TRUE), 4)
  path <- tempfile(fileext = ".pdf")
  pdf(path, compress = FALSE, useKerning = FALSE)
  plot(fit)
  expect_equal(par("mfrow"), c(1, 1))
  dev.off()
  for (label in c("(hours)", "(educ)")) {
    expect_match(readLines(path, skipNul = TRUE), label, fixed = TRUE, all = FALSE, useBytes = TRUE)
  }
  expect_error(plot(fit, "none"), "distribution")
})

test_that("a study of models in R gives data frames", {
  boxed <- advest_model(linear$f, regression, 1, trace = FALSE)
  truth <- list(model = linear, parameters = list(a = 1, b = c(2, -1), s = 1),
                covariates = few[c("educ", "w")])
  study <- advest_study(list(n = 200, replications = 3, truth = truth,
                             estimator = list(model = list(graph = linear, box = boxed))))
  fits <- study$replications
  expect_equal(fits$model, rep(c("graph", "box"), each = 3))
  expect_identical(fits$replication, rep(0:2, 2))
  expect_lt(max(abs(fits$b_w + 1) / fits$b_w_se), 4)
  table <- as.data.frame(study)
  expect_equal(table$mean[table$parameter == "a"], c(mean(fits$a[1:3]), mean(fits$a[4:6])))
  expect_output(print(study), "box is called as a black box")
})

test_that("theory gives the known variance of a mean", {
  truth <- list(model = normal, parameters = c(mean = 1, sd = 2))
  limits <- advest_theory(list(n = 100, truth = truth,
                               estimator = list(model = "normal", method = "mle")))
  expect_equal(limits$n_variance, c(4, 2), tolerance = 1e-5)
})
