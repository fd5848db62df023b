<?xml version="1.0" encoding="UTF-8"?>
<!-- A fish that keeps its distance from its neighbours, swims as they do, and stays with them. -->
<controller version="1">
  <perceptual_schemas>
    <schema name="NEIGHBOURS" type="agents" kind="Fish"/>
  </perceptual_schemas>

  <behaviors>
    <behavior name="SWIM" type="forward"/>
    <behavior name="SEPARATE" type="separation" target="NEIGHBOURS" radius="0.04"/>
    <behavior name="ALIGN" type="alignment" target="NEIGHBOURS" radius="0.12"/>
    <behavior name="GATHER" type="cohesion" target="NEIGHBOURS" radius="0.2"/>
    <behavior name="WHIM" type="noise" timeout="0.5"/>
  </behaviors>

  <states>
    <state name="SCHOOLING">
      <coordinator type="weighted_sum"/>
      <behavior weight="1" embedded="SWIM"/>
      <behavior weight="1.5" embedded="SEPARATE"/>
      <behavior weight="1" embedded="ALIGN"/>
      <behavior weight="0.2" embedded="GATHER"/>
      <behavior weight="0.2" embedded="WHIM"/>
    </state>
  </states>
</controller>
