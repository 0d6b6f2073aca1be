from .api import audit, compare, predict, reproduce, run, sweep
from .core.fitted import Fitted, Prediction
from .core.fitting import fit, out_of_fold
from .core.pipeline import Pipeline
from .core.results import Results
from .data.arrays import Floats, Ints, Mask
from .data.catalog import Catalog
from .data.fold import Fold, Selection
from .data.observations import Observations
from .data.region import Covariate, Region, distance_km
from .data.samples import Forecast, Index, Samples, Windows
from .data.series import Channel, Clock, Series, Station
from .data.source import Source
from .data.time import DAY_S, HOUR_S, YEAR_S, Periods, duration_s, to_datetime, to_iso, to_seconds
from .downloads import Download, data_folder
from .errors import LeakError, QuakebenchError, UserError, check_extra, require, unknown
from .files import replacing
from .kinds.dataset import Dataset
from .kinds.evaluator import Estimate, Evaluation, Evaluator, Metrics, Plot, Scorer, Table, Undefined, Verdict
from .kinds.model import Model
from .kinds.parameters import Count, Date, Duration, File, NonNegative, Positive, PositiveInt, Share
from .kinds.plugin import Context, Plugin
from .kinds.preprocessor import Calibrator, FixedStep, LearnedStep, Preprocessor, Resampler
from .kinds.search import Dimension
from .kinds.splitter import Splitter
from .kinds.tuner import Problem, Search, Trial, Tuner
from .readers import read_catalog, read_signals
from .readers.covariates import read_covariate, read_velocities
from .readers.regions import read_region
from .record.result import RunResult

__all__ = [
    "DAY_S",
    "HOUR_S",
    "YEAR_S",
    "Calibrator",
    "Catalog",
    "Channel",
    "Clock",
    "Context",
    "Count",
    "Covariate",
    "Dataset",
    "Date",
    "Dimension",
    "Download",
    "Duration",
    "Estimate",
    "Evaluation",
    "Evaluator",
    "File",
    "Fitted",
    "FixedStep",
    "Floats",
    "Fold",
    "Forecast",
    "Index",
    "Ints",
    "LeakError",
    "LearnedStep",
    "Mask",
    "Metrics",
    "Model",
    "NonNegative",
    "Observations",
    "Periods",
    "Pipeline",
    "Plot",
    "Plugin",
    "Positive",
    "PositiveInt",
    "Prediction",
    "Preprocessor",
    "Problem",
    "QuakebenchError",
    "Region",
    "Resampler",
    "Results",
    "RunResult",
    "Samples",
    "Scorer",
    "Search",
    "Selection",
    "Series",
    "Share",
    "Source",
    "Splitter",
    "Station",
    "Table",
    "Trial",
    "Tuner",
    "Undefined",
    "UserError",
    "Verdict",
    "Windows",
    "audit",
    "check_extra",
    "compare",
    "data_folder",
    "distance_km",
    "duration_s",
    "fit",
    "out_of_fold",
    "predict",
    "read_catalog",
    "read_covariate",
    "read_region",
    "read_signals",
    "read_velocities",
    "replacing",
    "reproduce",
    "require",
    "run",
    "sweep",
    "to_datetime",
    "to_iso",
    "to_seconds",
    "unknown",
]
