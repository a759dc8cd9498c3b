# For: millrig hil serve shape-c45 --port 8193 --daq-port 8194
host: 127.0.0.1
port: 8193
daq: {stream: "127.0.0.1:8194"}
