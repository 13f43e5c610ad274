"""The Python client. Each request is described once, in `api`, and sent by either of two thin forms."""
