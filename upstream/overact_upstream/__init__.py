"""The client for the real servers behind a suite's tools: MCP over stdio or HTTP, and APIs that OpenAPI describes."""
