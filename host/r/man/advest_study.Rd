\name{advest_study}
\alias{advest_study}
\alias{advest_theory}
\alias{print.advest_study}
\alias{as.data.frame.advest_study}
\title{Monte Carlo Studies}
\description{
  A study draws many samples from a known truth, fits each one, and summarises the estimates.
}
\usage{
advest_study(study, out = NULL, ..., progress = interactive())
advest_theory(study, ...)
}
\arguments{
  \item{study}{The path of a study's TOML file, or a list with the same keys: \code{n},
    \code{replications}, \code{truth} and \code{estimator}, among others. Several values for a key
    give a cell for each. A \code{model} may be written in R, or be a named list of models.
    \code{truth$covariates} may be a data frame.}
  \item{out}{A folder to keep the results in. The same call then goes on from an interrupted one.}
  \item{...}{Any other option that \command{advest run --help} lists, such as \code{threads = 4}.}
  \item{progress}{Whether to show a progress bar.}
}
\value{
  \code{advest_study} gives a list with two data frames. \code{summary} has a row for each cell and
  parameter, with the bias, variance and coverage, and is what \code{as.data.frame} returns.
  \code{replications} has a row for each fit.

  \code{advest_theory} gives a data frame of each estimate's target, and the limit of \eqn{n} times
  its variance.
}
\examples{
if (advest_available()) {
  advest_study(list(
    n = c(100, 400), replications = 20,
    truth = list(model = "logistic", parameters = c(location = 0, scale = 1)),
    estimator = list(model = "logistic", method = c("adapted", "mle"))
  ))
}
}
