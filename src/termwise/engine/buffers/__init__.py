"""How do Python's strings and dicts become arrays?"""
