skip_without_command <- function() testthat::skip_if_not(advest_available(), "no advest command")

regression <- list(a = real(), b = real("covariates"), s = positive())
location_scale <- list(mean = real(), sd = positive())

tobit <- advest_model(function(theta, z, x) pmax(theta$a + x %*% theta$b + theta$s * z[, 1], 0),
                      regression, latents = 1)
linear <- advest_model(function(theta, z, x) theta$a + x %*% theta$b + theta$s * z, regression, 1)
normal <- advest_model(function(theta, z) theta$mean + theta$sd * z, location_scale, 1)

workers <- local({
  set.seed(1)
  n <- 1500
  frame <- data.frame(educ = rnorm(n), region = factor(sample(c("n", "s", "w"), n, TRUE)),
                      id = sample(sprintf("firm %d", 1:100), n, TRUE), w = sample(1:3, n, TRUE))
  frame$wish <- 0.5 + frame$educ - 0.6 * (frame$region == "s") + 1.5 * rnorm(n)
  frame$hours <- pmax(frame$wish, 0)
  frame
})
few <- workers[1:300, ]

standard_errors <- function(fit) sqrt(diag(vcov(fit)))

# Two efficient estimators differ on one sample by a fraction of a standard error.
expect_same_fit <- function(fit, estimates, errors) {
  testthat::expect_equal(fit$status, "converged")
  own <- seq_along(estimates)
  testthat::expect_lt(max(abs(coef(fit)[own] - estimates) / errors), 0.5)
  testthat::expect_lt(max(abs(standard_errors(fit)[own] / errors - 1)), 0.15)
}
