"""Accounts, roles and assignments: what lets several people share one server."""
