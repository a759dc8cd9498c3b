description: The shape-error paper's experiment as published, correcting only once the estimate is out of tolerance.
extends: shape-c45
# Acting at the limit means that some passes cross it first.
expect: fail
policy: {weight: 0.5, action_band_um: 20}
estimator: {slide_epochs: 1000}
