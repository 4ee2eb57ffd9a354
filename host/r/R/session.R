# Runs `advest serve`, and exchanges lines of JSON with it.

protocol_version <- 1

how_to_install <- paste(
  "The Python package advest carries the command: install its wheel with pip, which needs no",
  "compiler. If the command is not then on the PATH, give its path in",
  "options(advest.command = ...) or in the environment variable ADVEST_COMMAND."
)

command_name <- function() {
  variable <- Sys.getenv("ADVEST_COMMAND")
  path.expand(getOption("advest.command", if (nzchar(variable)) variable else "advest"))
}

# Sys.which would start a shell for every fit.
command_path <- function() {
  name <- command_name()
  if (!grepl("/", name, fixed = TRUE)) {
    name <- file.path(strsplit(Sys.getenv("PATH"), ":", fixed = TRUE)[[1]], name)
  }
  name[utils::file_test("-x", name) & !dir.exists(name)][1]
}

advest_available <- function() !is.na(command_path())

# Starting the command takes as long as a small fit, so it waits here for the next call. It ends
# with R, when its input does.
idle <- new.env()

# Calls `work` with a session. Unless that returns, no process and no file is left.
with_session <- function(work, progress = FALSE) {
  session <- list2env(list(progress = isTRUE(progress), boxes = list(), file_count = 0,
                           call_count = 0, failure_count = 0, setting = current_setting()))
  on.exit(suspendInterrupts(close_session(session)))
  if (!take_over_idle(session)) start_command(session)
  result <- work(session)
  request(session, "forget")
  unlink(list.files(session$folder, "^(r|advest)-", full.names = TRUE), recursive = TRUE)
  close_idle()
  idle[[as.character(Sys.getpid())]] <- mget(c("process", "folder", "setting"), session)
  on.exit()
  result
}

# All that the command takes from R when it starts.
current_setting <- function() {
  if (is.na(path <- command_path())) {
    stop("cannot find the command ", quoted(command_name()), ". ", how_to_install, call. = FALSE)
  }
  list(command = path, file.mtime(path), getwd(), Sys.getenv(names = FALSE))
}

# A forked R, as in parallel::mclapply, must neither use its parent's process nor end it.
take_idle <- function() {
  owner <- as.character(Sys.getpid())
  on.exit(idle[[owner]] <- NULL)
  idle[[owner]]
}

close_idle <- function() close_session(take_idle())

.onUnload <- function(libpath) close_idle() # nolint: object_name_linter.

take_over_idle <- function(session) {
  kept <- take_idle()
  serves <- identical(kept$setting, session$setting) && dir.exists(kept$folder) &&
    kept$process$is_alive()
  if (serves) list2env(kept, session) else close_session(kept)
  serves
}

start_command <- function(session) {
  command <- session$setting$command
  session$folder <- tempfile("advest-", tempdir(check = TRUE))
  dir.create(session$folder, mode = "0700")
  # processx draws random numbers to name its children.
  session$process <- keeping_seed(processx::process$new(
    command, c("serve", session$folder),
    stdin = "|", stdout = "|", stderr = file.path(session$folder, "stderr"), encoding = "UTF-8"
  ))
  greeting <- tryCatch(receive(session), error = function(error) list(why = error$message))
  if (!is.list(greeting) || !isTRUE(greeting$protocol == protocol_version)) {
    stop(command, " is not the advest command that this package needs, which is version ",
         utils::packageVersion("advest"), ". ", how_to_install, "\n", greeting["why"][[1]],
         call. = FALSE)
  }
}

close_session <- function(session) {
  if (!is.null(process <- session$process)) {
    # Closing the pipes asks it to stop, so that a study can record what it has finished.
    close(process$get_input_connection())
    close(process$get_output_connection())
    if (isTRUE(session$is_busy)) process$wait(1000)
    process$kill()
  }
  unlink(session$folder, recursive = TRUE)
}

report_death <- function(session) {
  session$process$wait(1000)
  said <- utils::tail(readLines(file.path(session$folder, "stderr"), warn = FALSE), 10)
  stop("the advest command ended early, with status ", session$process$get_exit_status(),
       paste0("\n", said), call. = FALSE)
}

send <- function(session, message) {
  rest <- charToRaw(paste0(encode(message), "\n"))
  repeat {
    rest <- tryCatch(session$process$write_input(rest), error = function(e) report_death(session))
    if (length(rest) == 0) return(invisible())
    Sys.sleep(0.001)
  }
}

receive <- function(session) {
  output <- session$process$get_output_connection()
  repeat {
    processx::poll(list(output), 200)
    line <- processx::conn_read_lines(output, 1)
    if (length(line) == 1) return(jsonlite::parse_json(line))
    if (!processx::conn_is_incomplete(output)) report_death(session)
  }
}

# Makes one call, and runs any black box for as long as the command asks.
request <- function(session, call, ...) {
  send(session, without_nulls(list(call = call, ..., progress = session$progress)))
  session$is_busy <- TRUE
  repeat {
    reply <- receive(session)
    kind <- names(reply)[1]
    if (kind == "simulate") {
      send(session, answer_black_box(session, reply$simulate))
    } else if (kind == "message") {
      message(reply$message, appendLF = FALSE)
    } else {
      break
    }
  }
  session$is_busy <- FALSE
  if (kind == "result") return(reply$result)
  if (session$failure_count == session$call_count) raise_last_failure(session)
  if (reply$is_bad_input) refuse(in_r_spelling(reply$error))
  stop(reply$error, call. = FALSE)
}

# A study that was given as a list has no lines for a message to point to.
in_r_spelling <- function(text) sub("^study:[0-9]+:", "study:", gsub(" = true\\b", " = TRUE", text))

# The arguments in `...`, which the command checks against its own table of options.
as_options <- function(options) {
  if (!has_own_names(options)) refuse("each further argument needs a name of its own")
  options <- lapply(without_nulls(options), function(value) {
    if (is.numeric(value) && !is.null(names(value))) as.list(value) else value
  })
  for (name in intersect(names(options), c("out", "report", "features"))) {
    if (is_text(options[[name]])) options[[name]] <- path.expand(options[[name]])
  }
  if (length(options) > 0) options
}
