"""The item families. Each says how likely each category of answer is, at each ability."""
