# Times one cell of the table of features through R: `Rscript bench/in_r.R REQUEST.json`.
library(advest)

slopes <- list(a = real(), b = real("covariates"))

# The same models as Python traces, by the name of the built-in model or the header.
models <- list(
  "g-and-k" = advest_model(
    function(theta, z) with(theta, a + b * (1 + 0.8 * tanh(g * z / 2)) * z * (1 + z^2)^k),
    list(a = real(), b = positive(), g = real(), k = above(-0.5)), 1
  ),
  regression = advest_model(function(theta, z, x) theta$a + x %*% theta$b + theta$s * z,
                            c(slopes, list(s = positive())), 1),
  probit = advest_model(function(theta, z, x) theta$a + x %*% theta$b + z > 0, slopes, 1),
  panel = advest_model(
    function(theta, z) {
      level <- theta$mean + theta$sd_effect * z[, 5]
      rho <- theta$persistence
      y <- list(level / (1 - rho) + theta$sd_shock * z[, 1] / sqrt(1 - rho^2))
      for (t in 2:4) y[[t]] <- level + rho * y[[t - 1]] + theta$sd_shock * z[, t]
      y
    },
    list(mean = real(), persistence = between(-1, 1), sd_effect = positive(),
         sd_shock = positive()), 5
  ),
  garch = advest_series(
    function(theta, state, z) {
      y <- sqrt(state$h) * z[, 1]
      list(y, list(h = theta$omega + theta$alpha * y^2 + theta$beta * state$h))
    },
    list(omega = positive(), alpha = between(0, 1), beta = between(0, 1)), 1, list(h = 1), 200
  )
)

request <- jsonlite::read_json(commandArgs(TRUE))
formula <- reformulate(c("1", unlist(request$covariates)),
                       str2lang(sprintf("cbind(%s)", toString(request$outcome))))
fit <- function(model, frame) {
  coef(do.call(advest, c(list(formula, model, frame, threads = 1), request$options)))
}

frame <- if (request$action == "fit") read.csv(request$file)
work <- switch(
  request$action,
  fit = function() fit(models[[sub("\\.hpp$", "", basename(request$model))]], frame),
  # The package takes frames, so R itself reads the file.
  read = function() fit(request$model, read.csv(request$file, colClasses = "numeric")),
  theory = function() advest_theory(request$file)$n_variance
)

estimates <- unname(work())
seconds <- replicate(request$rounds, system.time(work(), gcFirst = FALSE)[["elapsed"]])
cat(jsonlite::toJSON(list(seconds = seconds, estimates = estimates), digits = NA))
