"""What a term is: normalising, the word rule, segmenting, stop words and stems."""
