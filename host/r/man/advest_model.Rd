\name{advest_model}
\alias{advest_model}
\alias{advest_series}
\alias{advest_save}
\alias{print.advest_model}
\title{Models Written in R}
\description{
  A model is a function that turns parameters, random draws and covariates into outcomes. A series
  is a model whose rows are consecutive periods.
}
\usage{
advest_model(f, parameters, latents, series = FALSE, burn = 0, trace = TRUE,
             name = NULL)
advest_series(f, parameters, latents, state, burn = 0, trace = TRUE,
              name = NULL)
advest_save(model, path, covariates = NULL, outcome = NULL, start = NULL)
}
\arguments{
  \item{f}{A function of \code{(theta, z)}, or of \code{(theta, z, x)} if there are covariates.
    For \code{advest_series}, \code{state} follows \code{theta}.}
  \item{parameters}{A named list of declarations such as \code{\link{real}()}.}
  \item{latents}{The model's random draws: a count of standard normals, or a vector of families
    such as \code{c("normal", "uniform")}. There are also \code{"logistic"}, \code{"laplace"},
    \code{"exponential"} and \code{"gumbel"}.
    With \code{"rng"}, \code{f} takes \code{(theta, n)} or \code{(theta, x)} and calls
    \code{\link{rnorm}} and its like, which are seeded for it.}
  \item{series}{Whether \code{f} makes a whole path, so that row \eqn{t} of \code{z} and \code{x}
    is period \eqn{t}.}
  \item{burn}{How many periods to simulate first and drop.}
  \item{trace}{With \code{FALSE}, \code{f} is a black box even if it could be traced.}
  \item{name}{What results call the model. By default it is the name of its variable.}
  \item{state}{A named list of the state's first values.}
  \item{model}{A model that can be traced.}
  \item{path}{A path that ends in \file{.json}.}
  \item{covariates}{The covariates' names, or a data frame of them to check the graph on.}
  \item{outcome}{The outcomes' names.}
  \item{start}{Parameters at which to check the graph.}
}
\details{
  \code{theta} is a named list. \code{z} and \code{x} are matrices with a row for each simulated
  point. A row's result must depend only on \code{theta} and on that row. \code{f} returns a vector,
  or for several outcomes a matrix, list or data frame. Named columns are matched with the data's
  by name, and others by position.

  The function of \code{advest_series} takes one step of many paths, with a row for each. It
  returns \code{list(outcomes, next_state)}, where the second is a list like \code{state}.

  \code{f} is first run on symbols that record what is done to them. If that works, and the record
  gives the same numbers as \code{f}, the model is \emph{traced} and runs inside the engine.
  Otherwise it is a \emph{black box}, which the engine asks R to call on whole samples.
}
\value{
  A model, for \code{\link{advest}}, \code{\link{advest_simulate}} and \code{\link{advest_study}}.
  \code{advest_save} writes a traced model for the command and for Python, and returns \code{path}.
}
\examples{
counts <- advest_model(
  function(theta, n) rnbinom(n, size = theta$size, mu = theta$mean),
  parameters = list(mean = positive(), size = positive()), latents = "rng"
)

garch <- advest_series(
  function(theta, state, z) {
    y <- sqrt(state$h) * z[, 1]
    list(y, list(h = theta$omega + theta$alpha * y^2 + theta$beta * state$h))
  },
  parameters = list(omega = positive(), alpha = between(0, 1),
                    beta = between(0, 1)),
  latents = 1, state = list(h = 1), burn = 200
)
if (advest_available()) advest_save(garch, tempfile(fileext = ".json"))
}
