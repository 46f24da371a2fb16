"""Fair comparisons of methods: splits, scores, episodes and the papers' studies."""
