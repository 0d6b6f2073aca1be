# The catalogue alone, up to the forecast's start. California's faults are drawn, and not used.
defaults:
  - /model: seismicity_ensemble
  - /evaluator@evaluator.ranking: none
