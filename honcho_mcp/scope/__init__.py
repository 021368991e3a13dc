"""Who calls, which account and session that means, and what they may see."""
