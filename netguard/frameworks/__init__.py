"""One line for each agent framework. A module here imports its framework, which netguard itself does not require."""
