"""Turns conditions into joins: conditions, then steps, then Python source."""
