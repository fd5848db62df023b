"""Runs the ring of rules in CLIPS: peer_clips.py PROGRAM STEPS."""

import sys

import clips

environment = clips.Environment()
environment.load(sys.argv[1])
environment.reset()
environment.assert_string(f"(limit {sys.argv[2]})")
environment.assert_string("(st (s 0) (n 0))")
environment.run()
