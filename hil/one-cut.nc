M01 (NEXT BLANK. AFTER A TOOL CHANGE, ZERO ITS WEAR AND ADD 1 TO VARIABLE <counter>)
S<rpm> M03
G00 X<start> Y<clear>
G00 Z<depth>
G65 P9100 A<offset> B<cut>
G<side> D<offset> G00 Y0.
G53
#<Started>=#<Started>+1
G01 X<length> F<feed>
G53
#<Finished>=#<Started>
G40 G00 Y<clear>
G00 Z<above>
<probe>
