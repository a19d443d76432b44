# Writes designs.json: made-up data with nested factors, two-valued numbers and clusters, and R's answers for them.
# Run from the project's root:  Rscript tests/stats/groups/designs.R
suppressPackageStartupMessages({ library(emmeans); library(clubSandwich); library(jsonlite) })
options(digits = 15)
emm_options(msg.interaction = FALSE, msg.nesting = FALSE)
set.seed(1)
n <- 150
plot <- sample(12, n, TRUE)
site <- c(1, 1, 2, 2, 2, 3, 3, 4, 5, 5, 5, 5)[plot]
d <- data.frame(
  region = c("N", "N", "S", "S", "S")[site], site = letters[site], plot = LETTERS[plot],
  number = c("i", "ii", "i", "ii", "iii")[site], coast = c(0, 1, 1, 0, 0)[site],
  g = sample(c("u", "v", "w"), n, TRUE), smoker = rbinom(n, 1, 0.3), dose = sample(c(2, 10), n, TRUE),
  x = round(rnorm(n, 5), 2), z = round(rnorm(n), 2), stringsAsFactors = TRUE
)
d$y <- round(with(d, x + x * z / 3 + smoker + (g == "v") + rnorm(12)[plot] + rnorm(n)), 2)

columns <- function(x, ...) {
  s <- as.data.frame(summary(x, infer = TRUE, ...))
  list(estimate = s[[which(names(s) == "SE") - 1]], std_error = s$SE, conf_low = s$lower.CL, conf_high = s$upper.CL)
}
means <- function(formula, specs, ...) columns(emmeans(lm(formula, d), specs, data = d, ...))
pairs_of <- function(x) {
  s <- summary(pairs(x))
  list(estimate = -s$estimate, std_error = s$SE, p_value = s$p.value)
}

clustered <- lm(y ~ g * x + x * z + smoker, d)
with_cr2 <- function(rows, model = clustered) {
  s <- linear_contrast(model, vcovCR(model, d$plot, "CR2"), unname(rows))
  list(estimate = s$Est, std_error = s$SE, df = s$df, conf_low = s$CI_L, conf_high = s$CI_U)
}
cr2_pairs <- function(grid, adjust) {
  s <- with_cr2(-contrast(grid, "pairwise")@linfct)
  t <- abs(s$estimate / s$std_error)
  is_tukey <- adjust == "tukey"
  critical <- if (is_tukey) qtukey(0.95, 3, s$df) / sqrt(2) else qt(1 - 0.025 / 3, s$df)
  p <- if (is_tukey) ptukey(t * sqrt(2), 3, s$df, lower.tail = FALSE) else p.adjust(2 * pt(-t, s$df), adjust)
  modifyList(s, list(p_value = p, conf_low = s$estimate - critical * s$std_error, conf_high = s$estimate + critical * s$std_error))
}
one_way <- lm(y ~ g, d)
htz <- Wald_test(one_way, constrain_zero(2:3), vcovCR(one_way, d$plot, "CR2"))
slopes <- emtrends(clustered, "g", var = "x")

write_json(list(data = d, answers = list(
  zero_one = means(y ~ g * smoker + x, "g"),
  zero_one_compared = means(y ~ g * smoker + x, ~ smoker | g),
  zero_one_proportional = means(y ~ g * smoker * dose + x, "g", weights = "proportional"),
  transformed = means(y ~ g * log(dose) + I(smoker * dose) + I(x * smoker), "g"),
  transformed_proportional = means(y ~ g * log(dose) + I(smoker * dose) + I(x * smoker), "g", weights = "proportional"),
  zero_one_slopes = columns(emtrends(lm(y ~ x * g * smoker, d), "g", var = "x")),
  stated = means(y ~ region / site + x, "region"),
  unstated = means(y ~ region + site + x, "region"),
  crossed_with_nested = means(y ~ g * (region / site), "g"),
  inner = means(y ~ region / site + x, "site"),
  inner_within = means(y ~ region / site + x, ~ site | region),
  relabelled = means(y ~ region / number + x, "region"),
  relabelled_inner = means(y ~ region / number + x, "number"),
  three_levels = means(y ~ region + site + plot + g, "region"),
  three_levels_middle = means(y ~ region / site / plot + g, "site"),
  three_levels_crossed = means(y ~ region / site / plot + g, "g"),
  in_zero_one = means(y ~ coast + site + g, "coast"),
  in_two_outers = means(y ~ coast * region + site + g, "g"),
  nested_proportional = means(y ~ region / site + x, "region", weights = "proportional"),
  nested_proportional_crossed = means(y ~ g * (region / site) + smoker, "g", weights = "proportional"),
  nested_pairs = pairs_of(emmeans(lm(y ~ region / site + x, d), "site")),
  nested_slopes = columns(emtrends(lm(y ~ x * (region / site), d), "region", var = "x")),
  cr2_means = with_cr2(emmeans(clustered, "g")@linfct),
  cr2_tukey = cr2_pairs(emmeans(clustered, "g"), "tukey"),
  cr2_holm = cr2_pairs(emmeans(clustered, "g"), "holm"),
  cr2_slopes = with_cr2(slopes@linfct),
  cr2_slope_differences = cr2_pairs(slopes, "bonferroni"),
  cr2_predictions = with_cr2(model.matrix(clustered)[1:4, ]),
  cr2_one_way = list(statistic = htz$Fstat, df_denominator = htz$df_denom, p_value = htz$p_val)
)), "tests/stats/groups/designs.json", digits = I(11), na = "null", dataframe = "columns")
