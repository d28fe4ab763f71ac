"""Checking the milestones, and the score that follows."""
