"""Talking to a sandbox's process 1. Every backend starts one."""
