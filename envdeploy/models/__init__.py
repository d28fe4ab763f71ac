"""What agents that ask a language model share: the endpoint, text for prompts, a repository's issues, web search."""

from envdeploy.episode.actions.blocks import fenced_blocks
from envdeploy.models.endpoint import ChatModel, ContextOverflow, Reply
from envdeploy.models.issues import Issues, load_issues
from envdeploy.models.search import web_search
from envdeploy.models.text import count_tokens, shorten
from envdeploy.rollouts.storage.chat import TOOLS

__all__ = [
    "TOOLS",
    "ChatModel",
    "ContextOverflow",
    "Issues",
    "Reply",
    "count_tokens",
    "fenced_blocks",
    "load_issues",
    "shorten",
    "web_search",
]
