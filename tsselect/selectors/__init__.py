"""Selection methods, one a file. Each is a scikit-learn selector."""
