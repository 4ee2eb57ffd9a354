# R's values as the command reads them. jsonlite would keep only 15 digits of a number.

verbatim <- function(text) structure(text, class = "verbatim")

quoted <- function(text) {
  text <- enc2utf8(text)
  # The backslash goes first, since each escape adds one.
  escaped <- c(92, 34, 1:31, 127)
  for (code in escaped[escaped %in% as.integer(charToRaw(paste(text, collapse = "")))]) {
    text <- gsub(intToUtf8(code), sprintf("\\u%04x", code), text, fixed = TRUE)
  }
  sprintf("\"%s\"", text)
}

scalars <- function(x) {
  if (is.character(x) || is.factor(x)) return(quoted(as.character(x)))
  if (is.logical(x)) return(ifelse(is.na(x), "null", tolower(x)))
  if (!is.numeric(x)) refuse("advest cannot take a value of class ", class(x)[1], " here")
  ifelse(is.finite(x), sprintf("%.17g", x), "null")
}

# JSON, or with `sign = "="` a value in TOML. A vector of one element is a scalar, unless in I().
encode <- function(x, sign = ":") {
  if (is.null(x)) return("null")
  if (inherits(x, "verbatim")) return(unclass(x))
  items <- if (is.list(x)) vapply(x, encode, "", sign) else scalars(x)
  if (is.list(x) && !is.null(names(x))) {
    return(paste0("{", listed(sprintf("%s%s%s", quoted(names(x)), sign, items)), "}"))
  }
  if (length(x) == 1 && !is.list(x) && !inherits(x, "AsIs")) return(unname(items))
  paste0("[", listed(items), "]")
}

without_nulls <- function(values) Filter(Negate(is.null), values)

as_toml <- function(values) {
  paste0(quoted(names(values)), "=", vapply(values, encode, "", "="), "\n", collapse = "")
}

# From a parsed list of objects, where null stands for a number that does not exist.
numbers_at <- function(objects, key) vapply(objects, function(each) each[[key]] %||% NA_real_, 0)
texts_at <- function(objects, key) vapply(objects, `[[`, "", key)

rows_as_matrix <- function(rows) {
  do.call(rbind, lapply(rows, function(row) vapply(row, `%||%`, 0, NA_real_)))
}
