# Where will the next years' earthquakes be? After Bayliss, Naylor, Illian and Main.
# There is no signal to shift in time, so no control applies: the baseline is uniform by area.
defaults:
  - base
  - dataset: california
  - preprocessor@preprocessor.decluster: none
  - preprocessor@preprocessor.grid: rate_grid
  - splitter: forward
  - model@baseline: uniform
  - splitter@validation: forward_validation
  - tuner: none
  - evaluator@evaluator.scores: spatial_scores
  - evaluator@evaluator.maps: rate_maps
  - evaluator@evaluator.csep: csep_tests
  - evaluator@evaluator.posterior: cox_posterior
  - protocol: prospective
  - spatial_rates@_global_: ${protocol}
  - optional spatial_rates/splitter@splitter: ${splitter}_${protocol}
  - _self_

experiment: spatial_rates
target: counts
steps: [decluster, grid]
preprocessor:
  grid:
    periods: ["${oc.select:splitter.train,null}", "${oc.select:splitter.test,null}", "${forecast.period}"]
evaluator:
  maps:
    period: ${forecast.period}
