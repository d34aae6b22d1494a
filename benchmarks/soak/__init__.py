"""Runs one app for a long time under faults, and checks that it loses nothing and does not grow."""
