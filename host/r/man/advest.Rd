\name{advest}
\alias{advest}
\title{Fit a Simulator to Data}
\description{
  Finds the parameters at which a model's simulations are hardest to tell from the data, and gives
  standard errors, intervals and a test of fit. It needs no likelihood and no starting values.
}
\usage{
advest(formula, model, data = NULL, subset = NULL, weights = NULL,
       frequencies = NULL, cluster = NULL,
       na.action = getOption("na.action"), unobserved = NULL,
       contrasts = NULL, start = NULL, fix = NULL, ...,
       progress = interactive())
}
\arguments{
  \item{formula}{As for \code{\link{lm}}, with \code{cbind(y1, y2)} on the left for several
    outcomes. The intercept is not a covariate: give the model a parameter for it. With no
    covariates, the data themselves will do, as a vector, matrix or data frame.}
  \item{model}{A model from \code{\link{advest_model}} or \code{\link{advest_series}}; a built-in
    model's name, such as \code{"gev"}; or the path of a C++ header or a saved model.}
  \item{data, subset, na.action, contrasts}{As for \code{\link{lm}}. But a row that lacks only some of
    several outcomes is kept, unless you give \code{na.action}. A series may lack values only at its
    ends.}
  \item{weights}{Sampling weights, as in a survey. Their scale does not matter.}
  \item{frequencies}{How many times each row occurred.}
  \item{cluster}{Rows with the same value may be dependent. This and the two before it may be
    written \code{id}, \code{~id} or \code{"id"}.}
  \item{unobserved}{Names of outcomes in which \code{NA} means \dQuote{not observed}, such as the
    wage of someone out of work. Their rows are kept, and the model returns \code{NA} there too.}
  \item{start, fix}{Starting values, and values to hold parameters at, as a named vector or list. A
    vector parameter may be given whole, or by covariate: \code{list(b = c(educ = 80))}.}
  \item{...}{Any other option that \command{advest fit --help} lists, with \code{_} for \code{-}:
    for example \code{bootstrap = 199}, \code{seed = 2}, \code{method = "smm"}, \code{lambda = 10},
    \code{threads = 1} or \code{report = "fit.html"}.}
  \item{progress}{Whether to show the progress of a bootstrap.}
}
\details{
  The fit's draws come from its option \code{seed}, which is 1 by default. So the same call gives
  the same numbers, and R's own random-number state is left as it was.

  A fit that does not converge is returned, with a warning of class \code{"advest_not_converged"}.
}
\value{
  An object of class \code{"advest"}, for the functions in \link{advest-methods}. Its components
  include
  \item{status, converged}{\code{"converged"} or what went wrong, and whether it is the first.}
  \item{notes}{The sentences that \code{summary} prints under its table.}
  \item{simulator}{\code{"traced"}, \code{"black-box"} or \code{"compiled"}.}
  \item{trace_stopped}{For a black box, why it was not traced.}
  \item{details}{All that \command{advest fit --json} prints, as a list.}
}
\seealso{\code{\link{advest_available}} for the command that does the work.}
\examples{
probit <- advest_model(
  function(theta, z, x) theta$a + x \%*\% theta$b + z[, 1] > 0,
  parameters = list(a = real(), b = real("covariates")), latents = 1
)
if (advest_available()) {
  summary(advest(case ~ spontaneous + induced, probit, data = infert))
}
}
