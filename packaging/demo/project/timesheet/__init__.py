"""Adds up logged time by client and project."""
