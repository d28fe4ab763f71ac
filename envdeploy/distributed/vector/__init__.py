"""The Gymnasium vector env, whose envs live in workers."""
