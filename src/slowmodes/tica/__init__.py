"""Linear and kernel tICA (Schwantes & Pande, J. Chem. Theory Comput. 11, 600, 2015)."""
