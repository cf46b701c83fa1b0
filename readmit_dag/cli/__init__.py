"""The `readmit` command."""
