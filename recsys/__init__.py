"""From a ratings file to recommendations that people can trust. docs/api.md is the manual."""

# ruff: noqa: F401, F403
from recsys.data.catalog import Catalog
from recsys.data.ratings import Ratings
from recsys.data.reading import Limits, UnclearError, read_catalog, read_ratings
from recsys.data.samples import sample, shop_sample, worked_example
from recsys.data.splitting import Split, split
from recsys.data.storable import storable
from recsys.errors import Cancelled, InputError, LimitError, RecsysError, TrainingError, UnknownIdError
from recsys.evaluation.backtest import backtest
from recsys.evaluation.comparison import compare
from recsys.evaluation.experiment import Experiment
from recsys.evaluation.folds import cross_validate
from recsys.models import *
from recsys.models import MODELS
from recsys.models.blend import Blend
from recsys.models.model import Model
from recsys.models.two_stage.model import TwoStage
from recsys.recommending.export import export_factors, export_item_lists, export_lists
from recsys.recommending.metrics import evaluate
from recsys.recommending.recommender import Recommender, load
from recsys.search.auto import auto, tune
