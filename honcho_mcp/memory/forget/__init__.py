"""Forgetting a message, a session, a fact or a workspace."""
