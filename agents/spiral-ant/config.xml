<?xml version="1.0" encoding="UTF-8"?>
<config version="1">
  <appName>ThreeHomes</appName>
  <simulation tick="0.1" duration="120"/>
  <objects>
    <object>
      <type>west_home</type>
      <defined_placement locX="0.15" locY="0.2"/>
      <radius>0.025</radius>
    </object>
    <object>
      <type>east_home</type>
      <defined_placement locX="0.85" locY="0.2"/>
      <radius>0.025</radius>
    </object>
    <object>
      <type>north_home</type>
      <defined_placement locX="0.5" locY="0.85"/>
      <radius>0.025</radius>
    </object>
    <object>
      <type>obstacle</type>
      <defined_placement locX="0.5" locY="0.22"/>
      <radius>0.06</radius>
    </object>
    <object>
      <type>obstacle</type>
      <defined_placement locX="0.7" locY="0.52"/>
      <radius>0.04</radius>
    </object>
  </objects>
  <agents>
    <agent>
      <type>Ants</type>
      <count>4</count>
      <controller><name>SpiralAnt</name></controller>
      <random_placement locX="0.4" locY="0.5" spread="0.15"/>
      <radius>0.007</radius>
    </agent>
  </agents>
</config>
