"""`overact guard serve`: an MCP server that stands in front of real ones, and holds their clients to a policy."""
