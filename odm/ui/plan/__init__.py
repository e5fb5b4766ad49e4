"""The Plan and Configurations pages."""
