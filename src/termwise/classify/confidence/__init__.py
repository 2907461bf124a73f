"""How sure is a prediction, and can it go without review?"""
