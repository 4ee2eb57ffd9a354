\name{advest_available}
\alias{advest_available}
\title{Find the advest Command}
\description{
  The package does its work by running the \command{advest} command, which comes with the Python
  package of the same name. It takes the first of \code{options(advest.command = )}, the
  environment variable \env{ADVEST_COMMAND}, and \command{advest} on the \env{PATH}.
}
\usage{
advest_available()
}
\value{Whether there is such a program.}
\examples{
advest_available()
}
