"""Episodes for clients in other processes: over MCP, from a shell, and over HTTP."""
