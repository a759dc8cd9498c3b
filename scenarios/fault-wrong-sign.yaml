description: The offset acts the wrong way. The rig sees it after one correction, and stops.
extends: shape-c45
policy: fusion
faults: [{kind: wrong_sign, at_pass: 1}]
checks: {stops: true, in_tolerance: 0}
