"""Calls beyond `lengths`. Dry runs name the suspects, and real calls on sparse memory convict them."""
