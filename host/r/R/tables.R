# Arrays pass to and from the command as files of doubles, so they keep every digit.

write_numbers <- function(session, ...) {
  name <- sprintf("r-%.0f", session$file_count <- session$file_count + 1)
  connection <- file(file.path(session$folder, name), "wb")
  on.exit(close(connection))
  for (values in list(...)) writeBin(as.double(values), connection)
  name
}

# A matrix for each of `widths`, from consecutive columns of the file.
read_matrices <- function(session, name, rows, widths) {
  path <- file.path(session$folder, name)
  connection <- file(path, "rb")
  on.exit({
    close(connection)
    unlink(path)
  })
  lapply(widths, function(width) {
    values <- readBin(connection, "double", rows * width)
    dim(values) <- c(rows, width)
    values
  })
}

# From matrices that have the same rows, and named columns.
write_table <- function(session, ...) {
  list(file = write_numbers(session, ...), rows = nrow(..1),
       columns = lapply(unlist(lapply(list(...), colnames)), function(name) list(name = name)))
}

read_table <- function(session, table) {
  values <- read_matrices(session, table$file, table$rows, rep(1, length(table$columns)))
  columns <- Map(function(column, values) {
    values <- replace(as.vector(values), is.na(values), NA)
    if (length(column$labels) > 0) {
      texts <- unlist(column$labels)[values + 1]
      return(replace(texts, texts %in% "", NA))
    }
    fits <- column$is_count && all(abs(values) <= .Machine$integer.max, na.rm = TRUE)
    if (fits) as.integer(values) else values
  }, table$columns, values)
  list2DF(stats::setNames(columns, texts_at(table$columns, "name")))
}
