# Writes cr2.json: clubSandwich's CR2 errors and tests. Run it from the project's root.
library(clubSandwich)
d <- na.omit(read.csv("lmwidgets/datasets/penguins.csv", na.strings = c("", "NA")))
d$nest <- paste0("n", d$flipper %% 14)
d$pair <- seq_len(nrow(d)) %/% 2
d$day <- paste0("d", d$mass %/% 25 %% 24)
d$lopsided <- ifelse(d$nest == "n0", 3000, 1) * (d$bill_length - 44)
cases <- list(
  list("mass ~ flipper + species", "nest", NULL, "species"),
  list("mass ~ flipper + species", "pair", NULL, "species"),
  list("mass ~ flipper + species", "year", NULL, "flipper"),
  list("mass ~ flipper + species", "nest", "bill_depth", "species"),
  list("mass ~ flipper + species", "pair", "flipper", "species"),
  list("mass ~ bill_length + species + nest", "nest", NULL, "species"),
  list("mass ~ bill_length + species + nest", "nest", "bill_depth", "species"),
  list("bill_depth ~ sex + species + day", "flipper", NULL, "species"),
  list("mass ~ lopsided + species", "nest", NULL, "species"))
answers <- lapply(cases, function(case) {
  d$w <- if (is.null(case[[3]])) 1 else d[[case[[3]]]]
  m <- lm(as.formula(case[[1]]), d, weights = w)
  V <- vcovCR(m, cluster = d[[case[[2]]]], type = "CR2", inverse_var = TRUE)
  single <- coef_test(m, V)[2:4, ]
  joint <- Wald_test(m, constrain_zero(paste0("^", case[[4]]), reg_ex = TRUE), V, test = "HTZ")
  list(formula = case[[1]], cluster = case[[2]], weights = case[[3]], term = case[[4]], std_error = single$SE,
       df = single$df_Satt, f = joint$Fstat, df_resid = joint$df_denom, p_value = joint$p_val)
})
lines <- vapply(answers, jsonlite::toJSON, "", auto_unbox = TRUE, digits = I(10), null = "null")
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "tests/fit/cr2.json")
