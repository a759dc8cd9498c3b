"""Prints scikit-learn's importances on the first 500 rows, and its error on the rest."""

import json
import sys

import numpy as np
from sklearn.ensemble import RandomForestRegressor

rows, targets = map(np.array, json.load(sys.stdin))
forest = RandomForestRegressor(random_state=0).fit(rows[:500], targets[:500])
error = np.sqrt(np.mean((forest.predict(rows[500:]) - targets[500:]) ** 2))
print(json.dumps([list(forest.feature_importances_), error]))
