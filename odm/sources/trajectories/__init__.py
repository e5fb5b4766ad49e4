"""EUROCONTROL's files of flights, whose points lie minutes apart and are to be joined."""
