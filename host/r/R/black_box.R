# Answers the command's requests for simulations.

answer_black_box <- function(session, asked) {
  trial <- session$boxes[[asked$model]]
  simulator <- trial$simulator
  widths <- c(length(simulator$model$latents), length(simulator$covariates))
  inputs <- read_matrices(session, asked$inputs, asked$points, widths)
  colnames(inputs[[2]]) <- simulator$covariates
  unlink(file.path(session$folder, session$answered))

  answer <- function(theta) {
    theta <- as.double(theta)
    session$call_count <- session$call_count + 1
    note_failure <- function(error) {
      error <- explained(error, simulator, theta)
      is_start <- isTRUE(all.equal(theta, trial$start, tolerance = 1e-12))
      if (is_start || inherits(error, "advest_bad_input")) stop(error)
      session$failure_count <- session$failure_count + 1
      session$last_failure <- error
      invokeRestart("advest_step_back")
    }
    # A solver's probes often overflow, and it steps back by itself.
    outcomes <- withRestarts(
      withCallingHandlers(
        suppressWarnings(
          simulate_sample(simulator, theta, inputs[[1]], inputs[[2]], asked$paths, asked$seed)
        ),
        error = note_failure
      ),
      advest_step_back = function() NULL
    )
    if (!is.null(outcomes)) write_numbers(session, outcomes)
  }
  files <- keeping_seed(lapply(asked$thetas, answer))
  session$answered <- unlist(files)
  list(outcomes = files)
}

raise_last_failure <- function(session) {
  if (!is.null(session$last_failure)) stop(session$last_failure)
}

failure_note <- function(session) {
  if (is.null(session$last_failure)) return(NULL)
  sprintf(paste("The simulator raised an error in %.0f of %.0f calls, and the solver stepped back",
                "from those. The last was: %s"),
          session$failure_count, session$call_count,
          gsub("\n", "; ", conditionMessage(session$last_failure), fixed = TRUE))
}
