# A model's parameters: how they are declared, named, and handed to its function.

between <- function(lower, upper, size = NULL) {
  if (!(is_number(lower) && is_number(upper) && lower < upper)) {
    refuse("a parameter's bounds must be two numbers, with the lower one first")
  }
  if (!(is.null(size) || is_count(size) || identical(size, "covariates"))) {
    refuse("a size is a whole number from 1, or \"covariates\", not ", deparse1(size))
  }
  structure(list(lower = lower, upper = upper, size = size), class = "advest_parameter")
}

real <- function(size = NULL) between(-Inf, Inf, size)
positive <- function(size = NULL) between(0, Inf, size)
above <- function(lower, size = NULL) between(lower, Inf, size)

# Where each of some named scalars and vectors lies in one flat vector. A size of NULL is a scalar.
layout_of <- function(sizes, covariates = character()) {
  labels <- lapply(sizes, function(size) {
    if (is.character(size)) covariates else if (!is.null(size)) as.character(seq_len(size))
  })
  is_scalar <- vapply(sizes, is.null, TRUE)
  owners <- rep(as.character(names(sizes)), ifelse(is_scalar, 1, lengths(labels)))
  flat <- owners
  for (field in names(sizes)[!is_scalar]) {
    for (j in seq_along(labels[[field]])) {
      suffix <- gsub("^_|_$", "", gsub("[^A-Za-z0-9]+", "_", labels[[field]][j], perl = TRUE))
      name <- paste0(field, "_", if (nzchar(suffix)) suffix else j)
      # A study's results have a column NAME_se too.
      while (any(c(name, paste0(name, "_se")) %in% c(flat, paste0(flat, "_se")))) {
        name <- paste0(name, "_", j)
      }
      flat[which(owners == field)[j]] <- name
    }
  }
  list(names = flat, owners = owners, labels = labels, is_scalar = is_scalar,
       places = split(seq_along(owners), factor(owners, names(sizes))),
       element_names = lapply(sizes, function(size) if (is.character(size)) covariates))
}

# `theta`, as a model's function gets it.
split_vector <- function(layout, flat) {
  Map(function(place, labels) `names<-`(flat[place], labels), layout$places, layout$element_names)
}

# `state`, where a vector has a column for each of its elements.
split_columns <- function(layout, columns) {
  Map(function(place, is_scalar) columns[, place, drop = is_scalar],
      layout$places, layout$is_scalar)
}

# Gives each element its own entry, where a value is for a whole vector.
spread <- function(layout, values, argument) {
  if (!has_own_names(values)) refuse(argument, " needs a name for each value, as in c(a = 1)")
  values <- as.list(values)
  for (field in intersect(names(values), names(which(layout$is_scalar == FALSE)))) {
    given <- unlist(values[[field]])
    elements <- layout$names[layout$places[[field]]]
    if (!is.null(names(given))) {
      places <- match(names(given), c(layout$labels[[field]], elements))
      if (anyNA(places)) {
        refuse(argument, ": ", field, " has values for ", listed(layout$labels[[field]]),
               ", and none for ", names(given)[is.na(places)][1])
      }
      elements <- c(elements, elements)[places]
    } else if (!length(given) %in% c(1, length(elements))) {
      refuse(argument, ": ", field, " needs a value for each of ", listed(elements))
    }
    whole <- stats::setNames(as.list(rep_len(given, length(elements))), elements)
    values <- c(values[names(values) != field], whole[!elements %in% names(values)])
  }
  if (length(values) > 0) values
}
