"""matplotlib figures of a model: a Model, an explorer, or a fitted statsmodels OLS or WLS formula result.

Each function returns a Figure, and takes `caption=`, `labels=`, `figsize=` and `ax=`. `ModelFit` draws a model in a
`seaborn.objects` plot. Importing this module imports neither matplotlib nor seaborn.
"""

from typing import TYPE_CHECKING, Any

from lmwidgets.plots import (  # noqa: F401
    of_demonstrations,
    of_generalized,
    of_groups,
    of_least_squares,
    of_mixed,
    of_model,
    of_residuals,
    of_sampling,
    of_selection,
)
from lmwidgets.plots.drawing import FIGURES

if TYPE_CHECKING:  # what the registry holds, for editors and type checkers
    from lmwidgets.plots.objects import ModelFit as ModelFit
    from lmwidgets.plots.of_demonstrations import *  # noqa: F403
    from lmwidgets.plots.of_generalized import *  # noqa: F403
    from lmwidgets.plots.of_groups import *  # noqa: F403
    from lmwidgets.plots.of_least_squares import *  # noqa: F403
    from lmwidgets.plots.of_mixed import *  # noqa: F403
    from lmwidgets.plots.of_model import *  # noqa: F403
    from lmwidgets.plots.of_residuals import *  # noqa: F403
    from lmwidgets.plots.of_sampling import *  # noqa: F403
    from lmwidgets.plots.of_selection import *  # noqa: F403
else:
    globals().update(FIGURES)
    __all__ = sorted(FIGURES)


def __getattr__(name: str) -> Any:
    if name == "ModelFit":
        from lmwidgets.plots.objects import ModelFit

        return ModelFit
    raise AttributeError(f"module 'lmwidgets.plots' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted([*FIGURES, "ModelFit"])
