"""What a fit calls its response. A kind of model with a link or an event overrides these."""

from __future__ import annotations

from lmwidgets.spec.terms import Variable


class ResponseWords:
    response: Variable

    @property
    def outcome(self) -> str:
        """What the model predicts, for sentences: the response's label, or an event such as "survived = yes"."""
        return self.response.label

    @property
    def event(self) -> str:
        """What a probability or the odds are of. Where a row has several trials, that is not `outcome` itself."""
        return self.outcome

    @property
    def mean_label(self) -> str:
        """What a fitted value is, for an axis: "P(survived = yes)", "proportion of dead" or the outcome."""
        return self.outcome

    @property
    def family_title(self) -> str:
        return "Gaussian"

    @property
    def ratio_noun(self) -> str:
        """What the exponential of a coefficient multiplies under a log or logit link: "mean", "rate" or "odds"."""
        return "mean"
