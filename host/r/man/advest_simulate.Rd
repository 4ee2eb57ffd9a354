\name{advest_simulate}
\alias{advest_simulate}
\title{Draw a Sample from a Model}
\description{Simulates a model at given parameters.}
\usage{
advest_simulate(model, parameters, n = NULL, covariates = NULL, seed = NULL)
}
\arguments{
  \item{model}{As for \code{\link{advest}}.}
  \item{parameters}{A named vector or list, with a value for each parameter.}
  \item{n}{How many rows or periods. By default, as many as the covariates have.}
  \item{covariates}{A data frame or matrix. Its rows are used in order, and again if \code{n} is
    larger. A factor gets the columns that a formula would give it.}
  \item{seed}{A whole number, which gives the same sample as in Python and the command; or
    \code{NULL}, to take one from R's own stream.}
}
\value{A data frame of the outcomes, and then any covariates.}
\examples{
if (advest_available()) {
  advest_simulate("gev", c(location = 0, scale = 1, shape = 0.2), 5, seed = 1)
}
}
