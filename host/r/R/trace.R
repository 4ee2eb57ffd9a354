# Runs a copy of a model's function on symbolic rows. In the copy, each of R's functions has a
# stand-in, or is known to be safe, or refuses traced values. Nothing global is changed.

# The `nodes` and `results` of a saved model, or the condition that stopped the trace.
trace_model <- function(simulator) {
  # The compiler would take `+` and its like for R's own.
  level <- compiler::enableJIT(0)
  on.exit({
    compiler::enableJIT(level)
    end_graph()
  })
  begin_graph()
  # The function has just worked on numbers. R only warns when it takes a node for a number.
  give_up <- function(condition) {
    code <- conditionCall(condition)
    is_users <- is.call(code) && is.name(code[[1]]) && !identical(code, simulator$call)
    untraceable("needs actual numbers", if (is_users) paste(" in", shown_code(code)))
  }
  tryCatch(withCallingHandlers({
    theta <- c(traced_inputs("theta", length(simulator$lower), 0))
    z <- traced_inputs("latent", length(simulator$model$latents))
    x <- traced_inputs("covariate", length(simulator$covariates))
    colnames(x) <- simulator$covariates
    state <- traced_inputs("state", length(simulator$first_state))
    f <- traced_copy(simulator$model$f)
    export_graph(call_model(simulator, split_vector(simulator$theta, theta), z, x, state, f))
  }, error = give_up, warning = give_up), advest_untraceable = identity)
}

shown_code <- function(code) sprintf("`%s`", strtrim(deparse(code, 70)[1], 70))

# From the function's source, since its byte code has R's own arithmetic built in.
rebuilt <- function(f, home, change = identity) {
  as.function(lapply(c(formals(f), list(body(f))), change), home)
}

known <- new.env()

# An environment with a stand-in for each of `known$originals`. It is made on first use.
stand_ins <- function() {
  if (!is.null(known$stand_ins)) return(known$stand_ins)
  unary <- lapply(unary_operations, function(name) eval(bquote(function(x) operation(.(name), x))))
  definitions <- c(unary, arithmetic, choices, reductions, distributions)
  home <- new.env(parent = topenv())
  known$originals <- mget(names(definitions), asNamespace("stats"), inherits = TRUE)
  list2env(Map(stand_in, known$originals, lapply(definitions, rebuilt, home)), home)
  # A subscript may be empty, so it cannot be looked at first.
  home[["[<-"]] <- rebuilt(choices[["[<-"]], home)
  known$stand_ins <- home
}

stand_in <- function(original, definition) {
  force(original)
  force(definition)
  function(...) if (is_traced(list(...))) definition(...) else original(...)
}

# What takes the place of the function `f`, which the code calls `name`.
replacement <- function(name, f) {
  home <- stand_ins()
  if (identical(f, known$originals[[name]])) return(home[[name]])
  is_from_r <- is.primitive(f) ||
    environmentName(topenv(environment(f))) %in% c("base", "stats", "utils", "methods")
  if (!is_from_r) return(traced_copy(f))
  if (name %in% structural) return(f)
  alias <- Position(function(original) identical(f, original), known$originals)
  if (!is.na(alias)) return(home[[names(known$originals)[alias]]])
  switch(name, "::" = from_package, vapply = simplifying_apply, function(...) {
    # A function that it is handed may hold traced values of its own.
    if (is_traced(list(...)) || any(vapply(list(...), is.function, TRUE))) {
      untraceable("calls ", name)
    }
    f(...)
  })
}

from_package <- function(package, name) {
  name <- as.character(substitute(name))
  value <- getExportedValue(as.character(substitute(package)), name)
  if (is.function(value)) replacement(name, value) else value
}

# vapply would refuse a traced value for its type.
simplifying_apply <- function(X, FUN, FUN.VALUE, ...) { # nolint: object_name_linter.
  sapply(X, FUN, ...)
}

traced_copy <- function(f) {
  used <- unlist(lapply(c(formals(f), list(body(f))), all.names))
  # Traced values must not outlast the trace.
  if ("<<-" %in% used) untraceable("assigns with <<-")
  functions <- new.env(parent = environment(f))
  # R finds a variable and a function of the same name apart, as with `exp` for experience.
  variables <- new.env(parent = functions)
  bind <- function(name) {
    value <- get0(name, environment(f))
    if (is.environment(value)) untraceable("uses the environment ", name)
    if (!is.null(value) && !is.function(value)) variables[[name]] <- value
    found <- get0(name, environment(f), "function")
    if (!is.null(found)) delayedAssign(name, replacement(name, found), assign.env = functions)
  }
  # Any stand-in may be named in a string, as in sweep(x, 2, b, "*").
  wanted <- setdiff(c(used, names(stand_ins())), c("", names(formals(f))))
  lapply(grep("^\\.\\.[.0-9]", wanted, value = TRUE, invert = TRUE), bind)
  rebuilt(f, variables, with_plain_conditions)
}

# R would take any node for TRUE, and so trace only one branch.
with_plain_conditions <- function(code) {
  if (!is.call(code)) return(code)
  for (i in seq_along(code)) {
    if (is.call(code[[i]])) code[[i]] <- with_plain_conditions(code[[i]])
  }
  head <- if (is.name(code[[1]])) as.character(code[[1]]) else ""
  for (i in switch(head, "if" = , "while" = , "switch" = 2, "&&" = , "||" = 2:3)) {
    code[[i]] <- as.call(list(plain_condition, code[[i]]))
  }
  code
}

plain_condition <- function(value) {
  if (is.complex(value)) untraceable("branches on ", shown_code(substitute(value)))
  value
}
