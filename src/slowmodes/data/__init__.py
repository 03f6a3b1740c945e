"""The one source of frames, and the one pass over them."""
