"""All that the dashboard does apart from drawing: workspaces, jobs, caches and limits."""
