"""Where does each token start and end?"""
