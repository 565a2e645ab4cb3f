"""Version control systems and their hosting services."""
