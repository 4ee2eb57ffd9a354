# A few small calls of a model's function, which show its mistakes and check its graph.

# No model has as many columns of any kind, so a result's axes cannot be mistaken for each other.
trial_rows <- 199
trial_rows_max <- 20000
# Shares of an outcome's spread. An iterative solver stops a little sooner or later beside other
# rows, so only larger changes than the first two are mistakes.
mixing_tolerance <- 1e-2
repeat_tolerance <- 1e-6
rounding_tolerance <- 1e-8

# The function at the start, where any error reaches the user, and at two values near it.
try_model <- function(model, covariates, start = NULL) {
  simulator <- new_simulator(model, as.character(colnames(covariates)))
  trial <- list(simulator = simulator, covariates = covariates,
                start = start_of(simulator, spread(simulator$theta, start, "start")))
  keeping_seed({
    trial <- with_rows(trial, trial_rows)
    first <- withCallingHandlers(
      case_at(trial, trial$start),
      error = function(error) stop(explained(error, simulator, trial$start))
    )
    count <- ncol(first$results) - length(simulator$first_state)
    own <- colnames(first$results)[seq_len(count)]
    trial$simulator$outcome_count <- count
    is_named <- all(nzchar(own)) && !anyDuplicated(c(own, simulator$covariates))
    trial$simulator$outcomes <- as.character(if (is_named) own)
    # A start is often all zeros, which hide whole terms. The function may fail elsewhere.
    near <- lapply(1:2, function(turn) {
      tryCatch(case_at(trial, moved_start(trial, turn)), error = function(error) NULL)
    })
    trial$cases <- c(list(first), without_nulls(near))
  })
  trial
}

# Gives the outcomes the data's names, in the model's order.
with_outcomes <- function(trial, given) {
  simulator <- trial$simulator
  if (length(given) != simulator$outcome_count) {
    refuse(simulator$model$name, " returns ", simulator$outcome_count, " outcome(s), but ",
           length(given), " are named: ", listed(given), ". If it has several latents, write ",
           "z[, 1] and not z. Several outcomes go in cbind() on the left of the formula.")
  }
  trial$simulator$outcomes <- given[match_by_name(given, simulator$outcomes)]
  trial
}

# The values that are given, and otherwise those at which the engine starts.
start_of <- function(simulator, given) {
  unlist(Map(function(name, lower, upper) {
    candidates <- c(if (is_number(given[[name]])) given[[name]], 0, (lower + upper) / 2,
                    lower + 1, upper - 1)
    candidates[which(candidates > lower & candidates < upper)[1]]
  }, simulator$theta$names, simulator$lower, simulator$upper), use.names = FALSE)
}

moved_start <- function(trial, turn) {
  simulator <- trial$simulator
  theta <- trial$start
  # A coefficient moves little if its covariate may be large, so that nothing overflows.
  sizes <- pmax(colMeans(abs(trial$x)), 1)
  size <- rep(max(sizes, 1), length(theta))
  for (field in names(without_nulls(simulator$theta$element_names))) {
    size[simulator$theta$places[[field]]] <- sizes
  }
  move <- sin(2.4 * seq_along(theta) + 3.7 * turn)
  room <- pmin(theta - simulator$lower, simulator$upper - theta)
  theta + (0.2 * sign(move) + 0.4 * move) * ifelse(room < Inf, room, abs(theta) / 4 + 1 / size)
}

# Takes rows from all over the data, among them those with each covariate's extremes.
with_rows <- function(trial, count) {
  model <- trial$simulator$model
  all_rows <- trial$covariates
  extremes <- trial$extremes %||% unlist(lapply(seq_len(ncol(all_rows)), function(j) {
    column <- all_rows[, j]
    c(which.min(column), which.max(column))
  }))
  count <- count + if (makes_paths(model)) model$burn else 0
  trial$extremes <- extremes
  trial$x <- matrix(0, count, 0)
  if (ncol(all_rows) > 0) {
    spaced <- round(seq(1, nrow(all_rows), length.out = max(count - length(extremes), 1)))
    trial$x <- all_rows[c(spaced, extremes)[seq_len(count)], , drop = FALSE]
  }
  start_generator(0)
  trial$z <- unname(vapply(model$latents, function(family) {
    switch(family, normal = stats::rnorm(count), uniform = stats::runif(count),
           logistic = stats::rlogis(count), laplace = stats::rexp(count) - stats::rexp(count),
           exponential = stats::rexp(count), gumbel = -log(stats::rexp(count)))
  }, numeric(count)))
  trial
}

