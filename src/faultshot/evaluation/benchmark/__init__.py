"""Running a study: its request, its tasks, and the folder that holds its results."""
