"""What an agent sees after a step."""
