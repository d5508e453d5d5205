"""The figure of one galaxy. Only `figure` imports Matplotlib."""
