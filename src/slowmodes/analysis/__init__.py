"""The main job, its automatic choices and its result."""
