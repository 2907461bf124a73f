"""Which texts are near-duplicates of each other?"""
