\name{real}
\alias{real}
\alias{positive}
\alias{above}
\alias{between}
\title{Declare a Parameter}
\description{Gives a parameter's range, which leaves out its ends, and its size.}
\usage{
real(size = NULL)
positive(size = NULL)
above(lower, size = NULL)
between(lower, upper, size = NULL)
}
\arguments{
  \item{size}{Makes it a vector. With a size of 2, the results call the elements of \code{b}
    \code{b_1} and \code{b_2}. With \code{"covariates"} there is one for each column of \code{x},
    such as \code{b_educ}.}
  \item{lower, upper}{The bounds.}
}
\value{An element for the \code{parameters} of \code{\link{advest_model}}.}
\examples{
list(a = real(), b = real("covariates"), rho = between(-1, 1))
}
