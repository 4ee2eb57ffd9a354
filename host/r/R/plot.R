# The data beside the fitted model. The command works out the moments and the figures.

comparison <- function(fit, wanted) {
  if (!inherits(fit, "advest")) refuse("fit must be a result of advest()")
  if (anyNA(coef(fit))) refuse("the model cannot be simulated, since a parameter has no estimate")
  with_session(function(session) {
    name <- model <- fit$generator
    if (!is.character(model)) {
      trial <- with_outcomes(try_model(model, fit$sample$x, coef(fit)), fit$columns$outcomes)
      checked_route(session, trial)
      name <- model$name
    }
    request_on_sample(session, wanted, name, fit$sample, fit$columns, fit$options,
                      fit = fit$details)
  })
}

advest_moments <- function(fit) {
  rows <- comparison(fit, "moments")
  keys <- c("data", "model", "se", "z")
  data.frame(moment = texts_at(rows, "moment"), sapply(keys, numbers_at, objects = rows,
                                                       simplify = FALSE))
}

plot.advest <- function(x, which = NULL, ask = NULL, ...) {
  figures <- comparison(x, "figures")
  kinds <- texts_at(figures, "kind")
  if (!is.null(which)) {
    chosen <- if (is.character(which)) match(which, kinds) else match(which, seq_along(kinds))
    if (anyNA(chosen)) refuse("which must be among ", listed(quoted(kinds)))
    figures <- figures[chosen]
  }
  plots <- unlist(lapply(figures, `[[`, "plots"), recursive = FALSE)
  # A layout that the user has set up is filled as it is.
  if (prod(graphics::par("mfrow")) == 1 && length(plots) > 1) {
    across <- if (length(plots) > 4) 3 else 2
    before <- graphics::par(mfrow = c(min(ceiling(length(plots) / across), 3), across),
                            mar = c(4, 4, 2.5, 1), mgp = c(2.3, 0.8, 0))
    on.exit(graphics::par(before))
  }
  if (ask %||% (grDevices::dev.interactive() && length(plots) > prod(graphics::par("mfrow")))) {
    asked <- grDevices::devAskNewPage(TRUE)
    on.exit(grDevices::devAskNewPage(asked), add = TRUE)
  }
  for (each in plots) draw_plot(each)
  invisible(x)
}

draw_plot <- function(plot) {
  all_of <- function(keys) unlist(lapply(plot$series, `[`, keys))
  marks <- texts_at(plot$series, "mark")
  categories <- as.character(plot$x$names)
  bars <- sort(unique(unlist(lapply(plot$series[marks == "columns"], `[[`, "x"))))
  width <- if (length(categories) > 0) 0.7 else if (length(bars) > 1) min(diff(bars)) else 1
  across <- range(all_of("x"), bars - width / 2, bars + width / 2,
                  if (length(categories) > 0) c(-0.5, length(categories) - 0.5))
  up <- range(all_of(c("y", "low", "high")), if (length(bars) > 0) 0)
  labelled <- Filter(function(series) nzchar(series$label), plot$series)
  # The legend gets a strip of its own at the top.
  if (length(labelled) > 0) up[2] <- up[2] + 0.15 * diff(up)

  graphics::plot(across, up, type = "n", main = plot$title, xlab = plot$x$label,
                 ylab = plot$y$label, xaxt = if (length(categories) > 0) "n" else "s",
                 font.main = 1, cex.main = 1)
  if (length(categories) > 0) graphics::axis(1, seq_along(categories) - 1, categories)
  for (series in plot$series) draw_series(series, width)
  if (length(labelled) > 0) {
    styles <- mark_styles[texts_at(labelled, "mark")]
    graphics::legend("top", legend = texts_at(labelled, "label"), horiz = TRUE, bty = "n",
                     col = texts_at(labelled, "colour"), pch = numbers_at(styles, "pch"),
                     lty = numbers_at(styles, "lty"), lwd = 2, cex = 0.9)
  }
}

mark_styles <- list(
  columns = list(pch = 15, lty = 0), line = list(lty = 1), dashes = list(lty = 2),
  specks = list(pch = 20, lty = 0), rings = list(pch = 1, lty = 0), dots = list(pch = 16, lty = 0)
)

draw_series <- function(series, width) {
  x <- unlist(series$x)
  y <- unlist(series$y)
  colour <- series$colour
  style <- mark_styles[[series$mark]]
  if (length(x) == 0) return()
  if (series$mark == "columns") {
    graphics::rect(x - width / 2, 0, x + width / 2, y, col = colour, border = NA)
  } else if (style$lty > 0) {
    graphics::lines(x, y, col = colour, lty = style$lty, lwd = 2)
  } else {
    if (length(series$low) > 0) {
      graphics::segments(x, unlist(series$low), x, unlist(series$high), col = colour)
    }
    graphics::points(x, y, col = colour, pch = style$pch,
                     cex = if (series$mark == "specks") 0.4 else 1)
  }
}
