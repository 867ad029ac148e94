"""Fetching from Debian, and building and finding JDKs and QEMU."""
