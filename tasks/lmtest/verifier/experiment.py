"""One R process for each milestone, since starting R takes longer than the tests."""

import kit

PRELUDE = """
suppressMessages(library(lmtest))
RNGkind("Mersenne-Twister", "Inversion")
d <- read.csv("data.csv")
fit <- lm(y ~ a + b, data = d)
emit <- function(name, values) cat("@", name, sprintf("%.12g", as.numeric(values)), "\\n")
test <- function(name, result) emit(name, c(result$statistic, result$parameter, result$p.value))
table <- function(name, result) emit(name, na.omit(as.numeric(unlist(unclass(result)))))
"""


def analyse(draw, script):
    """On a regression with mildly correlated errors."""
    rows, error = ["y,a,b,z,count"], 0
    for _ in range(draw.integer(48, 60)):
        a, b, z = draw.normals(3)
        error = 0.1 * error + draw.normal()
        rows.append(f"{1 + 0.8 * a - 0.5 * b + 0.2 * z + error:.6f},{a:.6f},{b:.6f},{z:.6f},{draw.integer(0, 6)}")
    kit.write("data.csv", "\n".join(rows) + "\n")
    kit.write("run.R", f"{PRELUDE}set.seed({draw.seed()})\n{script}")
    lines = [line.split() for line in kit.run(["Rscript", "run.R"]).splitlines() if line.startswith("@ ")]
    return {name: [float(v) for v in values] if len(values) < 5 else kit.sketch(values) for _, name, *values in lines}


@kit.feature("variances")
def unequal_variances(draw):
    script = """
    for (point in c(0.3, 0.4, 0.5, 0.6, 0.7)) test(paste0("hmc", point), hmctest(fit, point = point, nsim = 150))
    for (key in c("a", "b", "z")) test(paste0("hmc_", key), hmctest(fit, order.by = d[[key]], nsim = 150))
    test("koenker", bptest(fit))
    test("breusch_pagan", bptest(fit, ~ a * b + I(z^2), data = d, studentize = FALSE))
    test("goldfeld_quandt", gqtest(fit, fraction = 6, order.by = ~ a, data = d, alternative = "two.sided"))
    """
    return analyse(draw, script)


@kit.feature("dynamics")
def dynamics_and_form(draw):
    script = """
    test("exact", dwtest(fit, exact = TRUE))
    test("short", dwtest(y ~ a, data = d[1:20, ], alternative = "two.sided", iterations = 30))
    test("approximate", dwtest(fit, exact = FALSE, order.by = d$z))
    test("godfrey", bgtest(fit, order = 3, type = "F"))
    table("granger", grangertest(y ~ z, order = 2, data = d))
    test("reset", resettest(fit, power = 2:3, type = "regressor"))
    test("rainbow", raintest(fit, order.by = "mahalanobis"))
    test("harvey_collier", harvtest(fit))
    rival <- lm(y ~ a + z, data = d)
    table("cox", coxtest(fit, rival))
    table("j", jtest(fit, rival))
    table("encompassing", encomptest(fit, rival, data = d))
    table("likelihood", lrtest(lm(y ~ a, data = d), fit))
    test("hmc", hmctest(rival, nsim = 200))
    """
    return analyse(draw, script)


@kit.feature("robust")
def robust_inference(draw):
    script = """
    table("white", coeftest(fit, vcov. = sandwich::vcovHC, type = "HC3"))
    table("newey_west", coeftest(fit, vcov. = sandwich::NeweyWest(fit, lag = 3, prewhite = FALSE), df = Inf))
    table("intervals", coefci(fit, level = 0.9, vcov. = sandwich::sandwich))
    table("wald", waldtest(lm(y ~ a, data = d), fit, vcov = sandwich::vcovHC))
    table("poisson", coeftest(glm(count ~ a + z, poisson, d), vcov. = sandwich::sandwich))
    d$shifted <- d$y + 6 * (seq_along(d$y) > 22)
    breaks <- strucchange::breakpoints(shifted ~ a, data = d, h = 18)
    table("segments", coeftest(breaks, breaks = 1))
    data("jocci", package = "lmtest")
    jobs <- lm(dy ~ dy1 + dy2, data = na.omit(as.data.frame(jocci))[-seq_len(nrow(d)), ])
    test("jobs", bgtest(jobs, order = 2))
    test("hmc", hmctest(fit, nsim = 200))
    """
    return analyse(draw, script)
