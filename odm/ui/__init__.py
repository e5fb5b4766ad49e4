"""The screen: figures, the radar, the theme and the sign-in gate."""
