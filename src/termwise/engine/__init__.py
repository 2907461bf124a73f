"""How buffers of text become a count matrix, fast. Arrays in, arrays out."""
