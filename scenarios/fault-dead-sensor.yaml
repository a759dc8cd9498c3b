description: A current sensor dies. The rig names it, and fusion holds tolerance on the rest.
extends: production
passes: 60
faults: [{kind: sensor_dead, channel: y_current_a, at_pass: 20}]
checks: {stops: true}
