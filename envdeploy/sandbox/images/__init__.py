"""Base images: from recipes, registries and Dockerfiles."""
