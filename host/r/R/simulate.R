# Samples from a model, at given parameters or at a fit's.

# With no seed these come from the user's own stream, as the draws of rnorm do.
seeds_for <- function(count, seed) {
  if (is.null(seed)) return(sample.int(.Machine$integer.max, count))
  if (!is_number(seed)) refuse("seed must be a number, or NULL")
  keeping_seed({
    start_generator(seed)
    sample.int(.Machine$integer.max, count)
  })
}

# A data frame for each seed, of the outcomes and then the covariates.
draw_samples <- function(session, model, parameters, n, x, seeds) {
  if (is.character(model)) {
    parameters <- spread(NULL, parameters, "parameters")
  } else {
    layout <- new_simulator(model, as.character(colnames(x)))$theta
    if (ncol(x) == 0 && any(lengths(layout$places)[names(parameters)] %in% 0)) {
      refuse(model$name, " has a parameter for each covariate, so it needs covariates")
    }
    parameters <- spread(layout, parameters, "parameters")
    checked_route(session, try_model(model, x, parameters), if (is_count(n)) n else 0)
    model <- model$name
  }
  options <- list(parameters = parameters, n = n)
  if (ncol(x) > 0) {
    options <- c(options, list(covariates = write_table(session, x), columns = I(colnames(x))))
  }
  lapply(seeds, function(seed) {
    options$seed <- seed
    sample <- request(session, "simulate", model = model, options = as_options(options))
    raise_last_failure(session)
    read_table(session, sample)
  })
}

advest_simulate <- function(model, parameters, n = NULL, covariates = NULL, seed = NULL) {
  model <- as_model(model, substitute(model))
  with_session(function(session) {
    x <- as_covariates(covariates, describe(session, model)$covariates)
    draw_samples(session, model, parameters, n, x, list(seed %||% seeds_for(1, NULL)))[[1]]
  })
}

simulate.advest <- function(object, nsim = 1, seed = NULL, newdata = NULL, set = NULL, ...) {
  chkDots(...)
  if (!is_count(nsim)) refuse("nsim must be a whole number from 1")
  frame <- object$model
  x <- object$sample$x
  if (!is.null(newdata)) {
    terms <- stats::delete.response(object$terms)
    frame <- stats::model.frame(terms, newdata, na.action = NULL, xlev = object$xlevels)
    stats::.checkMFClasses(attr(terms, "dataClasses"), frame)
    x <- `colnames<-`(design_matrix(terms, frame, object$contrasts), colnames(x))
    check_finite(x, rownames(frame))
  }
  model <- object$generator
  layout <- if (!is.character(model)) new_simulator(model, object$columns$covariates)$theta
  parameters <- utils::modifyList(as.list(coef(object)), as.list(spread(layout, set, "set")))
  parameters$log_normaliser <- NULL
  if (anyNA(parameters)) {
    refuse("there is no estimate of ", listed(names(which(is.na(parameters)))),
           "; give a value in `set`")
  }

  if (is.null(seed) && is.null(globalenv()$.Random.seed)) stats::runif(1)
  origin <- seed %||% globalenv()$.Random.seed
  seeds <- seeds_for(nsim, seed)
  x <- x[, object$columns$covariates, drop = FALSE]
  samples <- with_session(function(session) {
    draw_samples(session, model, parameters, nrow(frame), x, seeds)
  })
  places <- match(colnames(object$sample$y), object$columns$outcomes)
  columns <- lapply(samples, function(sample) {
    if (length(places) == 1) return(sample[[1]])
    `colnames<-`(as.matrix(sample[places]), colnames(object$sample$y))
  })
  structure(columns, names = paste0("sim_", seq_len(nsim)), class = "data.frame",
            row.names = attr(frame, "row.names"), seed = origin)
}
