"""Resolution, tabling and built-ins."""
