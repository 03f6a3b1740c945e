"""Tables of numbers: one module for each format, over one scanner and one numeric parser."""
