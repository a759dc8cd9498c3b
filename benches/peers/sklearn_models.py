"""Scores single scikit-learn models on a table, leaving one group out at a time.

Usage: sklearn_models.py TABLE TARGET GROUP,.. FEATURE,..   Prints each model's RMSE as JSON.
"""

import json
import sys
import warnings

import numpy as np
import pandas as pd
from sklearn import ensemble, gaussian_process, linear_model, neighbors, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

GP_ROWS = 500


def main() -> None:
    warnings.simplefilter("ignore")
    path, target, groups, features = sys.argv[1:]
    table = pd.read_csv(path).dropna(subset=[target])
    x = pd.get_dummies(table[features.split(",")]).to_numpy(float)
    y = table[target].to_numpy(float)
    keys = table.groupby(groups.split(",")).ngroup().to_numpy()
    kernel = ConstantKernel() * RBF(x.shape[1] ** 0.5) + WhiteKernel(0.1)
    models = {
        "ridge": linear_model.RidgeCV(np.logspace(-3, 3, 13)),
        "gp": gaussian_process.GaussianProcessRegressor(kernel),
        "svr": svm.SVR(),
        "neighbours": neighbors.KNeighborsRegressor(),
        "forest": ensemble.RandomForestRegressor(max_features=0.34, random_state=0),
        "extra trees": ensemble.ExtraTreesRegressor(max_features=0.34, random_state=0),
        "boosting": ensemble.GradientBoostingRegressor(max_features=0.34, random_state=0),
    }
    errors = {}
    for name, model in models.items():
        pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
        scaled = TransformedTargetRegressor(pipeline, transformer=StandardScaler())
        predicted = np.empty_like(y)
        for train, test in LeaveOneGroupOut().split(x, y, keys):
            if name == "gp" and len(train) > GP_ROWS:
                train = np.random.default_rng(0).choice(train, GP_ROWS, replace=False)
            predicted[test] = scaled.fit(x[train], y[train]).predict(x[test])
        errors[name] = float(np.sqrt(np.mean((predicted - y) ** 2)))
    print(json.dumps(errors))


if __name__ == "__main__":
    main()
