"""The status of a run, as the pages show it."""

from dataclasses import dataclass

from recsys.evaluation.experiment import Outcome
from recsys.models.model import Model
from recsys.search.auto import SearchResult
from recsys.service.jobs import Job
from recsys.service.requests import AutoRequest, Request, TrainRequest

# What follows Auto's slug to name its rating predictor.
RATER = ",rater"


@dataclass(frozen=True)
class RunStatus:
    """A run that is finished (it has an outcome), queued or running (a job), or failed (a problem).

    `slug` names it in an address.
    """

    request: Request
    label: str
    slug: str
    is_baseline: bool = False
    outcome: Outcome | None = None
    search: SearchResult | None = None
    job: Job | None = None
    problem: str = ""

    @property
    def is_search(self) -> bool:
        return not isinstance(self.request, TrainRequest)

    @property
    def is_auto(self) -> bool:
        return isinstance(self.request, AutoRequest)

    @property
    def model(self) -> Model:
        """The model of a finished run."""
        assert self.outcome
        return self.outcome.model

    @property
    def known_model(self) -> Model | None:
        """The model, or None while Auto has not chosen one."""
        if self.outcome:
            return self.outcome.model
        return None if isinstance(self.request, AutoRequest) else self.request.model

    @property
    def gives_ratings(self) -> bool:
        predictions = self.outcome.predictions if self.outcome else None
        return self.model.predicts_ratings or (predictions is not None and predictions.ratings is not None)
