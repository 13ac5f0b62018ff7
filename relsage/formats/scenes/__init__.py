"""Annotation formats, a module each. `read` recognizes them, and `write` chooses one."""
