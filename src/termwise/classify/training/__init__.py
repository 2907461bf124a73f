"""How do labelled rows become a tuned model, without leaking their labels?"""
