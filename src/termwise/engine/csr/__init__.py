"""How do rows of term ids become a sparse matrix?"""
