"""What a term is worth: statistics, schemes and the transformers that apply them."""
