# From a formula and a data frame to the outcomes and covariates, by the rules of lm.

# `value` is a formula, a column's name or the values themselves. The result is named for notes.
column_argument <- function(argument, code, data, caller) {
  value <- eval(code, data, caller)
  if (inherits(value, "formula")) {
    variables <- attr(stats::terms(value), "variables")
    if (length(variables) != 2) refuse(argument, " takes one variable, as in ~id")
    code <- variables[[2]]
    value <- eval(code, data, environment(value))
  } else if (is_text(value)) {
    code <- as.name(value)
    value <- data[[value]] %||% refuse(argument, ": the data have no column ", quoted(value))
  }
  if (is.null(value)) return(NULL)
  if (!is.atomic(value) || NCOL(value) != 1) refuse(argument, " must have one value for each row")
  if (argument != "cluster" && !is.numeric(value)) refuse(argument, " must be numbers")
  list(values = value, name = if (is.name(code)) as.character(code) else argument)
}

# The formula that data stand for when they are given alone. A model may name its own columns.
implied_formula <- function(data, described) {
  own <- c(described$outcomes, described$covariates)
  outcomes <- setdiff(names(data), described$covariates)
  if (length(described$outcomes) > 0 && all(own %in% names(data))) outcomes <- described$outcomes
  left <- lapply(outcomes, as.name)
  left <- if (length(left) == 1) left[[1]] else as.call(c(quote(cbind), left))
  right <- Reduce(function(a, b) call("+", a, as.name(b)), described$covariates, 1)
  stats::as.formula(call("~", left, right), baseenv())
}

as_data <- function(values) {
  if (is.data.frame(values)) return(values)
  if (!(is.numeric(values) || is.logical(values)) || length(dim(values)) > 2) {
    refuse("formula must be a formula such as y ~ x, or the data as a vector, matrix or frame")
  }
  if (is.matrix(values)) as.data.frame(values) else data.frame(y = as.vector(values))
}

# With `keeps_gaps`, a row stays if it has any of its outcomes. An unobserved one is never missing.
model_frame <- function(formula, data, subset, columns, na_action, unobserved, keeps_gaps) {
  if (length(formula) != 3) refuse("the formula needs the outcome on its left, as in y ~ 1")
  leave_out <- function(frame) {
    if (!anyNA(frame, recursive = TRUE) || is.null(na_action)) return(frame)
    if (length(unobserved) == 0 && NCOL(frame[[1]]) == 1) return(match.fun(na_action)(frame))
    y <- as_outcomes(frame[[1]], formula[[2]])
    is_missing <- rowSums(is.na(y[, !colnames(y) %in% unobserved, drop = FALSE])) > 0
    if (keeps_gaps) is_missing <- is_missing & rowSums(!is.na(y)) == 0
    # While the rows are chosen, their numbers stand in for the outcomes.
    frame[[1]] <- cbind(seq_len(nrow(y)), ifelse(is_missing, NA, 0))
    frame <- match.fun(na_action)(frame)
    frame[[1]] <- y[frame[[1]][, 1], , drop = FALSE]
    frame
  }
  arguments <- c(list(formula, data = data, subset = subset, na.action = leave_out,
                      drop.unused.levels = TRUE), lapply(columns, `[[`, "values"))
  # R's own error would show the call, which holds all the data.
  frame <- tryCatch(do.call(stats::model.frame, arguments),
                    error = function(error) refuse(conditionMessage(error)))
  if (!is.null(attr(attr(frame, "terms"), "offset"))) {
    refuse("offset() is not supported; make it a covariate, and fix its coefficient at 1")
  }
  if (nrow(frame) == 0) refuse("no rows are left to fit, after subset and missing values")
  frame
}

as_outcomes <- function(y, code) {
  if (is.factor(y) && nlevels(y) <= 2) y <- y != levels(y)[1]
  if (!is.numeric(y) && !is.logical(y)) {
    refuse("the outcome ", deparse1(code), " must be numbers, logical or a factor of two levels. ",
           "Code it as the model returns it, with as.integer() say")
  }
  written <- if (is.call(code) && identical(code[[1]], quote(cbind))) as.list(code)[-1] else
    list(code)
  names <- vapply(written, function(x) if (is.name(x)) as.character(x) else deparse1(x), "")
  if (length(names) != NCOL(y)) names <- paste0(names[1], seq_len(NCOL(y)))
  own <- colnames(y) %||% character(NCOL(y))
  matrix(as.double(y), NROW(y), dimnames = list(NULL, make.unique(ifelse(nzchar(own), own, names))))
}

# The intercept is the model's own business, so it is not a covariate.
design_matrix <- function(terms, frame, contrasts = NULL) {
  whole <- stats::model.matrix(terms, frame, contrasts)
  dimnames(whole) <- list(NULL, colnames(whole))
  x <- whole[, attr(whole, "assign") > 0, drop = FALSE]
  colnames(x) <- make.unique(gsub("`", "", as.character(colnames(x)), fixed = TRUE))
  attr(x, "contrasts") <- attr(whole, "contrasts")
  x
}

check_finite <- function(values, row_names, may_be_missing = FALSE) {
  if (is.finite(sum(values))) return(invisible())
  is_allowed <- is.na(values) & may_be_missing
  bad <- which(!is.finite(values) & !is_allowed, arr.ind = TRUE)
  if (nrow(bad) > 0) {
    refuse(colnames(values)[bad[1, 2]], " is ", values[bad[1, , drop = FALSE]], " in row ",
           row_names[bad[1, 1]])
  }
}

# A series may lose rows only at its ends, as diff and lags make it.
check_periods <- function(frame) {
  omitted <- attr(frame, "na.action")
  kept <- setdiff(seq_len(nrow(frame) + length(omitted)), omitted)
  inside <- omitted[omitted > min(kept) & omitted < max(kept)]
  if (length(inside) > 0) {
    refuse("a series needs every period, but row ", names(inside)[1], " has a missing value")
  }
}

# Covariates that come with no formula. A factor gets the columns that a formula would give it.
as_covariates <- function(covariates, wanted = NULL) {
  if (is.null(covariates)) return(matrix(0, 0, 0))
  if (!is.data.frame(covariates) && !is.matrix(covariates)) {
    refuse("covariates must be a data frame or a matrix")
  }
  frame <- as.data.frame(covariates)
  if (length(wanted) > 0 && all(wanted %in% names(frame))) frame <- frame[wanted]
  if (nrow(frame) == 0 || ncol(frame) == 0) refuse("covariates is empty")
  frame[] <- lapply(frame, function(column) if (is.logical(column)) as.double(column) else column)
  frame <- stats::model.frame(~., frame, na.action = NULL)
  x <- design_matrix(attr(frame, "terms"), frame)
  check_finite(x, rownames(frame))
  x
}
