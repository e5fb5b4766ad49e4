"""Recordings of position reports, in the formats of receivers, trackers and spreadsheets."""
