description: A clamp loosens and the cut starts to chatter, which ruins the finish whatever the offset.
extends: shape-c45
expect: fail
passes: 12
policy: fusion
faults: [{kind: chatter, at_pass: 8}]
checks: {startup_passes: 2, ra_um: 1.6}