call_trial <- function(trial, theta, state, rows = TRUE) {
  if (ncol(trial$z) == 0) start_generator(0)
  some <- function(values) values[rows, , drop = FALSE]
  suppressWarnings(call_model(trial$simulator, split_vector(trial$simulator$theta, theta),
                              some(trial$z), some(trial$x), some(state)))
}

case_at <- function(trial, theta) {
  state <- first_states(trial$simulator, nrow(trial$z))
  # A few steps give each row a state of its own.
  for (step in seq_len(if (ncol(state) > 0) 3 else 0)) {
    results <- call_trial(trial, theta, state)
    state[] <- results[c(2:nrow(state), 1), ncol(results) - ncol(state) + seq_len(ncol(state))]
  }
  list(theta = theta, state = state, results = call_trial(trial, theta, state))
}

matches <- function(case, other, tolerance, rows = TRUE) {
  own <- case$results[rows, , drop = FALSE]
  gap <- abs(own - other) - rounding_tolerance * abs(own)
  if (isTRUE(all(gap <= 0))) return(TRUE)
  spreads <- apply(case$results, 2, function(values) {
    values[!is.finite(values)] <- 0
    if (stats::IQR(values) > 0) stats::IQR(values) else diff(range(values))
  })
  # The engine may flush the smallest numbers to 0.
  is_close <- gap <= tolerance * rep(spreads, each = nrow(own)) + 1e-300
  isTRUE(all((is.na(own) & is.na(other)) | own == other | is_close))
}

# Refuses hidden randomness, and rows that depend on each other.
check_rows <- function(trial, tolerance) {
  model <- trial$simulator$model
  # Leaving out the lowest quarter moves any mean, and reordering the rest moves any lag.
  ranks <- vapply(seq_len(ncol(trial$x)), function(j) rank(trial$x[, j]), numeric(nrow(trial$x)))
  most <- order(rowSums(trial$z) + 10 * rowMeans(cbind(0, ranks)) / nrow(ranks))
  most <- most[-seq_len(length(most) %/% 4)]
  # Only a few rows from the middle are likely to move any maximum.
  few <- most[length(most) %/% 3 + 1:7]
  # A generator's draws do not stay with a row, and a path's rows are meant to mix.
  has_own_rows <- length(model$latents) > 0 && !makes_paths(model)
  for (case in trial$cases) {
    if (!matches(case, call_trial(trial, case$theta, case$state), repeat_tolerance)) {
      refuse(model$name, " has hidden randomness: two calls with the same arguments gave ",
             "different results. Take every draw from z, or declare latents = \"rng\" and draw ",
             "only from R's own generator.")
    }
  }
  case <- trial$cases[[length(trial$cases)]]
  for (rows in if (has_own_rows) list(most, few)) {
    if (!matches(case, call_trial(trial, case$theta, case$state, rows), tolerance, rows)) {
      refuse(model$name, " mixes rows: a row's result changed when other rows were left out or ",
             "reordered. Look for mean, max or scale over a whole column, a lag, a call of ",
             "set.seed, or a recycled vector, as in x * theta$b for x %*% theta$b. Centre ",
             "covariates in the formula, and if the rows are periods, declare a series.")
    }
  }
}

# Refuses an outcome that must be observed, but has NA wherever it was tried.
check_observed <- function(trial, unobserved) {
  simulator <- trial$simulator
  for (j in which(!simulator$outcomes %in% unobserved)) {
    if (all(vapply(trial$cases, function(case) anyNA(case$results[, j]), TRUE))) {
      refuse(simulator$model$name, " returned NA or NaN for ", simulator$outcomes[j], ", with ",
             describe_theta(simulator, trial$start), ". If that means not observed, name the ",
             "outcome in `unobserved`. If the model cannot be simulated at those values, bound ",
             "its parameters or give `start`.")
    }
  }
}
