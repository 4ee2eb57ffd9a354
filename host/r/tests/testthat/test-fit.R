skip_without_command()

test_that("a probit agrees with glm", {
  probit <- advest_model(function(theta, z, x) theta$a + x %*% theta$b + z > 0, regression[1:2], 1)
  workers$works <- factor(workers$hours > 0, labels = c("no", "yes"))
  fit <- advest(works ~ educ + region, probit, workers)
  reference <- glm(works ~ educ + region, binomial("probit"), workers)
  expect_same_fit(fit, coef(reference), standard_errors(reference))
  expect_named(coef(fit), c("a", "b_educ", "b_regions", "b_regionw"))
  expect_equal(fit$simulator, "traced")
})

test_that("a Tobit agrees with survreg, traced or as a black box", {
  skip_if_not_installed("survival")
  reference <- survival::survreg(survival::Surv(hours, hours > 0, type = "left") ~ educ + region,
                                 workers, dist = "gaussian")
  errors <- standard_errors(reference) * c(1, 1, 1, 1, reference$scale)
  for (trace in c(TRUE, FALSE)) {
    fit <- advest(hours ~ educ + region, advest_model(tobit$f, regression, 1, trace = trace),
                  workers)
    expect_equal(fit$simulator, if (trace) "traced" else "black-box")
    expect_same_fit(fit, c(coef(reference), reference$scale), errors)
  }
})

test_that("subset and missing values leave out the rows that lm does", {
  few$educ[c(3, 10)] <- NA
  few$id[20] <- NA
  fit <- advest(wish ~ educ + region, linear, few, subset = region != "w", cluster = ~id)
  kept <- droplevels(na.omit(few[few$region != "w", ]))
  expect_equal(rownames(model.frame(fit)), rownames(kept))
  expect_equal(nobs(fit), nrow(kept))
  expect_identical(vcov(fit), vcov(advest(wish ~ educ + region, linear, kept, cluster = "id")))
  expect_error(advest(wish ~ educ, linear, few, na.action = na.fail), "missing values")
  expect_error(advest(wish ~ educ, linear, few, na.action = na.pass), "educ is NA in row 3")
  expect_error(advest(log(hours) ~ 1, normal, few), "log\\(hours\\) is -Inf in row")
})

test_that("clusters of copied rows give the errors of the rows alone", {
  few$row <- seq_len(nrow(few))
  reference <- lm(wish ~ educ, few)
  fit <- advest(wish ~ educ, linear, few[rep(few$row, 4), ], cluster = row)
  expect_lt(max(abs(standard_errors(fit)[1:2] / standard_errors(reference) - 1)), 0.25)
  expect_match(fit$notes, "300 clusters of row", all = FALSE)
})

test_that("weights and frequencies give the estimates of lm", {
  workers$w <- ifelse(workers$region == "s", 5, 1)
  fit <- advest(wish ~ educ, linear, workers, weights = w)
  reference <- lm(wish ~ educ, workers, weights = w)
  expect_lt(max(abs(coef(fit)[1:2] - coef(reference)) / standard_errors(fit)[1:2]), 0.5)
  unweighted <- lm(wish ~ educ, workers)
  expect_gt(abs(coef(unweighted)[1] - coef(reference)[1]), 2 * standard_errors(fit)[1])
  counted <- advest(wish ~ educ, linear, few, frequencies = w)
  reference <- lm(wish ~ educ, few[rep(1:300, few$w), ])
  expect_same_fit(counted, coef(reference), standard_errors(reference))
  expect_equal(nobs(counted), sum(few$w))
})

test_that("a row that lacks only some of its outcomes is kept", {
  pairs <- cbind(a = workers$educ[1:300], b = workers$educ[301:600])
  pairs[1:60, "a"] <- NA
  pairs[51:70, "b"] <- NA
  expect_equal(nobs(advest(pairs, "normal-2d")), 290)
  expect_equal(nobs(advest(pairs, "normal-2d", na.action = na.omit)), 230)
})

