"""What does a kernel run on: which route, which threads, which memory?"""
