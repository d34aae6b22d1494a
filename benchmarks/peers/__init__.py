"""Runs Plimsoll beside ingestr, Sling and dlt."""
