"""Prints SciPy's spline through the given knots, then its 7 statistics and 12 features."""

import json
import sys

import numpy as np
from scipy import interpolate, stats

times, values, count = json.load(sys.stdin)
x = interpolate.CubicSpline(times, values)(np.arange(count) / 12800)
rms, peak, size = np.sqrt(np.mean(x**2)), abs(x).max(), abs(x).mean()
kurtosis, skewness = stats.kurtosis(x, fisher=False), stats.skew(x)
root = np.sqrt(abs(x)).mean() ** 2
seven = [rms, x.max(), x.min(), x.mean(), kurtosis, skewness, x.std()]
twelve = [peak, rms, peak / rms, kurtosis, skewness, root, peak / root, x.mean()]
twelve += [peak / size, rms / size, x.var(), x.std()]
print(json.dumps([*x, *seven, *twelve]))
