"""Programs that run recipes from a file."""
