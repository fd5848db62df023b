<?xml version="1.0" encoding="UTF-8"?>
<config version="1">
  <appName>Foragers</appName>
  <simulation tick="0.2" duration="60"/>
  <objects>
    <object>
      <type>nest</type>
      <defined_placement locX="0.5" locY="0.5"/>
      <radius>0.05</radius>
    </object>
    <object>
      <type>food</type>
      <count>12</count>
      <radius>0.03</radius>
      <stock>5</stock>
    </object>
  </objects>
  <agents>
    <agent>
      <type>Ants</type>
      <count>5</count>
      <body><speed>0.1</speed></body>
      <controller><name>Forager</name></controller>
      <random_placement locX="0.5" locY="0.5" spread="0.05"/>
    </agent>
  </agents>
</config>
