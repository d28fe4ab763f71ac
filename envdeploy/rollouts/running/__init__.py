"""Playing an agent's episodes over tasks and seeds."""
