"""How does a function become machine code, and stay so on disk?"""