test_that("outcomes are matched by name, and may go unobserved", {
  selection <- advest_model(function(theta, z) {
    wage <- theta$mean + theta$sd * z[, 1]
    wage[z[, 2] > theta$cut] <- NA
    cbind(wage, other = z[, 3] + 5 * theta$cut)
  }, c(location_scale, list(cut = real())), 3)
  truth <- c(mean = 2, sd = 1, cut = 0.5)
  sample <- advest_simulate(selection, truth, 600, seed = 1)
  sample$other[1] <- NA
  fit <- advest(cbind(other, wage) ~ 1, selection, sample, unobserved = "wage",
                na.action = na.omit)
  expect_equal(nobs(fit), 599)
  expect_lt(max(abs(coef(fit) - truth) / standard_errors(fit)), 3.5)
  expect_equal(colSums(is.na(simulate(fit, seed = 1)$sim_1)) > 0, c(other = FALSE, wage = TRUE))
  expect_error(advest(cbind(other, wage) ~ 1, selection, sample), "NA or NaN for wage")
})

test_that("built-in and saved models are fitted by name", {
  fit <- advest(few$wish, "normal", method = "mle")
  expect_equal(coef(fit), c(mean = mean(few$wish), sd = sd(few$wish) * sqrt(299 / 300)),
               tolerance = 1e-6)
  few$age <- few$w
  path <- advest_save(tobit, tempfile(fileext = ".json"), c("educ", "age"), outcome = "hours")
  own <- coef(advest(hours ~ educ + age, tobit, few))
  expect_identical(coef(advest(hours ~ age + educ, path, few)), own)
  expect_identical(coef(advest(few, path)), own)
  expect_error(advest(hours ~ educ, path, few), "takes 2 covariate")
  expect_error(advest(few$wish, "nromal"), "did you mean \"normal\"")
  expect_error(advest(few$wish, "normal", botstrap = 9), "did you mean \"bootstrap\"")
})

test_that("start and fix take a vector whole, or by covariate, to the last digit", {
  fit <- advest(wish ~ educ + w, linear, few, fix = list(b = c(w = pi / 100)),
                start = list(b = c(1, 0), s = 2))
  expect_identical(coef(fit)[["b_w"]], pi / 100)
  expect_output(print(summary(fit)), "b_w \\(fixed\\)")
  expect_error(advest(wish ~ educ, linear, few, start = list(b = 1:2)), "for each of b_educ")
})

test_that("a fit that does not converge warns, and says why", {
  idle <- advest_model(function(theta, z) theta$mean + z, location_scale, 1)
  expect_warning(fit <- advest(wish ~ 1, idle, few), "not-identified")
  expect_true(is.na(coef(fit)[["sd"]]))
  expect_error(simulate(fit), "no estimate of sd")
})

test_that("a series is fitted as steps, as a black box, or as whole paths", {
  set.seed(2)
  y <- c(NA, arima.sim(list(ar = 0.6), 400))
  reference <- arima(y, c(1, 0, 0), include.mean = FALSE)
  parameters <- list(rho = between(-1, 1), sd = positive())
  step <- function(theta, state, z) {
    y <- theta$rho * state$last + theta$sd * z[, 1]
    list(y, list(last = y))
  }
  path <- function(theta, z) stats::filter(theta$sd * z[, 1], theta$rho, "recursive")
  models <- list(advest_series(step, parameters, 1, list(last = 0), 20),
                 advest_series(step, parameters, 1, list(last = 0), 20, trace = FALSE),
                 advest_model(path, parameters, 1, series = TRUE, burn = 20))
  fits <- lapply(models, function(model) advest(y, model, lambda = 16))
  expect_equal(vapply(fits, `[[`, "", "simulator"), c("traced", "black-box", "black-box"))
  expect_equal(coef(fits[[2]]), coef(fits[[3]]), tolerance = 1e-6)
  expect_same_fit(fits[[2]], coef(fits[[1]]), standard_errors(fits[[1]]))
  expect_same_fit(advest(y, models[[1]]), coef(reference), standard_errors(reference))
  expect_error(advest(replace(y, 9, NA), models[[1]]), "row 9 has a missing value")
})
