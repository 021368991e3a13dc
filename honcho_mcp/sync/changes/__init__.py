"""The change log, through which forgetting and other changes reach every honcho-mcp on a workspace."""
