# Chooses how the engine is to run a model: as a graph if it traces, and else as a black box.
# A route has either a `graph`, or an `obstacle` that completes "because it ...".

differs <- "gives other numbers than the graph that was traced from it"

declaration_of <- function(simulator) {
  model <- simulator$model
  state <- unname(Map(list, name = simulator$state$names, initial = simulator$first_state))
  without_nulls(list(
    format = "advest-model", version = 2, name = model$name,
    parameters = unname(Map(list, name = simulator$theta$names, lower = simulator$lower,
                            upper = simulator$upper)),
    latents = I(model$latents), covariates = I(simulator$covariates),
    outcomes = I(simulator$outcomes),
    series = if (!is.null(model$burn)) list(state = state, burn = model$burn)
  ))
}

declared_obstacle <- function(model) {
  if (length(model$latents) == 0) return("draws its own numbers")
  if (makes_paths(model)) return("makes a whole path at a time")
  if (!model$trace) "was declared with trace = FALSE"
}

# Declares the model to the command, under its name.
route_of <- function(session, trial) {
  obstacle <- declared_obstacle(trial$simulator$model)
  if (!is.null(obstacle)) return(as_black_box(session, trial, obstacle))
  traced <- keeping_seed(trace_model(trial$simulator))
  if (inherits(traced, "advest_untraceable")) {
    # With no branch there is no solver's tolerance, so only rounding can be innocent.
    tolerance <- if (traced$mixes_rows) rounding_tolerance else mixing_tolerance
    return(as_black_box(session, trial, traced$message, tolerance))
  }
  graph <- c(declaration_of(trial$simulator), traced)
  fault <- tryCatch(request(session, "declare", model = graph), advest_bad_input = conditionMessage)
  if (is.character(fault)) {
    return(as_black_box(session, trial, sprintf("has a graph that is refused (%s)", fault)))
  }
  for (case in trial$cases) {
    if (!graph_agrees(session, trial, case)) return(as_black_box(session, trial, differs))
  }
  list(trial = trial, graph = graph)
}

graph_agrees <- function(session, trial, case) {
  rows <- nrow(trial$z)
  found <- request(session, "evaluate", model = trial$simulator$model$name, theta = I(case$theta),
                   rows = rows, inputs = write_numbers(session, trial$z, case$state, trial$x))
  results <- read_matrices(session, found$file, rows, ncol(case$results))[[1]]
  matches(case, results, rounding_tolerance)
}

# A graph that agrees with the function shows that it has none of the mistakes checked for here.
as_black_box <- function(session, trial, obstacle, tolerance = mixing_tolerance) {
  keeping_seed(check_rows(trial, tolerance))
  simulator <- trial$simulator
  request(session, "declare", model = declaration_of(simulator),
          outcome_count = simulator$outcome_count, digest = digest_of(session, trial))
  session$boxes[[simulator$model$name]] <- trial
  list(trial = trial, obstacle = obstacle)
}

# It changes with the function's code, and with its results, which show its helpers and data.
digest_of <- function(session, trial) {
  path <- file.path(session$folder, "r-digest")
  results <- unlist(lapply(trial$cases, function(case) utils::head(case$results, trial_rows)))
  # Machines may differ in the last digits.
  writeLines(c(encode(declaration_of(trial$simulator)), deparse(trial$simulator$model$f),
               sprintf("%.5e", as.double(results))), path)
  unname(tools::md5sum(path))
}

# Checks any graph on a whole sample, and gives the route to go on with. One row may be enough to
# part a graph from its function, as when floor(log10(x)) meets x = 1000.
confirmed <- function(session, route, theta, rows = 0) {
  if (is.null(route$graph)) return(route)
  trial <- route$trial
  rows <- max(rows, nrow(trial$covariates) + length(trial$extremes), trial_rows)
  keeping_seed({
    whole <- with_rows(trial, min(rows, trial_rows_max))
    case <- tryCatch(case_at(whole, theta), error = function(error) NULL)
  })
  if (is.null(case)) return(as_black_box(session, trial, "fails where its graph does not"))
  if (graph_agrees(session, whole, case)) return(route)
  whole$cases <- list(case)
  as_black_box(session, whole, differs)
}

# For work that has no estimate at which to check the graph afterwards.
checked_route <- function(session, trial, rows = 0) {
  route <- confirmed(session, route_of(session, trial), trial$start, rows)
  confirmed(session, route, trial$cases[[length(trial$cases)]]$theta)
}

route_note <- function(route) {
  sprintf("%s is called as a black box, because it %s.", route$trial$simulator$model$name,
          route$obstacle)
}
