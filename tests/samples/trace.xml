<?xml version="1.0" encoding="UTF-8"?>
<traceSession>
<traceData>
<dataFrame>
<dataSignal id="f1" name="/Nck/current [u1,1]" interval="0.002"/>
<dataSignal id="f2" name="/Nck/position [u1,1]" interval="0.004"/>
<rec time="0.000" f1="1" f2="10"/>
<rec time="0.002" f1="2"/>
<rec time="0.004" f2="20"/>
<rec time="0.008" f1="5"/>
</dataFrame>
</traceData>
</traceSession>
