# One forecast of 2006-2020, trained on 1986-2005, as in Bayliss et al. 2022.
train: ["1986-01-01", "2006-01-01"]
test: ["2006-01-01", "2021-01-01"]
