# What R's functions do to traced values. Inside these definitions, each name in the list means its
# stand-in. An argument that a definition lacks makes the model a black box.

unary_operations <- c(abs = "abs", sign = "sign", sqrt = "sqrt", exp = "exp", expm1 = "expm1",
                      log1p = "log1p", sin = "sin", cos = "cos", tanh = "tanh", atan = "arctan",
                      floor = "floor")

arithmetic <- list(
  "+" = function(a, b) if (missing(b)) a else operation("add", a, b),
  "-" = function(a, b) if (missing(b)) operation("negative", a) else operation("subtract", a, b),
  "*" = function(a, b) operation("multiply", a, b),
  "/" = function(a, b) operation("divide", a, b),
  "^" = function(a, b) operation("power", a, b),
  "%/%" = function(a, b) floor(a / b),
  "%%" = function(a, b) a - floor(a / b) * b,
  log = function(x, base) if (missing(base)) operation("log", x) else log(x) / log(base),
  log2 = function(x) log(x, 2),
  log10 = function(x) log(x, 10),
  tan = function(x) sin(x) / cos(x),
  sinh = function(x) (expm1(x) - expm1(-x)) / 2,
  cosh = function(x) (exp(x) + exp(-x)) / 2,
  asinh = function(x) ifelse(x < 0, -log(sqrt(1 + x * x) - x), log(sqrt(1 + x * x) + x)),
  atanh = function(x) (log1p(x) - log1p(-x)) / 2,
  ceiling = function(x) -floor(-x),
  trunc = function(x) sign(x) * floor(abs(x)),
  round = function(x, digits = 0) operation("rint", x * 10^digits) / 10^digits,
  as.numeric = function(x) c(unname(x)) * 1,
  as.double = function(x) as.numeric(x),
  as.integer = function(x) if (is_mask(x)) as.numeric(x) else trunc(as.numeric(x)),
  as.logical = function(x) as.numeric(x) != 0,
  as.vector = function(x) c(unname(x)),
  is.numeric = function(x) is.complex(x) && !is_mask(x),
  suppressWarnings = function(expr) expr
)

choices <- list(
  "<" = function(a, b) operation("less", a, b, is_logical = TRUE),
  "<=" = function(a, b) operation("less_equal", a, b, is_logical = TRUE),
  "==" = function(a, b) operation("equal", a, b, is_logical = TRUE),
  ">" = function(a, b) b < a,
  ">=" = function(a, b) b <= a,
  "!=" = function(a, b) !(a == b),
  "!" = function(x) x == 0,
  "&" = function(a, b) operation("minimum", as_mask(a), as_mask(b), is_logical = TRUE),
  "|" = function(a, b) operation("maximum", as_mask(a), as_mask(b), is_logical = TRUE),
  xor = function(x, y) as_mask(x) != as_mask(y),
  is.na = function(x) x != x,
  is.finite = function(x) abs(x) < Inf,
  ifelse = function(test, yes, no) {
    if (!is.complex(test)) return(base::ifelse(test, yes, no))
    operation("where", test, yes, no, shape = zeros_like(test))
  },
  pmax = function(...) Reduce(function(a, b) extreme("maximum", a, b), unnamed(...)),
  pmin = function(...) Reduce(function(a, b) extreme("minimum", a, b), unnamed(...)),
  "[<-" = function(x, ..., value) {
    has_mask <- ...length() == 1 && !missing(..1) && is.complex(..1)
    if (has_mask) replace(x, ..1, value) else base::`[<-`(x, ..., value = value)
  },
  replace = function(x, list, values) {
    if (!is.complex(list)) return(base::replace(x, list, values))
    if (!is_mask(list) || length(values) != 1 || length(list) != length(x)) {
      untraceable("indexes by a simulated value")
    }
    operation("where", list, values, x, shape = zeros_like(x))
  },
  findInterval = function(x, vec) Reduce(`+`, lapply(vec, function(cut) cut <= as.vector(x))),
  which.max = function(x) max.col(rbind(x), "first"),
  which.min = function(x) which.max(-x),
  max.col = function(m, ties.method = "random") {
    beats <- if (ties.method == "last") `>=` else `>`
    best <- m[, 1]
    place <- rep(1, nrow(m))
    for (j in seq_len(ncol(m))[-1]) {
      place <- ifelse(beats(m[, j], best), j, place)
      best <- pmax(best, m[, j])
    }
    place
  }
)

as_mask <- function(x) {
  if (is_mask(x)) x else operation("equal", operation("equal", x, 0), 0, is_logical = TRUE)
}

# pmax and pmin take the shape of their first argument, unless it is recycled.
extreme <- function(name, a, b) operation(name, a, b, shape = pmax(zeros_like(a), zeros_like(b)))

unnamed <- function(...) {
  if ("na.rm" %in% ...names()) untraceable("uses na.rm")
  list(...)
}

