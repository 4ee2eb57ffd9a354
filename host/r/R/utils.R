# Small things that every other file uses.

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

# A mistake in what the user gave. A solver never steps back from one.
refuse <- function(...) stop(errorCondition(paste0(...), class = "advest_bad_input"))

is_number <- function(x) is.numeric(x) && length(x) == 1 && !is.na(x)
is_count <- function(x, least = 1) is_number(x) && is.finite(x) && x >= least && x == round(x)
is_text <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

has_own_names <- function(x) {
  given <- names(x)
  length(x) == 0 || (!is.null(given) && all(nzchar(given)) && !anyDuplicated(given))
}

listed <- function(words) paste(words, collapse = ", ")

# For each of `own`, a position in `given`. Equal names go together, and others fill the gaps.
match_by_name <- function(given, own) {
  if (length(own) != length(given)) return(seq_along(given))
  places <- rep(NA_integer_, length(own))
  for (spelling in c(identity, tolower)) {
    free <- setdiff(seq_along(given), places)
    found <- free[match(spelling(own), spelling(given[free]))]
    places <- ifelse(is.na(places) & !duplicated(found), found, places)
  }
  replace(places, is.na(places), setdiff(seq_along(given), places))
}

# Runs `code`, and then puts the user's random-number generator back as it was.
keeping_seed <- function(code) {
  saved <- globalenv()$.Random.seed
  kinds <- RNGkind()
  on.exit(if (is.null(saved)) {
    suppressWarnings(RNGkind(kinds[1], kinds[2], kinds[3]))
    rm(".Random.seed", envir = globalenv())
  } else {
    assign(".Random.seed", saved, globalenv()) # nolint: object_name_linter.
  })
  code
}

# The same draws follow whatever generator the user has chosen.
start_generator <- function(seed) {
  set.seed(seed %% .Machine$integer.max, "Mersenne-Twister", "Inversion", "Rejection")
}
