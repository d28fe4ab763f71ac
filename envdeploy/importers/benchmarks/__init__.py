"""One reader for each outside benchmark."""
