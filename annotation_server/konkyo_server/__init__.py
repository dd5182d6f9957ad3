"""How people label: the task pages, the dashboard and their database."""
