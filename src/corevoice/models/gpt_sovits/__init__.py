"""GPT-SoVITS v1, v2, v2Pro and v2ProPlus: phones to semantic tokens, and those to speech in a reference's voice."""
