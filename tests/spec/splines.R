# Writes splines.json. Run it in this folder.
library(splines)
x <- c(0.3, 1, 1.5, 2, 2, 3.25, 4, 5.5, 6, 8, 9.5, 12)
new <- c(-4, 0.3, 0.9, 2, 7, 12, 15)
calls <- c(
  "ns(x)", "ns(x, 2)", "ns(x, df=5)", "ns(x, knots=c(6, 1.5))", "ns(x, df=3, Boundary.knots=c(1, 9))",
  "bs(x)", "bs(x, df=6)", "bs(x, df=3, degree=1)", "bs(x, knots=4, degree=2)", "bs(x, df=5, Boundary.knots=c(-1, 9))"
)
listed <- function(values) paste0("[", paste(sprintf("%.13g", values), collapse = ", "), "]")
bases <- sapply(calls, function(call) listed(suppressWarnings(predict(eval(parse(text = call)), new))))
entries <- c(x = listed(x), new = listed(new), bases)
writeLines(c("{", paste0('"', names(entries), '": ', entries, collapse = ",\n"), "}"), "splines.json")
