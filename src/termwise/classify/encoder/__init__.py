"""What does a sentence encoder make of a text, and which class does that speak for?"""
