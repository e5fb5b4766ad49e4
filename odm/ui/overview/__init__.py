"""The Overview and Compare pages."""
