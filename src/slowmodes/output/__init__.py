"""What is written out: model files, the summary, the report, plots, structures and PLUMED input."""
