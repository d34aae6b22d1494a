"""Measurements of a release binary. docs/performance.md has their commands and results."""
