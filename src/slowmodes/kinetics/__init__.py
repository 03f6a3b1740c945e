"""What a GMTM and an MSM share: memberships, a reversible flux, and the states and rates they imply."""
