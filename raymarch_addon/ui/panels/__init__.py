"""The sidebar and the Properties editor."""
