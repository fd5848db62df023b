"""Urbibot's world, and the commands that run the agent in it."""
