# The operations that a trace has seen, as the nodes of a saved model.
#
# A traced value is a complex array, so R itself can index, bind and repeat any mixture of constants
# and nodes. A constant is the real part of its element. For a node, the imaginary part is its
# number from 1, and the real part is the row that it belongs to, or 0 for none, plus `logical_mark`
# if it is logical. The rows share their nodes, so they end at the same one if they are treated
# alike.

# With one row, a function that mixes rows would give a wrong graph without a sign.
symbolic_rows <- 3
logical_mark <- 4
# A trace that needs more stops, after about a second. An operation on an array counts for several.
work_max <- 250000
work_per_array <- 20

graph <- new.env()

is_tracing <- function() !is.null(graph$numbers)

begin_graph <- function() {
  graph$numbers <- new.env()
  graph$size <- graph$work <- 0
}

end_graph <- function() graph$numbers <- NULL

# The reason completes "because it ...". It is no error, so the function's own try() must miss it.
untraceable <- function(..., mixes_rows = FALSE) {
  stop(structure(list(message = paste0(...), mixes_rows = mixes_rows),
                 class = c("advest_untraceable", "condition")))
}

is_traced <- function(x) is.complex(x) || (is.list(x) && any(vapply(x, is_traced, TRUE)))

# Each node is known by its own text in the file, and is added if it is new.
numbers_of <- function(texts) {
  find <- function() unlist(mget(texts, graph$numbers, ifnotfound = NA), use.names = FALSE)
  for (text in unique(texts[is.na(find())])) {
    graph$numbers[[text]] <- graph$size <- graph$size + 1
  }
  find()
}

traced_inputs <- function(kind, count, rows = seq_len(symbolic_rows)) {
  numbers <- numbers_of(sprintf("\"%s\",%d", kind, seq_len(count) - 1))
  cells <- if (count > 0) complex(real = rows, imaginary = rep(numbers, each = length(rows)))
  matrix(as.complex(cells), length(rows), count)
}

# Each element's node, its row, and whether it is logical.
nodes_in <- function(value) {
  cells <- as.complex(value)
  numbers <- Im(cells)
  marks <- Re(cells)
  is_constant <- is.na(numbers) | numbers == 0
  if (any(is_constant)) {
    constants <- marks[is_constant]
    texts <- ifelse(is.finite(constants), sprintf("%.17g", constants),
                    sprintf("\"%s\"", ifelse(is.na(constants), "nan", tolower(constants))))
    numbers[is_constant] <- numbers_of(paste0("\"constant\",", texts))
    marks[is_constant] <- 0
  }
  if (!all(marks %in% 0:7 & numbers >= 1 & numbers <= graph$size & numbers == round(numbers))) {
    untraceable("calls code that needs actual numbers")
  }
  list(numbers = numbers, rows = marks %% logical_mark, is_logical = marks >= logical_mark)
}

zeros_like <- function(x) {
  if (is.object(x) || !(is.numeric(x) || is.logical(x) || is.complex(x))) {
    untraceable("does arithmetic on a ", class(x)[1])
  }
  `attributes<-`(numeric(length(x)), attributes(x))
}

# Applies an operation element by element. The result has the shape that R's arithmetic gives.
operation <- function(name, ..., is_logical = FALSE, shape = NULL) {
  operands <- list(...)
  zeros <- lapply(operands, zeros_like)
  shape <- shape %||% suppressWarnings(Reduce(`+`, zeros))
  size <- length(shape)
  if (size == 0) return(shape)
  graph$work <- graph$work + work_per_array + size
  if (graph$work > work_max) untraceable("takes too many operations for a graph")
  texts <- sprintf("\"%s\"", name)
  rows <- numeric(size)
  for (nodes in lapply(operands, nodes_in)) {
    own <- rep_len(nodes$rows, size)
    if (any(rows > 0 & own > 0 & rows != own)) {
      untraceable("uses other rows in a row's result", mixes_rows = TRUE)
    }
    rows[own > 0] <- own[own > 0]
    texts <- sprintf("%s,%.0f", texts, rep_len(nodes$numbers, size) - 1)
  }
  cells <- complex(real = rows + logical_mark * is_logical, imaginary = numbers_of(texts))
  `attributes<-`(cells, attributes(shape))
}

is_mask <- function(x) is.complex(x) && all(nodes_in(x)$is_logical)

# The `nodes` and `results` of a saved model, from results that have a row for each symbolic one.
export_graph <- function(results) {
  nodes <- nodes_in(results)
  numbers <- matrix(nodes$numbers, symbolic_rows)
  if (any(nodes$rows > 0 & nodes$rows != row(numbers))) {
    untraceable("uses other rows in a row's result", mixes_rows = TRUE)
  }
  if (any(numbers != numbers[rep(1, symbolic_rows), ])) {
    untraceable("does not treat all rows alike", mixes_rows = TRUE)
  }
  texts <- names(sort(unlist(as.list(graph$numbers))))
  list(nodes = verbatim(paste0("[", listed(paste0("[", texts, "]")), "]")),
       results = I(numbers[1, ] - 1))
}
