# Models that are written in R.

families <- c("normal", "uniform", "logistic", "laplace", "exponential", "gumbel")

advest_model <- function(f, parameters, latents, series = FALSE, burn = 0, trace = TRUE,
                         name = NULL) {
  if (!isTRUE(series) && !missing(burn)) refuse("burn needs series = TRUE")
  new_model(f, own_parameters(parameters, substitute(parameters), parent.frame()), latents,
            state = NULL, if (isTRUE(series)) burn, trace, name)
}

advest_series <- function(f, parameters, latents, state, burn = 0, trace = TRUE, name = NULL) {
  state <- as.list(state)
  is_first_value <- function(x) is.numeric(x) && length(x) > 0 && all(is.finite(x))
  if (!has_own_names(state) || !all(vapply(state, is_first_value, TRUE))) {
    refuse("state must be a list of finite first values, such as list(h = 1)")
  }
  new_model(f, own_parameters(parameters, substitute(parameters), parent.frame()), latents,
            state, burn, trace, name)
}

# dplyr and data.table have a `between` too, which hides this package's if it is attached later.
own_parameters <- function(parameters, code, caller) {
  is_hidden <- "between" %in% all.names(code) && !identical(get0("between", caller), between)
  if (is_hidden) eval(code, list(between = between), caller) else parameters
}

# Only a series has a `burn`, and only one that takes steps has a `state`.
new_model <- function(f, parameters, latents, state, burn, trace, name) {
  if (!is.function(f)) refuse("f must be a function, such as function(theta, z) theta$a + z[, 1]")
  if (!is.null(burn) && !is_count(burn, 0)) refuse("burn must be a whole number of periods from 0")
  if (!is.null(name) && !is_text(name)) refuse("name must be one string")
  latents <- checked_latents(latents)
  structure(list(f = f, parameters = checked_parameters(parameters), latents = latents,
                 state = state, burn = burn, trace = isTRUE(trace), name = name,
                 arguments = arguments_of(f, length(latents) > 0, !is.null(state))),
            class = "advest_model")
}

checked_parameters <- function(parameters) {
  is_declared <- length(parameters) > 0 && is.list(parameters) && has_own_names(parameters) &&
    all(vapply(parameters, inherits, TRUE, "advest_parameter"))
  if (!is_declared) {
    refuse("parameters must be a named list, such as list(mean = real(), sd = positive())")
  }
  odd <- grep("[^A-Za-z0-9_]", names(parameters), value = TRUE, perl = TRUE)
  if (length(odd) > 0) {
    refuse("a parameter's name may have only letters, digits and _, unlike ", quoted(odd[1]))
  }
  parameters
}

# There are none for a function that draws its own numbers.
checked_latents <- function(latents) {
  if (identical(latents, "rng")) return(character())
  if (is_count(latents)) return(rep("normal", latents))
  if (is.character(latents) && length(latents) > 0 && all(latents %in% families)) return(latents)
  refuse("latents must be a count of normals from 1, a vector of ", listed(quoted(families)),
         ", or \"rng\", not ", deparse1(latents))
}

# What each of the function's arguments gets. Further ones keep their defaults.
arguments_of <- function(f, has_latents, has_state) {
  given <- formals(args(f))
  given <- given[cumsum(names(given) == "...") == 0]
  first <- c("theta", if (has_state) "state", if (has_latents) "z")
  rest <- given[-seq_along(first)]
  is_size <- !has_latents & names(rest) %in% c("n", "size")
  is_wanted <- is_size | tolower(names(rest)) == "x" | !nzchar(vapply(rest, deparse1, ""))
  roles <- c(first, ifelse(is_size, "n", "x")[cumsum(!is_wanted) == 0])
  if (length(given) < length(first) || anyDuplicated(roles) || length(roles) == 1) {
    refuse("the function must take (", listed(c(first, if (!has_latents) "n")), ") or (",
           listed(c(first, "x")), "), not (", listed(names(given)), ")")
  }
  roles
}

makes_paths <- function(model) !is.null(model$burn) && is.null(model$state)

# A model of either kind: one in R, which takes the name of its variable, or a name or a path.
as_model <- function(model, code = NULL) {
  if (inherits(model, "advest_model")) {
    model$name <- model$name %||% if (is.name(code)) as.character(code) else "model"
    return(model)
  }
  if (is.function(model)) {
    refuse("model: pass the function to advest_model(), which declares its parameters and latents")
  }
  if (!is_text(model)) {
    refuse("model must come from advest_model() or advest_series(), or be a built-in model's ",
           "name, or the path of a header or a saved model")
  }
  # A fit can then be simulated from another working directory.
  if (grepl(".", basename(model), fixed = TRUE)) normalizePath(model, mustWork = FALSE) else model
}

print.advest_model <- function(x, ...) {
  range_of <- function(each) {
    sprintf("in (%g, %g)%s", each$lower, each$upper,
            if (is.null(each$size)) "" else paste(", of size", each$size))
  }
  cat(if (is.null(x$burn)) "An advest model\n" else "An advest series\n",
      sprintf("  %s %s\n", format(names(x$parameters)), vapply(x$parameters, range_of, "")),
      "Latents: ", if (length(x$latents) > 0) listed(x$latents) else "its own draws", "\n",
      sep = "")
  invisible(x)
}

advest_save <- function(model, path, covariates = NULL, outcome = NULL, start = NULL) {
  model <- as_model(model, substitute(model))
  if (is.character(model)) refuse("only a model that is written in R can be saved")
  if (!is_text(path) || !grepl("\\.json$", path)) refuse("path must end in .json")
  x <- if (is.character(covariates)) made_up_covariates(covariates) else as_covariates(covariates)
  trial <- try_model(model, x, start)
  if (!is.null(outcome)) trial <- with_outcomes(trial, outcome)
  route <- with_session(function(session) checked_route(session, trial))
  if (!is.null(route$obstacle)) {
    refuse(model$name, " is a black box and cannot be saved, because it ", route$obstacle)
  }
  writeLines(encode(route$graph), path, useBytes = TRUE)
  invisible(path)
}

# These lie between 0 and 1, where most functions are defined.
made_up_covariates <- function(names) {
  keeping_seed({
    start_generator(0)
    matrix(stats::runif(200 * length(names), 0.05, 0.95), 200, dimnames = list(NULL, names))
  })
}
