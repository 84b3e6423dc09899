"""Agendas: the type, reading them as people type them, and the report on how a meeting kept to one."""
