# Writes lme4's answers for the models in cases.py, which runs this script.
suppressPackageStartupMessages({library(lmerTest); library(emmeans); library(jsonlite)})
arguments <- commandArgs(TRUE)
data <- read.csv(file.path(arguments[1], "data.csv"), stringsAsFactors = TRUE)
rows <- seq(1, nrow(data), by = 20)

answer <- function(case) {
  weights <- if (!is.null(case[[2]]$weights)) data[[case[[2]]$weights]]
  fit <- function(reml, contrasts = NULL) do.call(lmer, list(
    as.formula(case[[1]]), data, REML = reml, weights = weights, contrasts = contrasts,
    control = lmerControl("bobyqa", optCtrl = list(rhobeg = 0.1, rhoend = 1e-10))))
  reml <- is.null(case[[2]]$reml)
  model <- fit(reml); table <- coef(summary(model))
  tests <- anova(fit(reml, list(fertiliser = "contr.sum")), type = 3)
  # lmerTest's Type I hypotheses ignore the weights, which those of least squares do not.
  in_order <- if (is.null(weights)) anova(model, type = 1)$`F value`
  means <- summary(emmeans(model, "fertiliser", data = data, lmer.df = "satterthwaite", offset = 0))
  parts <- as.data.frame(VarCorr(model))
  effects <- as.data.frame(ranef(model))
  lapply(Filter(length, list(
    estimate = table[, 1], std_error = table[, 2], df = table[, 3], log_lik = c(logLik(fit(FALSE))),
    f = tests$`F value`, f_df = tests$DenDF, f_in_order = in_order,
    mean = means$emmean, mean_error = means$SE, mean_df = means$df,
    std_dev = sort(parts$sdcor[is.na(parts$var2)]),
    effect_range = range(effects$condval), spread_range = range(effects$condsd),
    fitted = fitted(model)[rows], population = predict(model, data[rows, ], re.form = NA)
  )), function(values) I(unname(values)))
}

answers <- suppressMessages(lapply(read_json(file.path(arguments[1], "cases.json")), answer))
writeLines(toJSON(answers, digits = I(9), pretty = TRUE), arguments[2])
