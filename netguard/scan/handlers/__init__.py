"""Programs too odd for a rule file alone. A rule names its handler as `module.function`."""
