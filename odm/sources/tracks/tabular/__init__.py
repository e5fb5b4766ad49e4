"""Recordings that are tables, or lists of aircraft that can be made into one."""
