<?xml version="1.0" encoding="UTF-8"?>
<!-- An ant that fetches the nearest food, and brings it to the nest. -->
<controller version="1">
  <perceptual_schemas>
    <schema name="FOOD" type="closest_object" kind="food"/>
    <schema name="NEST" type="closest_object" kind="nest"/>
  </perceptual_schemas>

  <behaviors>
    <behavior name="TO_FOOD" type="linear_attraction" target="FOOD" controlled_zone="0.01"/>
    <behavior name="TO_NEST" type="linear_attraction" target="NEST" controlled_zone="0.01"/>
    <behavior name="TAKE" type="take" target="FOOD"/>
    <behavior name="DELIVER" type="deliver" target="NEST"/>
  </behaviors>

  <states>
    <state name="FETCHING">
      <behavior embedded="TO_FOOD"/>
      <behavior embedded="TAKE"/>
    </state>
    <state name="BRINGING">
      <behavior embedded="TO_NEST"/>
      <behavior embedded="DELIVER"/>
    </state>
  </states>

  <triggers>
    <trigger name="LADEN" type="carrying"/>
    <trigger name="EMPTY" type="not_carrying"/>
  </triggers>

  <configuration>
    <start_state>FETCHING</start_state>
    <transition from="FETCHING" to="BRINGING" trigger="LADEN"/>
    <transition from="BRINGING" to="FETCHING" trigger="EMPTY"/>
  </configuration>
</controller>
