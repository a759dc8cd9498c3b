<MTConnectStreams><Header instanceId="1" nextSequence="4"/>
<Load dataItemId="l" sequence="1" timestamp="2027-01-01T10:00:00Z">0.0</Load>
<Load dataItemId="l" sequence="2" timestamp="2027-01-01T10:00:01Z">0.841</Load>
<Load dataItemId="l" sequence="3" timestamp="2027-01-01T10:00:02Z">0.909</Load>
</MTConnectStreams>
