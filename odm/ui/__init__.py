"""The screen: figures, the radar, the theme and the sign-in gate."""

from odm.threads import keep_matrices_on_one_thread

keep_matrices_on_one_thread()
