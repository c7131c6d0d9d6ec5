"""What the front ends need for languages other than English, and what all languages share."""
