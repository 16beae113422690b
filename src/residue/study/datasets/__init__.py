"""From a dataset to a task's inputs."""
