"""The bundled skill, and its copies in agents' folders."""
