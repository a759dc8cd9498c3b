# The shape-error paper's rig: a FANUC 31i-B, and 11 channels on one NI-DAQmx clock.
# Give the control's address here as `host`, or with --host.
port: 8193
mailbox: 900 # variables 900 to 959
daq:
  rate_hz: 12800
  channels:
    - {name: spindle_current_a, input: cDAQ1Mod1/ai0, per_volt: 40}
    - {name: spindle_voltage_v, input: cDAQ1Mod1/ai1, per_volt: 200}
    - {name: x_current_a, input: cDAQ1Mod1/ai2, per_volt: 10}
    - {name: y_current_a, input: cDAQ1Mod1/ai3, per_volt: 10}
    - {name: z_current_a, input: cDAQ1Mod2/ai0, per_volt: 10}
    - {name: x_voltage_v, input: cDAQ1Mod2/ai1, per_volt: 100}
    - {name: y_voltage_v, input: cDAQ1Mod2/ai2, per_volt: 100}
    - {name: z_voltage_v, input: cDAQ1Mod2/ai3, per_volt: 100}
    - {name: sound_pa, input: cDAQ1Mod3/ai0, mv_pa: 50}
    - {name: x_acceleration_m_s2, input: cDAQ1Mod3/ai1, mv_g: 100}
    - {name: y_acceleration_m_s2, input: cDAQ1Mod3/ai2, mv_g: 100}
