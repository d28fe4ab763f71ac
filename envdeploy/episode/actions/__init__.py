"""What an agent may do in one step."""
