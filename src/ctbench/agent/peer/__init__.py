"""The far ends of the workloads, which run outside the containers and count the work."""
