"""Predict held-out ratings, and recommend items to a new user."""

import numpy as np

import graphlace as gl

rng = np.random.default_rng(0)
tastes = rng.normal(size=(400, 3)) @ rng.normal(size=(3, 150))
pairs = rng.permutation(np.argwhere(rng.random(tastes.shape) < 0.2))
ratings = (3 + tastes[tuple(pairs.T)] / 1.5).round().clip(1, 5)

model = gl.PrecisionRecommender(random_state=0).fit(pairs[1000:], ratings[1000:])
misses = model.predict(pairs[:1000]) - ratings[:1000]
print(f"RMSE: {np.sqrt(np.mean(misses**2)):.2f}; of the mean rating: {ratings.std():.2f}")
print("For a new user:", model.fold_in("ada", [0, 1, 2], [5, 1, 4]).recommend("ada", n=5))