reductions <- list(
  sum = function(...) Reduce(`+`, unlist(unnamed(...))),
  prod = function(...) Reduce(`*`, unlist(unnamed(...))),
  max = function(...) Reduce(pmax, unlist(unnamed(...))),
  min = function(...) Reduce(pmin, unlist(unnamed(...))),
  any = function(...) Reduce(`|`, unlist(unnamed(...))),
  all = function(...) Reduce(`&`, unlist(unnamed(...))),
  mean = function(x) sum(x) / length(x),
  cumsum = function(x) Reduce(`+`, x, accumulate = TRUE),
  cumprod = function(x) Reduce(`*`, x, accumulate = TRUE),
  rowSums = function(x) Reduce(`+`, lapply(seq_len(ncol(x)), function(j) x[, j])),
  rowMeans = function(x) rowSums(x) / ncol(x),
  colSums = function(x) rowSums(t(x)),
  colMeans = function(x) rowMeans(t(x)),
  "%*%" = function(x, y) {
    shape <- zeros_like(x) %*% zeros_like(y)
    x <- matrix(x, nrow(shape))
    y <- matrix(y, ncol = ncol(shape))
    terms <- lapply(seq_len(ncol(x)), function(k) x[row(shape), k] * y[k, col(shape)])
    if (length(terms) > 0) shape[] <- Reduce(`+`, terms)
    shape
  },
  crossprod = function(x, y = x) t(x) %*% y,
  tcrossprod = function(x, y = x) as.matrix(x) %*% t(y),
  "%o%" = function(x, y) outer(x, y),
  outer = function(x, y, FUN = `*`) base::outer(x, y, match.fun(FUN)), # nolint: object_name_linter.
  chol = function(x) {
    root <- zeros_like(x)
    for (j in seq_len(ncol(x))) {
      rest <- x[j, ]
      for (k in seq_len(j - 1)) rest <- rest - root[k, j] * root[k, ]
      root[j, j:ncol(x)] <- c(sqrt(rest[j]), rest[-seq_len(j)] / sqrt(rest[j]))
    }
    root
  }
)

distributions <- list(
  dnorm = function(x, mean = 0, sd = 1) exp(-((x - mean) / sd)^2 / 2) / (sqrt(2 * pi) * sd),
  pnorm = function(q, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE) {
    p <- operation("ndtr", (if (lower.tail) q - mean else mean - q) / sd)
    if (log.p) log(p) else p
  },
  qnorm = function(p, mean = 0, sd = 1, lower.tail = TRUE) {
    mean + (if (lower.tail) sd else -sd) * operation("ndtri", p)
  },
  plnorm = function(q, meanlog = 0, sdlog = 1) pnorm(log(pmax(q, 0)), meanlog, sdlog),
  qlnorm = function(p, meanlog = 0, sdlog = 1) exp(qnorm(p, meanlog, sdlog)),
  plogis = function(q, location = 0, scale = 1) operation("expit", (q - location) / scale),
  qlogis = function(p, location = 0, scale = 1) location + scale * log(p / (1 - p)),
  pcauchy = function(q, location = 0, scale = 1) 0.5 + atan((q - location) / scale) / pi,
  qcauchy = function(p, location = 0, scale = 1) location + scale * tan(pi * (p - 0.5)),
  punif = function(q, min = 0, max = 1) pmin(pmax((q - min) / (max - min), 0), 1),
  qunif = function(p, min = 0, max = 1) min + (max - min) * p,
  pexp = function(q, rate = 1) -expm1(-rate * pmax(q, 0)),
  qexp = function(p, rate = 1) -log1p(-p) / rate,
  qt = function(p, df) operation("stdtrit", df, p),
  qgamma = function(p, shape, rate = 1, scale = 1 / rate) {
    scale * operation("gammaincinv", shape, p)
  },
  qchisq = function(p, df) qgamma(p, df / 2, scale = 2),
  pweibull = function(q, shape, scale = 1) -expm1(-(pmax(q, 0) / scale)^shape),
  qweibull = function(p, shape, scale = 1) scale * (-log1p(-p))^(1 / shape)
)

# These only arrange values, or call other functions, so they work on traced ones as they are.
structural <- c(
  "{", "(", "<-", "=", "if", "for", "while", "repeat", "break", "next", "function", "return", "&&",
  "||", "switch", "$", "[", "[[", "missing", "invisible", "identity", "force", "with", "local",
  "match.arg", "match.fun", "stop", "c", "cbind", "rbind", "matrix", "array", "diag", "list",
  "data.frame", "as.matrix", "as.list", "unlist", "t", "aperm", "drop", "rep", "rep_len", "rev",
  "append", "head", "tail", "length", "nrow", "ncol", "NROW", "NCOL", "dim", "row", "col",
  "lower.tri", "upper.tri", "seq_along", "names", "colnames", "rownames", "dimnames", "unname",
  "setNames", "is.null", "is.list", "is.matrix", "lapply", "sapply", "mapply", "Map", "Reduce",
  "apply", "sweep", "do.call"
)
