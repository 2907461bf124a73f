"""Which terms are kept, and in which columns?"""
