"""Whether a file of predictions is about the truth's images, words and boxes."""
