"""What a term is: decoding, normalising, the word rule, segmenting, stop words and stems."""
