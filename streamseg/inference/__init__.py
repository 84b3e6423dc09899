"""The filter, its rejuvenation and the alert rule. Nothing here knows what a word is."""
