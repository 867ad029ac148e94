"""Fetching and unpacking Debian packages without root."""
