"""The numbers that describe stored episodes."""
