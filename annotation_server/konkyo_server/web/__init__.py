"""Routes and pages: thin handlers over the services."""
