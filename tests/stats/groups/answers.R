# Writes answers.json. Run from the project's root:  Rscript tests/stats/groups/answers.R
suppressPackageStartupMessages({ library(emmeans); library(car); library(sandwich); library(mvtnorm); library(jsonlite) })
options(digits = 15)
emm_options(msg.interaction = FALSE, msg.nesting = FALSE, cov.keep = character(0))
p <- read.csv("lmwidgets/datasets/penguins.csv", na.strings = c("NA", ""), stringsAsFactors = TRUE)
p <- transform(na.omit(p), yr = factor(year))

table <- function(x, ...) {
  s <- as.data.frame(summary(x, infer = TRUE, ...))
  list(estimate = s[[which(names(s) == "SE") - 1]], std_error = s$SE, conf_low = s$lower.CL, conf_high = s$upper.CL)
}
pairs_of <- function(x, adjust, method = "revpairwise", ...) {
  found <- contrast(x, method)
  c(table(found, adjust = adjust, ...), list(p_value = summary(found, adjust = adjust)$p.value))
}
f_test <- function(x) list(f = x$F[2], df = x$Df[2], p_value = x$`Pr(>F)`[2])
htests <- function(...) list(statistic = sapply(list(...), function(x) unname(x$statistic)), p_value = sapply(list(...), `[[`, "p.value"))

two <- lm(mass ~ species * sex + flipper, p)
three <- lm(mass ~ species + sex * yr + flipper, p, weights = bill_depth)
lines <- lm(mass ~ flipper * species + sex, p)
curves <- lm(mass ~ poly(flipper, 2) * species, p)
numbers <- lm(mass ~ flipper * bill_depth + sex, p)
logged <- lm(log10(mass) ~ species + flipper, p)
dunnett <- contrast(emmeans(lm(mass ~ interaction(species, sex) + flipper + bill_depth, p), ~ species * sex), "trt.vs.ctrl1")
a <- p$mass[p$sex == "female"]; b <- p$mass[p$sex == "male"]
x <- c(1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30)
y <- c(0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.07, 3.14, 1.28)
z <- c(1.1, 0.9, 1.7, 2.2, 1.0, 2.3, 1.4, 3.3, 1.2)
long <- data.frame(v = c(x, y, z), g = gl(3, 9), id = gl(9, 1, 27))
blocks <- anova(lm(v ~ id + g, long))
corrected <- anova(lm(cbind(x, y, z) ~ 1), X = ~1, test = "Spherical")$`G-G Pr`[1]

cells <- emmeans(two, ~ sex * species)
rooted <- lm(sqrt(mass) ~ species + sex + flipper, p)
per_length <- lm(log(mass) ~ species + splines::ns(bill_depth, 3) + offset(log(flipper)), p)
logistic <- glm(sex ~ species + bill_depth, binomial, p, control = glm.control(1e-14))
counts <- glm(flipper ~ species + sex + offset(log(mass)), poisson, p, control = glm.control(1e-14))
z_table <- function(x, ...) {
  s <- as.data.frame(summary(x, infer = TRUE, type = "response", ...))
  list(estimate = s[[which(names(s) == "SE") - 1]], std_error = s$SE, conf_low = s$asymp.LCL, conf_high = s$asymp.UCL)
}
z_pairs <- function(x) c(z_table(contrast(x, "revpairwise")), list(p_value = summary(contrast(x, "revpairwise"))$p.value))

write_json(list(
  cell_means = table(cells),
  cell_pairs = c(pairs_of(cells, "tukey"), list(
    cohens_d = summary(eff_size(cells, sigma(two), df.residual(two), method = "revpairwise"))$effect.size)),
  means_of_roots = table(emmeans(rooted, "species"), type = "response"),
  means_with_offset = table(emmeans(per_length, "species", offset = 0), type = "response"),
  curves = table(emmeans(rooted, ~ flipper * species, at = list(flipper = c(180, 220))), type = "response")[-2],
  probabilities = z_table(emmeans(logistic, "species")),
  odds_ratios = z_pairs(emmeans(logistic, "species")),
  rates = z_table(emmeans(counts, "species", offset = 0)),
  rate_ratios = z_pairs(emmeans(counts, "species", offset = 0)),
  means_by = table(emmeans(two, ~ species | sex)),
  means_at = table(emmeans(two, "species", at = list(flipper = 190, sex = "male")), level = 0.9),
  means_proportional = table(emmeans(three, "species", weights = "proportional")),
  means_proportional_at = table(emmeans(three, "species", weights = "proportional", at = list(sex = "male"))),
  means_robust = table(emmeans(two, "species", vcov. = vcovHC(two, "HC3"))),
  means_empty_cells = table(emmeans(lm(mass ~ species * island, p), ~ species | island, nesting = NULL)),
  means_logged = table(emmeans(logged, "species"), type = "response"),
  ratios = pairs_of(emmeans(logged, "species"), "bonferroni", type = "response"),
  tukey = pairs_of(emmeans(two, ~ species | sex), "tukey"),
  holm = pairs_of(emmeans(two, ~ species | sex), "holm"),
  bonferroni = pairs_of(emmeans(two, ~ species | sex), "bonferroni"),
  none = pairs_of(emmeans(two, ~ species | sex), "none"),
  pairs_robust = pairs_of(emmeans(two, "species", vcov. = vcovHC(two, "HC3")), "holm"),
  dunnett = list(p_value = { set.seed(1); sapply(abs(summary(dunnett)$t.ratio), function(t)
    1 - pmvt(rep(-t, 5), rep(t, 5), df = 325, corr = cov2cor(vcov(dunnett)), abseps = 1e-6, maxpts = 2e6)) }),
  slopes = table(emtrends(lines, "species", var = "flipper")),
  slope_differences = pairs_of(emtrends(lines, "species", var = "flipper"), "holm"),
  slopes_curved = table(emtrends(curves, "species", var = "flipper", delta.var = 1e-6)),
  slopes_per_log = table(emtrends(lm(mass ~ log(flipper) * species, p), "species", var = "log(flipper)")),
  slopes_by_number = table(emtrends(numbers, "bill_depth", var = "flipper", at = list(bill_depth = c(14, 20)))),
  equal_slopes = f_test(anova(lm(mass ~ flipper + species + sex, p), lines)),
  equal_curves = f_test(anova(lm(mass ~ poly(flipper, 2) + species, p), curves)),
  equal_slopes_robust = f_test(linearHypothesis(lines, matchCoefs(lines, ":"), white.adjust = "hc3")),
  two_groups = htests(t.test(a, b, var.equal = TRUE), t.test(a, b), wilcox.test(a, b), var.test(a, b)),
  two_small_groups = htests(t.test(x, y, "g", var.equal = TRUE), t.test(x, y, "g"), wilcox.test(x, y, "g"), var.test(x, y)),
  intervals = local({
    ends <- sapply(list(t.test(a, b, var.equal = TRUE), t.test(a, b), var.test(a, b)), `[[`, "conf.int")
    list(conf_low = ends[1, ], conf_high = ends[2, ])
  }),
  three_groups = htests(oneway.test(mass ~ species, p, var.equal = TRUE), oneway.test(mass ~ species, p),
                        kruskal.test(mass ~ species, p), bartlett.test(mass ~ species, p)),
  paired = htests(t.test(x, y, paired = TRUE), wilcox.test(x, y, paired = TRUE)),
  repeated = htests(list(statistic = blocks$`F value`[2], p.value = corrected), friedman.test(cbind(x, y, z)))
), "tests/stats/groups/answers.json", digits = I(11), na = "null", pretty = TRUE)
