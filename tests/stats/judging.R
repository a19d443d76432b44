# Writes judging.json. Run from the project's root:  Rscript tests/stats/judging.R
suppressPackageStartupMessages({ library(car); library(lmtest); library(MASS); library(jsonlite) })
p <- na.omit(read.csv("lmwidgets/datasets/penguins.csv", na.strings = c("NA", ""), stringsAsFactors = TRUE))
rownames(p) <- NULL
some <- c(1, 160, 333)
new <- data.frame(flipper = c(170, 240), bill_length = c(35, 50), species = c("Gentoo", "Adelie"), bill_depth = c(1, 20))
skewness <- function(x) mean((x - mean(x))^3) / mean((x - mean(x))^2)^1.5

judge <- function(formula, weighted) {
  p$w <- if (weighted) p$bill_depth else 1
  m <- lm(as.formula(formula), p, weights = w, y = TRUE)
  e <- residuals(m, "pearson")
  x <- model.matrix(m)
  # lmtest has no weighted Durbin-Watson test and reads weights as counts, so it is given the Pearson residuals.
  whitened <- lm(I(m$y * sqrt(p$w)) ~ 0 + I(x * sqrt(p$w)))
  spread <- bptest(whitened, ~ qr.Q(qr(cbind(1, x)))[, 2:qr(cbind(1, x))$rank])
  tests <- list(shapiro.test(e), spread, bartlett.test(e, p$species), dwtest(whitened, exact = FALSE, alternative = "two.sided"))
  levene <- leveneTest(e, p$species)
  outlier <- outlierTest(m, cutoff = Inf, n.max = 1)
  powers <- boxcox(m, seq(-2, 2, 0.001), plotit = FALSE)
  # boxcox() applies the weights to the predictors but not to the response.
  if (weighted) powers$y <- sapply(powers$x, function(power) {
    -nrow(p) / 2 * log(sum(qr.resid(m$qr, sqrt(p$w) * bcPower(m$y / exp(mean(log(m$y))), power))^2))
  })
  height <- powers$y - max(powers$y)
  interval <- function(kind) unname(predict(m, new, interval = kind, level = 0.9, weights = if (weighted) new$bill_depth else 1))
  list(
    formula = formula, weights = if (weighted) "bill_depth",
    observations = unname(cbind(fitted(m), resid(m), rstandard(m), rstudent(m), hatvalues(m), cooks.distance(m), dfbetas(m))[some, ]),
    statistic = unname(c(sapply(tests, `[[`, "statistic"), levene$F[1], outlier$rstudent, skewness(e))),
    p_value = unname(c(sapply(tests, `[[`, "p.value"), levene$Pr[1], min(1, outlier$bonf.p), NA)),
    log_lik = height[seq(1, 4001, 800)],
    powers = c(powers$x[which.max(height)], range(powers$x[height >= -qchisq(0.95, 1) / 2])),
    confidence = interval("confidence"), prediction = interval("prediction")
  )
}
curved <- "mass ~ poly(flipper, 2) + scale(bill_length) + species"
answers <- list(
  plain = judge("mass ~ flipper * species", FALSE), weighted = judge(curved, TRUE),
  cell_means = judge("mass ~ 0 + species + flipper", FALSE),
  no_intercept = judge("mass ~ 0 + flipper + log(bill_length):species", FALSE),
  weighted_no_intercept = judge("mass ~ 0 + flipper + log(bill_length):species", TRUE)
)
lines <- sapply(answers, toJSON, digits = I(10), auto_unbox = TRUE, null = "null", na = "null")
writeLines(c("{", paste0('"', names(lines), '": ', lines, collapse = ",\n"), "}"), "tests/stats/judging.json")
