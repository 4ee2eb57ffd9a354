# Calls a model's function, on numbers or on traced values.

# A model whose covariates are known. Its first call adds `outcome_count` and `outcomes`.
new_simulator <- function(model, covariates) {
  if (length(covariates) > 0 && !"x" %in% model$arguments) {
    refuse(model$name, " is given covariates, so its function must take them last, as x")
  }
  theta <- layout_of(lapply(model$parameters, `[[`, "size"), covariates)
  bounds <- function(side) unname(numbers_at(model$parameters, side)[theta$owners])
  list(model = model, covariates = covariates, theta = theta,
       lower = bounds("lower"), upper = bounds("upper"),
       state = layout_of(lapply(model$state, function(x) if (length(x) > 1) length(x))),
       first_state = as.double(unlist(model$state)),
       # A traceback then shows the arguments' names, and not their values.
       call = as.call(lapply(c("model", model$arguments), as.name)))
}

describe_theta <- function(simulator, theta) {
  listed(sprintf("%s = %.6g", simulator$theta$names, theta))
}

# The user's own condition, with the parameters at which it was raised.
explained <- function(error, simulator, theta) {
  error$message <- sprintf("%s\nadvest called %s with %s.", error$message, simulator$model$name,
                           describe_theta(simulator, theta))
  error
}

first_states <- function(simulator, rows) {
  matrix(simulator$first_state, rows, length(simulator$first_state), byrow = TRUE)
}

# One call, where `theta` is a list. It gives a matrix of the outcomes, and then any next state.
call_model <- function(simulator, theta, z, x, state, f = simulator$model$f) {
  model <- simulator$model
  rows <- nrow(z)
  result <- eval(simulator$call, list(
    model = f, theta = theta, z = z, x = x, n = rows,
    state = if (!is.null(model$state)) split_columns(simulator$state, state)
  ))
  next_state <- NULL
  if (!is.null(model$state)) {
    next_state <- read_state(simulator, result, rows)
    result <- result[[1]]
  }
  outcomes <- as_columns(result, rows, simulator)
  if (ncol(outcomes) != simulator$outcome_count %||% ncol(outcomes)) {
    refuse(model$name, " returned ", simulator$outcome_count, " columns for some rows and ",
           ncol(outcomes), " for others")
  }
  if (is.null(next_state)) outcomes else cbind(outcomes, next_state)
}

as_columns <- function(value, rows, simulator, what = "") {
  if (is.list(value) && length(value) > 0) {
    columns <- do.call(cbind, lapply(unname(value), as_columns, rows, simulator, what))
    colnames(columns) <- if (ncol(columns) == length(value)) names(value)
    return(columns)
  }
  if (isS4(value)) value <- as.matrix(value)
  if (!(is.numeric(value) || is.logical(value) || (is.complex(value) && is_tracing()))) {
    refuse(simulator$model$name, " must return numbers", what, ", not ", class(value)[1])
  }
  if (NROW(value) != rows || length(value) == 0 || length(dim(value)) > 2) {
    refuse_shape(simulator, value, rows, what)
  }
  if (is.matrix(value)) unclass(value) else matrix(value)
}

refuse_shape <- function(simulator, value, rows, what) {
  advice <- if (length(value) == 0) {
    paste0(" A misspelt parameter is NULL; theta has ", listed(names(simulator$theta$places)), ".")
  } else if (length(value) == 1) {
    " Perhaps it uses max, min or if where it needs pmax, pmin or ifelse."
  }
  refuse(simulator$model$name, " was given ", rows, " rows, and must return as many", what,
         ", but its result has the size ", paste(dim(value) %||% length(value), collapse = " by "),
         ".", advice)
}

read_state <- function(simulator, result, rows) {
  places <- simulator$state$places
  state <- if (is.list(result) && length(result) == 2) result[[2]]
  if (!is.list(state) || !setequal(names(state), names(places))) {
    refuse(simulator$model$name, " must return list(outcomes, next_state), where the second is a ",
           "list with the names ", listed(names(places)))
  }
  do.call(cbind, Map(function(name, place) {
    value <- state[[name]]
    if (length(value) == 1) value <- matrix(value, rows, length(place))
    value <- as_columns(value, rows, simulator, paste(" for the state's", name))
    if (ncol(value) != length(place)) {
      refuse(simulator$model$name, " must return ", length(place), " columns for the state's ",
             name, ", as cbind gives, not ", ncol(value))
    }
    value
  }, names(places), places))
}

# The outcomes of a whole sample. In a series, the paths' rows take turns, period by period.
simulate_sample <- function(simulator, theta, z, x, paths, seed) {
  theta <- split_vector(simulator$theta, theta)
  draws_its_own <- ncol(z) == 0
  if (draws_its_own) start_generator(seed)
  if (paths == 0) return(call_model(simulator, theta, z, x, NULL))

  at <- function(rows, state) {
    call_model(simulator, theta, z[rows, , drop = FALSE], x[rows, , drop = FALSE], state)
  }
  wanted <- seq_len(simulator$outcome_count)
  outcomes <- matrix(0, nrow(z), length(wanted))
  firsts <- seq(0, nrow(z) - 1, by = paths)
  if (makes_paths(simulator$model)) {
    for (path in seq_len(paths)) {
      if (draws_its_own) start_generator(seed + path)
      outcomes[firsts + path, ] <- at(firsts + path, NULL)
    }
    return(outcomes)
  }
  state <- first_states(simulator, paths)
  for (first in firsts) {
    step <- at(first + seq_len(paths), state)
    outcomes[first + seq_len(paths), ] <- step[, wanted]
    state <- step[, -wanted, drop = FALSE]
  }
  outcomes
}
