# A fit's results, through R's usual generics. Every number comes from the command.

vcov.advest <- function(object, ...) object$vcov

formula.advest <- function(x, ...) formula(x$terms)

nobs.advest <- function(object, ...) object$details$n

confint.advest <- function(object, parm, level = 0.95, ...) {
  if (!(is_number(level) && level > 0 && level < 1)) {
    refuse("level must lie strictly between 0 and 1")
  }
  details <- object$details
  ends <- if (level == 0.95) {
    cbind(numbers_at(details$parameters, "lower"), numbers_at(details$parameters, "upper"))
  } else {
    fit <- details[c("parameters", "bootstrap", "degrees_of_freedom")]
    rows_as_matrix(with_session(function(session) {
      request(session, "intervals", fit = fit, level = level)
    }))
  }
  tails <- format(50 * (1 + c(-level, level)), digits = 3, trim = TRUE, scientific = FALSE)
  dimnames(ends) <- list(names(coef(object)), paste(tails, "%"))
  if (missing(parm)) return(ends)
  if (is.character(parm) && !all(parm %in% rownames(ends))) {
    refuse("parm must be among ", listed(rownames(ends)))
  }
  ends[parm, , drop = FALSE]
}

tidy.advest <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  se <- numbers_at(x$details$parameters, "se")
  table <- data.frame(term = names(coef(x)), estimate = unname(coef(x)), std.error = se,
                      statistic = unname(coef(x)) / se,
                      p.value = numbers_at(x$details$parameters, "p_value"))
  if (conf.int) table[c("conf.low", "conf.high")] <- unname(confint(x, level = conf.level))
  table
}

glance.advest <- function(x, ...) {
  test <- function(key) x$details$test[[key]] %||% NA_real_
  data.frame(statistic = test("statistic"), df = test("degrees_of_freedom"),
             p.value = test("p_value"), status = x$status, converged = x$converged,
             method = x$details$method, simulator = x$simulator,
             simulator.calls = x$details$simulator_calls, nobs = nobs(x))
}

print_call <- function(call) {
  cat("\nCall:\n", paste(deparse(call, nlines = 10), collapse = "\n"), "\n\n", sep = "")
}

print.advest <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  print_call(x$call)
  cat("Coefficients:\n")
  print(format(coef(x), digits = digits), print.gap = 2, quote = FALSE)
  if (!x$converged) cat("\nThe fit ended ", x$status, ". summary() says why.\n", sep = "")
  cat("\n")
  invisible(x)
}

summary.advest <- function(object, ...) {
  table <- as.matrix(tidy(object)[-1])
  letter <- if (is.null(object$details$degrees_of_freedom)) "z" else "t"
  dimnames(table) <- list(names(coef(object)), c(
    "Estimate", "Std. Error", paste(letter, "value"), sprintf("Pr(>|%s|)", letter)
  ))
  structure(list(call = object$call, heading = sub("\n\n.*", "", object$details$table),
                 coefficients = table, conf.int = confint(object), status = object$status,
                 standings = texts_at(object$details$parameters, "standing"),
                 notes = object$notes, na.action = object$na.action),
            class = "summary.advest")
}

print.summary.advest <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  print_call(x$call)
  cat(x$heading, "\n\n", sep = "")
  table <- x$coefficients
  table <- cbind(table[, 1:2, drop = FALSE], x$conf.int, table[, 3:4, drop = FALSE])
  rownames(table) <- ifelse(x$standings == "estimated", rownames(table),
                            sprintf("%s (%s)", rownames(table), x$standings))
  stats::printCoefmat(table, digits = digits, cs.ind = 1:4, tst.ind = 5, na.print = "", ...)
  omitted <- if (!is.null(x$na.action)) sprintf("(%s)", stats::naprint(x$na.action))
  cat("", strwrap(c(x$notes, omitted), exdent = 2), sep = "\n")
  invisible(x)
}
