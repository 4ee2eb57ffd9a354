# Fits a model to data.

advest <- function(formula, model, data = NULL, subset = NULL, weights = NULL, frequencies = NULL,
                   cluster = NULL, na.action = getOption("na.action"), unobserved = NULL,
                   contrasts = NULL, start = NULL, fix = NULL, ..., progress = interactive()) {
  call <- match.call()
  model <- as_model(model, substitute(model))
  options <- c(list(start = start, fix = fix), list(...))
  if (any(c("outcome", "covariates") %in% names(options))) {
    refuse("name the outcome and the covariates in the formula, as in y ~ x")
  }
  if (!inherits(formula, "formula")) {
    if (is_text(formula) && grepl("~", formula, fixed = TRUE)) {
      formula <- stats::as.formula(formula, parent.frame())
    } else {
      data <- as_data(formula)
    }
  }
  keeps_gaps <- missing(na.action) && !isTRUE(options[["drop_missing"]])
  if (is.matrix(data)) data <- as.data.frame(data)
  subset <- eval(substitute(subset), data, parent.frame())
  columns <- without_nulls(list(
    weights = column_argument("weights", substitute(weights), data, parent.frame()),
    frequencies = column_argument("frequencies", substitute(frequencies), data, parent.frame()),
    cluster = column_argument("cluster", substitute(cluster), data, parent.frame())
  ))

  fit <- with_session(progress = progress, function(session) {
    described <- describe(session, model)
    if (!inherits(formula, "formula")) formula <- implied_formula(data, described)
    frame <- model_frame(formula, data, subset, columns, na.action, unobserved,
                         keeps_gaps && !described$is_series)
    if (described$is_series) check_periods(frame)
    sample <- sample_of(frame, columns, contrasts, unobserved)
    fitter <- if (is.character(model)) fit_named else fit_own
    c(fitter(session, described, sample, options),
      list(call = call, generator = model, model = frame, terms = attr(frame, "terms"),
           sample = sample, contrasts = attr(sample$x, "contrasts"),
           xlevels = stats::.getXlevels(attr(frame, "terms"), frame),
           weights = frame[["(weights)"]], na.action = attr(frame, "na.action")))
  })
  fit <- structure(c(estimates_in(fit$details), fit), class = "advest")
  if (!fit$converged) {
    warning(warningCondition(paste(c(sprintf("the fit ended %s.", fit$status), fit$notes),
                                   collapse = " "), class = "advest_not_converged"))
  }
  fit
}

# What is known of a model before it meets any data.
describe <- function(session, model) {
  if (!is.character(model)) return(list(model = model, is_series = !is.null(model$burn)))
  found <- request(session, "describe", model = model)
  for (key in c("parameters", "outcomes", "covariates")) found[[key]] <- as.character(found[[key]])
  c(list(model = model), found)
}

# The outcomes `y`, the covariates `x`, and the `others`, with the options that name their columns.
sample_of <- function(frame, columns, contrasts, unobserved) {
  terms <- attr(frame, "terms")
  y <- as_outcomes(frame[[1]], terms[[2]])
  x <- design_matrix(terms, frame, contrasts)
  if (!all(unobserved %in% colnames(y))) {
    refuse("unobserved must name some of the outcomes: ", listed(colnames(y)))
  }
  others <- vapply(names(columns), function(argument) {
    values <- frame[[sprintf("(%s)", argument)]]
    as.double(if (argument == "cluster") match(values, unique(values), incomparables = NA) else
      values)
  }, numeric(nrow(frame)))
  headings <- make.unique(c(colnames(y), colnames(x), unname(texts_at(columns, "name"))))
  colnames(x) <- headings[ncol(y) + seq_len(ncol(x))]
  others <- matrix(others, nrow(frame), dimnames = list(NULL, headings[-(1:(ncol(y) + ncol(x)))]))
  check_finite(y, rownames(frame), may_be_missing = ncol(y) > 1 || length(unobserved) > 0)
  check_finite(x, rownames(frame))
  check_finite(others, rownames(frame))
  list(y = y, x = x, others = others, unobserved = unobserved,
       options = stats::setNames(as.list(colnames(others)), names(columns)))
}

# `columns` has the names of the outcomes and of the covariates, in the model's order.
request_on_sample <- function(session, call, name, sample, columns, options, ...) {
  options <- lapply(options, function(value) {
    if (is.matrix(value) || is.data.frame(value)) write_table(session, as_covariates(value)) else
      value
  })
  named <- list(outcome = columns$outcomes, covariates = columns$covariates,
                unobserved = sample$unobserved)
  options <- c(options, sample$options, lapply(named, function(names) I(as.character(names))))
  request(session, call, model = name, options = as_options(options),
          data = write_table(session, sample$y, sample$x, sample$others), ...)
}

fit_named <- function(session, described, sample, options) {
  in_order <- function(what, given, own, count) {
    if (length(given) != count) {
      refuse(described$name, " takes ", count, " ", what, if (length(own) > 0) ", ", listed(own),
             ", but is given ", length(given), if (length(given) > 0) ": ", listed(given))
    }
    given[match_by_name(given, own)]
  }
  columns <- list(
    outcomes = in_order("outcome(s)", colnames(sample$y), described$outcomes,
                        described$outcome_count),
    covariates = in_order("covariate(s)", colnames(sample$x), described$covariates,
                          length(described$covariates))
  )
  list(details = request_on_sample(session, "fit", described$model, sample, columns, options),
       columns = columns, options = options)
}

fit_own <- function(session, described, sample, options) {
  model <- described$model
  covariates <- as.character(colnames(sample$x))
  layout <- new_simulator(model, covariates)$theta
  for (name in intersect(c("start", "fix", "pilot"), names(options))) {
    if (!is.character(options[[name]])) options[[name]] <- spread(layout, options[[name]], name)
  }
  start <- utils::modifyList(as.list(options[["start"]]), as.list(options[["fix"]]))
  trial <- with_outcomes(try_model(model, sample$x, start), colnames(sample$y))
  check_observed(trial, sample$unobserved)
  columns <- trial$simulator[c("outcomes", "covariates")]
  fit_once <- function() request_on_sample(session, "fit", model$name, sample, columns, options)

  first <- route_of(session, trial)
  details <- fit_once()
  estimate <- numbers_at(details$parameters, "estimate")
  route <- confirmed(session, first, ifelse(is.na(estimate), trial$start, estimate), nrow(sample$y))
  if (!identical(route$obstacle, first$obstacle)) details <- fit_once()
  if (details$status %in% c("not-finite", "no-root")) raise_last_failure(session)
  details$notes <- c(details$notes, route_note(route), failure_note(session))
  list(details = details, columns = columns, options = options, trace_stopped = route$obstacle)
}

estimates_in <- function(details) {
  names <- texts_at(details$parameters, "name")
  covariance <- rows_as_matrix(details$covariance)
  dimnames(covariance) <- list(names, names)
  list(coefficients = stats::setNames(numbers_at(details$parameters, "estimate"), names),
       vcov = covariance, status = details$status, converged = details$status == "converged",
       simulator = details$simulator, notes = in_r_spelling(as.character(details$notes)))
}
