# Monte Carlo studies. A list becomes TOML, since a run's folder keeps its study in that form.

advest_study <- function(study, out = NULL, ..., progress = interactive()) {
  with_session(progress = progress, function(session) {
    options <- list(out = out %||% file.path(session$folder, "r-study"), ...)
    found <- request_study(session, "run", study, options)
    summary <- read_table(session, found$summary)
    if (nrow(summary) > 0 && !any(summary$converged > 0)) raise_last_failure(session)
    structure(list(summary = summary, replications = read_table(session, found$replications),
                   text = found$text, notes = c(session$notes, failure_note(session))),
              class = "advest_study")
  })
}

advest_theory <- function(study, ...) {
  with_session(function(session) {
    read_table(session, request_study(session, "theory", study, list(...)))
  })
}

print.advest_study <- function(x, ...) {
  cat(x$text, sprintf("%s\n", strwrap(x$notes, exdent = 2)), sep = "")
  invisible(x)
}

as.data.frame.advest_study <- function(x, ...) x$summary

request_study <- function(session, call, study, options) {
  options <- as_options(options)
  if (is_text(study)) return(request(session, call, file = path.expand(study), options = options))
  is_section <- function(x) is.list(x) && has_own_names(x)
  if (!is_section(study) || !is_section(study[["truth"]]) || !is_section(study[["estimator"]])) {
    refuse("study must be a file's path, or a list such as list(n = 100, truth = list(model = ",
           "..., parameters = ...), estimator = list(model = ...))")
  }
  x <- study_covariates(session, study$truth)
  tables <- NULL
  if (ncol(x) > 0) {
    tables <- list("table 1" = write_table(session, x))
    study$truth$covariates <- "table 1"
    study$truth$columns <- NULL
  }
  study <- with_named_models(session, study, x)
  request(session, call, text = as_toml(as_tables(study)), tables = tables, options = options)
}

# A frame is handed over. A file is left to the command, unless a model in R needs to see it.
study_covariates <- function(session, truth) {
  given <- truth[["covariates"]]
  if (is.null(given) || is.character(given)) return(as_covariates(NULL))
  wanted <- truth[["columns"]]
  if (!all(wanted %in% colnames(given))) {
    refuse("truth$columns must be among the covariates: ", listed(colnames(given)))
  }
  if (is_text(truth$model)) wanted <- wanted %||% describe(session, truth$model)$covariates
  as_covariates(given, wanted)
}

# Declares each model that is written in R, and puts a name in its place.
with_named_models <- function(session, study, x) {
  models_in <- function(section) {
    given <- study[[section]]$model
    if (is.function(given) || inherits(given, "advest_model")) list(given) else as.list(given)
  }
  # The command tells names apart by no more than this.
  spelling <- function(name) gsub("[-_ ]", "", tolower(name))
  taken <- spelling(unlist(Filter(is.character, c(models_in("truth"), models_in("estimator")))))
  declared <- list()
  for (section in c("truth", "estimator")) {
    models <- models_in(section)
    for (i in which(!vapply(models, is.character, TRUE))) {
      given <- models[[i]]
      model <- as_model(given)
      if (isTRUE(nzchar(names(models)[i]))) model$name <- names(models)[i]
      if (is.character(study$truth[["covariates"]]) && ncol(x) == 0) {
        refuse("with a model in R, truth$covariates must be a data frame or a matrix")
      }
      own <- if ("x" %in% model$arguments) x else as_covariates(NULL)
      layout <- new_simulator(model, as.character(colnames(own)))$theta
      study[[section]] <- spread_tables(layout, study[[section]])
      name <- names(Filter(function(other) identical(other, model), declared))
      if (length(name) == 0) {
        name <- model$name
        while (spelling(name) %in% taken) name <- paste0(model$name, "_", length(taken) + 1)
        taken <- c(taken, spelling(name))
        declared[[name]] <- model
        model$name <- name
        start <- first_cell(study[[section]][[if (section == "truth") "parameters" else "start"]])
        route <- checked_route(session, try_model(model, own, start))
        session$notes <- c(session$notes, route_note(route))
      }
      models[[i]] <- name
    }
    study[[section]]$model <- unlist(models, use.names = FALSE)
  }
  study
}

# A table by parameter may give a vector whole, and may be one of a list of tables.
spread_tables <- function(layout, section) {
  for (key in intersect(c("parameters", "start", "target", "pilot"), names(section))) {
    given <- section[[key]]
    if (!is.null(names(given))) {
      section[[key]] <- spread(layout, given, key)
    } else if (is.list(given)) {
      section[[key]] <- lapply(given, spread, layout = layout, argument = key)
    }
  }
  section
}

first_cell <- function(table) {
  if (is.null(names(table))) table <- if (is.list(table) && length(table) > 0) table[[1]]
  lapply(table, function(values) unlist(values)[1])
}

# A named vector is a table, as a named list is.
as_tables <- function(x) {
  if (is.list(x)) return(lapply(without_nulls(x), as_tables))
  if (anyNA(x) || (is.numeric(x) && !all(is.finite(x)))) refuse("a study may hold no NA or Inf")
  if (is.numeric(x) && !is.null(names(x))) as.list(x) else x
}
