"""Text: from utterances to words and turns, their likelihoods and cues, and keywords and titles."""
