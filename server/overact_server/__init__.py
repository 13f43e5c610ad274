"""The service: the call path, the store, the routes and the dashboard."""
