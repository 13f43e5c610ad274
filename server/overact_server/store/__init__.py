"""Everything that the server keeps, in SQLite or PostgreSQL. No session state lives only in a process."""
