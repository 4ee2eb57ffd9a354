\name{advest-methods}
\alias{advest-methods}
\alias{print.advest}
\alias{summary.advest}
\alias{print.summary.advest}
\alias{vcov.advest}
\alias{formula.advest}
\alias{nobs.advest}
\alias{confint.advest}
\alias{simulate.advest}
\alias{plot.advest}
\alias{advest_moments}
\alias{tidy.advest}
\alias{glance.advest}
\alias{tidy}
\alias{glance}
\title{After a Fit}
\description{
  Methods for the result of \code{\link{advest}}. \code{print}, \code{coef}, \code{vcov},
  \code{nobs}, \code{update} and \code{model.frame} work too.
}
\usage{
\method{summary}{advest}(object, ...)
\method{confint}{advest}(object, parm, level = 0.95, ...)
\method{simulate}{advest}(object, nsim = 1, seed = NULL, newdata = NULL,
         set = NULL, ...)
\method{plot}{advest}(x, which = NULL, ask = NULL, ...)
advest_moments(fit)
\method{tidy}{advest}(x, conf.int = FALSE, conf.level = 0.95, ...)
\method{glance}{advest}(x, ...)
}
\arguments{
  \item{object, x, fit}{A fit.}
  \item{parm}{Names or positions of parameters; by default all.}
  \item{level, conf.level}{The intervals' level.}
  \item{nsim}{How many samples to draw.}
  \item{seed}{A number, or \code{NULL} to take the seed from R's own stream.}
  \item{newdata}{A data frame of covariates to use in place of the fit's.}
  \item{set}{Values to use in place of some estimates.}
  \item{which}{Positions of figures, or their kinds: \code{"distribution"}, \code{"residuals"},
    \code{"pairs"} or \code{"autocorrelation"}. By default, all that the fit has.}
  \item{ask}{Whether to wait before each page. By default it does so on a screen.}
  \item{conf.int}{Whether to add the intervals.}
  \item{...}{Not used.}
}
\details{
  Intervals stay within a parameter's bounds, and need not be symmetric. After a bootstrap they are
  percentiles. Each p-value is for the value 0, and agrees with its interval, so it may differ a
  little from the one that the ratio of estimate to error would give. A parameter that cannot be 0
  has none.

  \code{plot} and \code{advest_moments} set the data beside simulations from the fitted model, to
  show where it fails.
}
\value{
  \code{simulate} gives a data frame with a column for each sample, which is a matrix if there are
  several outcomes. \code{tidy} gives a row for each parameter. \code{glance} gives one row, whose
  \code{statistic}, \code{df} and \code{p.value} are those of the test of fit.
  \code{advest_moments} gives each moment in the data and in the model, with the standard error of
  their difference, and its ratio \code{z} to that.
}
\examples{
if (advest_available()) {
  fit <- advest(Nile, "gev")
  print(confint(fit, level = 0.9))
  print(head(simulate(fit, 2, seed = 1)))
  glance(fit)
}
}
