"""Episodes as they are kept on disk."""
