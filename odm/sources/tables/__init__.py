"""Tables in any container, and the text, numbers and times in their columns."""
