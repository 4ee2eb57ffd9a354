skip_without_command()

# Why `code` is a black box, or NULL if its graph gives the numbers that R itself does.
obstacle_in <- function(code, home = parent.frame()) {
  f <- as.function(c(formals(function(theta, z, x) NULL), list(code)), home)
  parameters <- list(a = real(), b = real("covariates"), s = positive(), p = between(0, 1))
  model <- advest_model(f, parameters, c("normal", "normal", "uniform"))
  trial <- try_model(as_model(model), made_up_covariates(c("one", "two")))
  with_session(function(session) route_of(session, trial)$obstacle)
}

test_that("every stand-in gives the numbers of R's own function", {
  expect_null(obstacle_in(quote({
    v <- theta$a + theta$s * z[, 1]
    u <- z[, 3]
    cbind(abs(v), sign(v), sqrt(u), exp(v), expm1(v), log1p(u), sin(v), cos(v), tanh(v), atan(v),
          floor(v), -v, +v, v / u, u^v, v^3, v %/% 0.3, v %% -0.3, log(u), log(u, 3), log2(u),
          log10(u), tan(v), sinh(v), cosh(v), asinh(v), atanh(u), ceiling(v), trunc(v), round(v),
          round(v, 1), as.integer(v), as.numeric(v > 0), as.logical(round(v)), as.vector(v),
          v <= u, round(v) == 1, round(v) != 1, v >= u, !round(v), v > 0 & u < 0.5,
          round(v) | u > 0.9, xor(v > 0, u > 0.5), is.na(log(v)), is.finite(1 / round(v)),
          ifelse(v > 0, u, -1), pmax(0, v, u), pmin(v, 1), replace(v, v < 0, NA),
          findInterval(v, c(-1, theta$p)), max.col(z, "first"), max.col(round(z), "last"),
          apply(z, 1, which.min))
  })))
  expect_null(obstacle_in(quote({
    v <- z[, 1]
    u <- z[, 3]
    s <- theta$s
    root <- chol(diag(3) + theta$p * outer(c(1, s, 2), c(1, s, 2)))
    cbind(dnorm(v, 1, s), pnorm(v, sd = s), pnorm(v, 1, lower.tail = FALSE, log.p = TRUE),
          qnorm(u, 1, s), qnorm(u, lower.tail = FALSE), plnorm(v, 1, s), qlnorm(u, 1, s),
          plogis(v, 1, s), qlogis(u, 1, s), pcauchy(v, 1, s), qcauchy(u, 1, s), punif(v, -1, s),
          qunif(u, -1, s), pexp(v, s), qexp(u, s), pweibull(v, s, 2), qweibull(u, s, 2),
          qt(u, 3 + s), qgamma(u, s, 2), qgamma(u, 2, scale = s), qchisq(u, s),
          rowSums(z), rowMeans(z), colMeans(t(z)), apply(z, 1, max), apply(z, 1, min),
          apply(z, 1, prod), apply(z, 1, mean), apply(z > 0, 1, any), apply(z > 0, 1, all),
          t(apply(z, 1, cumsum)), t(apply(x, 1, cumprod)), z %*% root, tcrossprod(z, root),
          v * c(crossprod(theta$b)), v %o% theta$b, sweep(x, 2, theta$b, "*"), sum(theta$b) + v)
  })))
})

test_that("helpers, loops, masks and names are traced", {
  link <- pnorm
  exp <- 2
  shift <- function(v, by = if (exp > 1) 1 else 0) exp(v) + by
  power <- function(v, k) if (k == 0) 1 else v * power(v, k - 1)
  expect_null(obstacle_in(quote({
    y <- matrix(0, nrow(z), 2)
    for (j in 1:2) y[, j] <- shift(z[, j]) * theta$b[j] + x[, "two"] * theta$b["one"]
    y[y < 0] <- 0
    data.frame(first = with(theta, a + s * y[, 1]), second = link(y[, 2]) + power(z[, 1], 3),
               third = vapply(seq_len(nrow(z)), function(i) stats::qlogis(z[i, 3]), 0))
  })))
})

test_that("what cannot be traced is a black box, for a reason that names it", {
  # The branch is never taken in a trial, so only the trace can notice it.
  expect_match(obstacle_in(quote(if (theta$a > -50) z[, 1] else z[, 2])), "branches on `theta\\$a")
  expect_match(obstacle_in(quote(z[, 1] + (theta$a > -50 && TRUE))), "branches on")
  expect_match(obstacle_in(quote(qbeta(z[, 3], theta$s, 2))), "calls qbeta")
  expect_match(obstacle_in(quote(c(5, 7)[1 + (z[, 1] > 0)])), "needs actual numbers")
  last <- 0
  expect_match(obstacle_in(quote(last <<- z[, 1])), "<<-")
  expect_type(last, "double")
  # This function is reached by a way that the trace does not follow, and its numbers look valid.
  hidden <- list(same = function(v) if (is.complex(v)) v else v + 1)
  expect_match(obstacle_in(quote(hidden$same(z[, 1]))), "other numbers than the graph")
})

test_that("a graph that fails only at the estimate gives way to the function", {
  hidden <- list(cap = function(v) if (is.complex(v)) v else min(v, 5 + (v - 5) / 2))
  capped <- advest_model(function(theta, z) hidden$cap(theta$mean) + theta$sd * z,
                         location_scale, 1)
  fit <- advest(few$wish - mean(few$wish) + 7, capped)
  expect_equal(fit$simulator, "black-box")
  expect_lt(abs(coef(fit)[["mean"]] - 9), 0.5 * standard_errors(fit)[["mean"]])
})

test_that("mistakes in a function are named", {
  expect_error(obstacle_in(quote(z[, 1] + rnorm(nrow(z)))), "hidden randomness")
  expect_error(obstacle_in(quote(z[, 1] - mean(z[, 1]))), "mixes rows")
  expect_error(obstacle_in(quote(z[, 1] / max(x))), "mixes rows")
  expect_error(obstacle_in(quote(z[, 1] + rowSums(x * theta$b))), "mixes rows")
  expect_error(obstacle_in(quote(max(z[, 1], 0))), "pmax")
  expect_error(obstacle_in(quote(theta$typo + z[, 1])), "misspelt")
  expect_error(advest(wish ~ educ, normal, few), "must take them last, as x")
  expect_error(advest(wish ~ 1, normal$f, few), "advest_model")
  expect_error(advest_model(function(theta) 1, location_scale, 1), "must take \\(theta, z\\)")
})
