# One forecast of the last 30% of the catalogue's years, trained on the rest. In California that is 2006-2020.
n_folds: 1
first_share: 0.7
