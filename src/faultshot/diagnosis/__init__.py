"""From recordings to answers: the pipeline, the rules that decide, and long recordings."""
