"""Thusly."""
