"""Which number does each term have, and how often does it occur?"""
