# The authors' Cox process with fault and strain maps made after 2006, and the ranking of its components.
defaults:
  - /model: published_cox
  - /evaluator@evaluator.ranking: ranking

dataset:
  covariates: [fault, strain_rate]
