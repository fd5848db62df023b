<?xml version="1.0" encoding="UTF-8"?>
<config version="1">
  <appName>School</appName>
  <arena width="1" height="1" edges="wrap"/>
  <simulation tick="0.1" duration="60"/>
  <agents>
    <agent>
      <type>Fish</type>
      <count>100</count>
      <body>
        <speed>0.08</speed>
        <turn>2</turn>
      </body>
      <controller><name>Fish</name></controller>
    </agent>
  </agents>
</config>
