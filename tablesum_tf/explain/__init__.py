"""Shows where each word came from: heatmaps, and the page of `tablesum explain`."""
