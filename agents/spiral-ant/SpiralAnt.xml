<?xml version="1.0" encoding="UTF-8"?>
<!-- An ant that walks from one of three homes to another, and spirals when it meets a second ant. -->
<controller version="1">
  <perceptual_schemas>
    <schema name="WEST" type="closest_object" kind="west_home"/>
    <schema name="EAST" type="closest_object" kind="east_home"/>
    <schema name="NORTH" type="closest_object" kind="north_home"/>
    <schema name="STONES" type="objects" kind="obstacle"/>
    <schema name="OTHER_ANT" type="closest_agent" kind="Ants"/>
  </perceptual_schemas>

  <behaviors>
    <behavior name="HEAD_WEST" type="linear_attraction" target="WEST" controlled_zone="0.01"/>
    <behavior name="HEAD_EAST" type="linear_attraction" target="EAST" controlled_zone="0.01"/>
    <behavior name="HEAD_NORTH" type="linear_attraction" target="NORTH" controlled_zone="0.01"/>
    <behavior name="KEEP_OFF_STONES" type="avoid" target="STONES" p1="0.05" p2="0.008"/>
    <behavior name="WOBBLE" type="noise" timeout="0.5"/>
    <behavior name="SEARCH" type="spiral" reset-when="SIX_SECONDS"/>
    <behavior name="STAND" type="stop"/>
  </behaviors>

  <states>
    <state name="DECIDING">
      <coordinator type="weighted_sum"/>
      <behavior weight="1" embedded="STAND"/>
    </state>
    <state name="GOING_WEST">
      <coordinator type="weighted_sum"/>
      <behavior weight="1" embedded="HEAD_WEST"/>
      <behavior weight="2" embedded="KEEP_OFF_STONES"/>
      <behavior weight="0.6" embedded="WOBBLE"/>
    </state>
    <state name="GOING_EAST">
      <coordinator type="weighted_sum"/>
      <behavior weight="1" embedded="HEAD_EAST"/>
      <behavior weight="2" embedded="KEEP_OFF_STONES"/>
      <behavior weight="0.6" embedded="WOBBLE"/>
    </state>
    <state name="GOING_NORTH">
      <coordinator type="weighted_sum"/>
      <behavior weight="1" embedded="HEAD_NORTH"/>
      <behavior weight="2" embedded="KEEP_OFF_STONES"/>
      <behavior weight="0.6" embedded="WOBBLE"/>
    </state>
    <state name="SPIRALLING">
      <coordinator type="weighted_sum"/>
      <behavior weight="1" embedded="SEARCH"/>
    </state>
    <state name="LEAVING">
      <coordinator type="weighted_sum"/>
      <behavior weight="1" embedded="WOBBLE"/>
    </state>
  </states>

  <triggers>
    <trigger name="AT_WEST" type="close" subject="self" object="WEST" distance="0.01"/>
    <trigger name="AT_EAST" type="close" subject="self" object="EAST" distance="0.01"/>
    <trigger name="AT_NORTH" type="close" subject="self" object="NORTH" distance="0.01"/>
    <trigger name="MET" type="close" subject="self" object="OTHER_ANT" distance="0.02"/>
    <trigger name="ONE_IN_THREE" type="probability" p1="0.3333"/>
    <trigger name="ONE_IN_TWO" type="probability" p1="0.5"/>
    <trigger name="OTHERWISE" type="probability" p1="1"/>
    <trigger name="TWO_SECONDS" type="timeout" duration="2"/>
    <trigger name="SIX_SECONDS" type="timeout" duration="6"/>
  </triggers>

  <configuration>
    <start_state>DECIDING</start_state>
    <!-- The first true trigger wins, so these chances give each home a third. -->
    <transition from="DECIDING" to="GOING_WEST" trigger="ONE_IN_THREE"/>
    <transition from="DECIDING" to="GOING_EAST" trigger="ONE_IN_TWO"/>
    <transition from="DECIDING" to="GOING_NORTH" trigger="OTHERWISE"/>
    <transition from="GOING_WEST" to="DECIDING" trigger="AT_WEST"/>
    <transition from="GOING_EAST" to="DECIDING" trigger="AT_EAST"/>
    <transition from="GOING_NORTH" to="DECIDING" trigger="AT_NORTH"/>
    <transition from="GOING_WEST" to="SPIRALLING" trigger="MET"/>
    <transition from="GOING_EAST" to="SPIRALLING" trigger="MET"/>
    <transition from="GOING_NORTH" to="SPIRALLING" trigger="MET"/>
    <transition from="SPIRALLING" to="LEAVING" trigger="SIX_SECONDS"/>
    <transition from="LEAVING" to="DECIDING" trigger="TWO_SECONDS"/>
  </configuration>
</controller>
