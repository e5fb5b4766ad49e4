"""What surrounds every page: the sign-in gate, the sidebar and the choices in the address."""
