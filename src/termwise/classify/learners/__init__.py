"""How are coefficients fitted to weighted features?"""
