"""Cross-validation at 1,000,000 rows, from the frame, beside one fit"""

from functools import partial

import lmwidgets as lmw
from benchmarks.common import FORMULA, Result, median_ms, simulated


def validated(frame, folds):
    return lmw.lm(FORMULA, frame).cross_validate(folds)


def measure():
    frame = simulated(1_000_000)
    one_fit = median_ms(lambda: lmw.lm(FORMULA, frame).coefficients(), 9)
    yield Result("A fit and ten folds", median_ms(partial(validated, frame, 10), 9), "one fit", one_fit, within=5)
    yield Result("A fit and leave-one-out", median_ms(partial(validated, frame, "loo"), 9), "one fit", one_fit)
